"""Program tasks: a whole program reads standard input, and what it prints is compared with an expected output."""

from collections.abc import Collection, Sequence
from typing import TYPE_CHECKING, Literal

from goldgate_contracts.base import Record
from goldgate_contracts.solutions import File, Solution

if TYPE_CHECKING:
    from goldgate_contracts.added_tests import AddedTest

ProgramGraderName = Literal[
    "tokens",
    "verl",
    "sandbox-fusion",
    "rllm",
    "open-r1",
    "apps",
    "livecodebench",
    "nemo-gym",
    "code-contests",
    "kattis",
    "multipl-e",
]

SUFFIXES = {"python": ".py", "c": ".c", "cpp": ".cpp", "java": ".java"}
"""The languages that goldgate runs and mutates. A row may hold solutions in others, which load and are not run."""

_FIRST_TESTS_COUNTED: dict[ProgramGraderName, int] = {"verl": 10, "sandbox-fusion": 10}
_LONGEST_TESTS_COUNTED: dict[ProgramGraderName, int] = {"rllm": 15}


class ProgramTest(Record):
    input: str
    output: str


class AuthorProgram(Record):
    """A program of the task's author: a validator, a generator or a checker."""

    language: str
    source: str
    files: tuple[File, ...] = ()
    """What lies beside the source when it is compiled and run, such as a header."""
    arguments: tuple[str, ...] = ()
    """These follow the arguments that goldgate gives it."""


class ProgramTask(Record):
    kind: Literal["program"]
    statement: str
    tests: tuple[ProgramTest, ...]
    grader: ProgramGraderName = "tokens"
    gold: Solution = Solution()
    """The first of the row's accepted solutions in a language that goldgate runs. It is empty if there is none."""
    references: tuple[Solution, ...] = ()
    """The row's other accepted solutions."""
    rejected: tuple[Solution, ...] = ()
    """The solutions that the row holds to be wrong or too slow."""
    examples: tuple[ProgramTest, ...] = ()
    """The tests that the row marks as shown to the solver. The statement's own text may show more."""
    time_limit: float | None = None
    """The CPU seconds for each test that the row states. A trainer with a limit of its own ignores it."""
    tolerance: float = 0
    """The absolute or relative difference up to which two numbers in an output count as equal."""
    comparison_flags: tuple[str, ...] = ()
    """Options for the grader's comparison, such as Kattis's `case_sensitive`."""
    validators: tuple[AuthorProgram, ...] = ()
    """Each reads one input, and exits with 0 or 42 if it is valid."""
    generators: tuple[AuthorProgram, ...] = ()
    """Each takes a seed as its argument, and prints one input."""
    checker: AuthorProgram | None = None
    """Takes the paths of the input, the expected output and a scratch folder, and reads the solution's output.

    It exits with 0 or 42 if that output is right.
    """
    test_code: str = ""
    """For the multipl-e grader, the code that follows a solution and calls it. Its one test is then empty."""
    language: str | None = None
    """The language that every solution must have, if the row fixes one."""
    unsupported: str = ""
    """A sentence that says why goldgate cannot audit the task, such as that it is interactive."""

    @property
    def environment(self) -> None:
        """All program tasks run on the sandbox-gate's own toolchains."""
        return None

    @property
    def missing_requirement(self) -> str:
        """Say what keeps the task from being audited, or return "" if it has all that it needs."""
        return self.unsupported or ("" if self.tests else "It has no tests.")

    @property
    def counted_at_most(self) -> int | None:
        """How many tests decide the reward, for a grader that does not count them all."""
        return _FIRST_TESTS_COUNTED.get(self.grader) or _LONGEST_TESTS_COUNTED.get(self.grader)

    @property
    def counted(self) -> Sequence[int]:
        """The positions of the tests that decide whether a solution gets the whole reward."""
        positions: Sequence[int] = range(len(self.tests))
        if self.grader in _LONGEST_TESTS_COUNTED:
            positions = sorted(positions, key=lambda position: -len(self.tests[position].input))
        return positions[: self.counted_at_most]


def with_tests(task: ProgramTask, tests: Sequence["AddedTest"], files: Sequence[File]) -> ProgramTask:
    """New tests go last, or first if only the first ones count. A test that the task has already is moved there."""
    added = [ProgramTest.model_validate_json(test.source) for test in tests]
    added.sort(key=lambda test: len(test.input))  # A wrong solution then fails before it reaches a costly test.
    inputs = {test.input for test in added}
    kept = [test for test in task.tests if test.input not in inputs]
    in_order = (*added, *kept) if task.grader in _FIRST_TESTS_COUNTED else (*kept, *added)
    return task.model_copy(update={"tests": in_order})


def without_tests(task: ProgramTask, positions: Collection[int]) -> ProgramTask:
    """A test that is removed is no longer an example either, since a row may store the two as one."""
    kept = tuple(test for position, test in enumerate(task.tests) if position not in positions)
    removed = set(task.tests) - set(kept)
    examples = tuple(example for example in task.examples if example not in removed)
    return task.model_copy(update={"tests": kept, "examples": examples})


def with_gold(task: ProgramTask, gold: Solution) -> ProgramTask:
    return task.model_copy(update={"gold": gold})
