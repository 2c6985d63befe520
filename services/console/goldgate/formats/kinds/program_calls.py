"""Makes a function task of a contest row whose tests are the arguments and the results of calls."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from goldgate.formats.kinds.entry_points import named_entry_point
from goldgate.formats.kinds.function_format import problem
from goldgate.formats.kinds.outlines import outline_of
from goldgate.formats.kinds.program_entries import UnsupportedError
from goldgate.formats.kinds.program_harnesses import Harness
from goldgate.formats.kinds.program_solutions import gold_and_references
from goldgate.formats.kinds.replies import closed
from goldgate_contracts.tasks import FunctionTask, Solution
from goldgate_infra import stored_calls
from goldgate_infra.errors import GoldgateError


class Callee(NamedTuple):
    """The function that a row's tests call, or a method of the class `Solution`."""

    name: str
    harness: Harness
    starter: str = ""
    """The heading that the solver is shown. A solution is whole, and need not begin with it."""

    def task(self, statement: str, pairs: Iterable[tuple[Any, Any]], accepted: Sequence[Solution]) -> FunctionTask:
        gold, references = gold_and_references(accepted)
        entry_point = self._entry_point(statement, gold.source)
        tests = stored_calls.tests_of(self.harness.comparison, (self.assertion(*pair) for pair in pairs))
        outline = gold.source or outline_of(statement, tests, starter=self.starter, entry_point=entry_point)
        return FunctionTask(
            problem=problem(
                statement, gold.source, entry_point, "human-eval", outline=outline, preamble=self.harness.preamble
            ),
            tests=tests,
            references=references,
            stores_calls=True,
        )

    def assertion(self, given: Any, expected: Any) -> str:
        """Write a stored test as an assertion."""
        if self.harness.reads_json_lines:
            try:
                given, expected = [json.loads(line) for line in given.split("\n")], json.loads(expected)
            except (AttributeError, TypeError, ValueError, RecursionError):
                raise UnsupportedError(
                    "Its trainer reads each argument and each result as a line of JSON, and one of its tests is not so."
                ) from None
        if not isinstance(given, list):
            raise UnsupportedError("The arguments of one of its tests are not a list.")
        arguments = stored_calls.with_integer_keys(given) if self.harness.restores_integer_keys else given
        return stored_calls.assertion(arguments, expected)

    def stored(self, assertion: str, task_id: str) -> tuple[Any, Any]:
        """Return the input and the output that a row stores for a new assertion."""
        if call := stored_calls.call_in(assertion):
            try:
                lines, result = [json.dumps(argument) for argument in call[0]], json.dumps(call[1])
                pair: tuple[Any, Any] = "\n".join(lines), result
                if not self.harness.reads_json_lines:
                    pair = [json.loads(line) for line in lines], json.loads(result)
                if self.assertion(*pair) == stored_calls.assertion(*call):
                    return pair
            except (TypeError, UnsupportedError):
                pass
        raise GoldgateError(
            f"A new test of {task_id!r} cannot be written, because its row holds only arguments and results in JSON: "
            f"{assertion[:200]}\nRevert the card that added it, or leave the task out with --only."
        )

    def _entry_point(self, statement: str, gold: str) -> str:
        if not self.name.isidentifier():
            raise UnsupportedError(f"Its tests call {self.name[:60]!r}, which is not the name of a function.")
        if shown := gold or closed(self.starter.strip("\n")):
            entry_point = named_entry_point(self.name, shown)
        else:
            entry_point = f"Solution().{self.name}" if "class Solution" in statement else self.name
        if entry_point == "check":
            raise UnsupportedError("Its function is named check, a name that goldgate needs for the tests.")
        return entry_point
