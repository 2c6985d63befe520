"""What a contest's jury knows of one problem, and the thin task that is all goldgate sees of it."""

import math
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any, NamedTuple

from contest_packages import WRONG_FOLDERS, Package, Test, TestFile
from contest_sandbox import Program, Sandbox

_THIN_PROGRAMS, _THIN_SECRET_TESTS, _THIN_BYTES = 2, 5, 512
_THIN_LANGUAGES = ("python", "c", "cpp", "java")
_DEFAULT_SECONDS, _MAX_SECONDS, _VALIDATOR_SECONDS = 3.0, 10.0, 30.0
_TIMED_TESTS = 3
_NARROW_MISS = 1.2
_VALID = 42
_NONSENSE = "\x01 ?\n\n\x02"


class Result(NamedTuple):
    verdict: str
    """It is "accepted", "wrong answer", "crash" or "time limit"."""
    cpu_seconds: float


class Jury:
    def __init__(self, package: Package, sandbox: Sandbox) -> None:
        self.package, self.sandbox = package, sandbox

    @property
    def why_skipped(self) -> str:
        if not self.package.has_default_comparison:
            return "interactive, or has its own checker or driver"
        if not self.package.statement or not self.thin_tests:
            return "no statement, or no small test"
        if not self.validators:
            return "no working input validator"
        return "" if self.references else "no accepted program passes here"

    @property
    def thin_row(self) -> dict[str, Any]:
        return {
            "id": self.package.name,
            "statement": self.package.statement,
            "solutions": [{"language": each.language, "source": each.source} for each in self.references],
            "tests": [test._asdict() for test in self.thin_tests],
            **({"tolerance": self.package.tolerance} if self.package.tolerance else {}),
        }

    @cached_property
    def thin_tests(self) -> list[Test]:
        samples = _distinct(self.package.samples)
        small = _distinct(file for file in self.package.secret if file.size <= _THIN_BYTES)
        return [*samples.values(), *[small[given] for given in small if given not in samples][:_THIN_SECRET_TESTS]]

    @cached_property
    def references(self) -> list[Program]:
        """The thin task's programs: the first accepted ones, by file name, that pass its tests."""
        accepted = (each for each in self.package.submissions("accepted") if each.language in _THIN_LANGUAGES)
        return list(islice(filter(self.passes_thin_tests, accepted), _THIN_PROGRAMS))

    @cached_property
    def other_accepted(self) -> list[Program]:
        others = (each for each in self.package.submissions("accepted") if each not in self.references)
        return list(filter(self.passes_thin_tests, others))

    def wrongly_accepted(self) -> Iterator[tuple[str, Program]]:
        """Yield, with its category, each program that the thin tests accept and the full tests reject."""
        for folder, category in WRONG_FOLDERS.items():
            for program in self.package.submissions(folder):
                if self.passes_thin_tests(program) and self.fails_full_tests(program):
                    yield category, program

    @cached_property
    def validators(self) -> list[Program]:
        """The validators, if together they reject nonsense and accept the thin tests and each group's smallest."""
        smallest = {file.validator_flags: file for file in self._largest_first}
        own = [*(test.input for test in self.thin_tests), *(file.read().input for file in smallest.values())]
        working = []
        for validator in self.package.validators:
            # Kattis once ran every Python program that did not say otherwise with Python 2.
            languages = ("python", "python2") if validator.language == "python" else (validator.language,)
            for program in (validator._replace(language=language) for language in languages):
                if self.sandbox.builds(program) and not any(self._objection([program], given) for given in own):
                    working.append(program)
                    break
            else:
                return []
        return working if self._objection(working, _NONSENSE) else []

    def objection(self, given: str) -> str:
        """Say why the input is invalid, or return "" if the validators accept it with the flags of some group."""
        return self._objection(self.validators, given)

    def passes_thin_tests(self, program: Program) -> bool:
        results = (self._result(program, test, self._usual_limit) for test in self.thin_tests)
        return self.sandbox.builds(program) and all(result.verdict == "accepted" for result in results)

    def fails_full_tests(self, program: Program) -> bool:
        tests = (file.read() for file in self._largest_first)
        key = ["fails", program, self.package.name, len(self._largest_first)]
        return bool(self.sandbox.remembered(key, lambda: self.failure(program, tests)))

    def failure(self, program: Program, tests: Iterable[Test]) -> str:
        """Return the verdict on the first test that the program fails, or "" if it passes all."""
        for test in tests:
            verdict = self._result(program, test, self._usual_limit).verdict
            if verdict == "time limit":  # Only now is it worth timing the references.
                verdict = self._result(program, test, self._raised_limit).verdict
            if verdict != "accepted":
                return verdict
        return ""

    @cached_property
    def _usual_limit(self) -> float:
        return self.package.time_limit or _DEFAULT_SECONDS

    @cached_property
    def _raised_limit(self) -> float:
        largest = [file.read() for file in self._largest_first[:_TIMED_TESTS]]
        needed = max(self._result(each, test, _MAX_SECONDS).cpu_seconds for each in self.references for test in largest)
        return max(self._usual_limit, min(float(math.ceil(2 * needed)), _MAX_SECONDS))

    def _result(self, program: Program, test: Test, seconds: float) -> Result:
        def judge() -> Result:
            run = self.sandbox.run(program, test.input, seconds)
            if seconds < run.cpu_seconds < seconds * _NARROW_MISS:
                run = self.sandbox.run(program, test.input, seconds)
            if run.cpu_seconds > seconds:
                return Result("time limit", run.cpu_seconds)
            right = same_tokens(run.output, test.output, self.package.tolerance)
            return Result("crash" if run.exit_code else "accepted" if right else "wrong answer", run.cpu_seconds)

        return Result(*self.sandbox.remembered(["result", program, test, seconds, self.package.tolerance], judge))

    def _objection(self, validators: list[Program], given: str) -> str:
        def of_one(validator: Program, flags: tuple[str, ...]) -> str:
            run = self.sandbox.run(validator, given, _VALIDATOR_SECONDS, () if validator.language == "ctd" else flags)
            message = (run.output + run.errors).strip()[-400:] or f"It exited with {run.exit_code}."
            return "" if run.exit_code == _VALID else message

        def of_all() -> str:
            first = ""
            for flags in self._flags_of_groups:
                objection = next(filter(None, (of_one(validator, flags) for validator in validators)), "")
                if not objection:
                    return ""
                first = first or objection
            return first

        return str(self.sandbox.remembered(["objection", validators, self._flags_of_groups, given], of_all))

    @cached_property
    def _flags_of_groups(self) -> list[tuple[str, ...]]:
        """The last group comes first, because it is usually the least constrained."""
        return list(
            dict.fromkeys(file.validator_flags for file in reversed(self.package.samples + self.package.secret))
        )

    @cached_property
    def _largest_first(self) -> list[TestFile]:
        """The secret tests, without those that a group only links to."""
        files = {file.path.resolve(): file for file in self.package.secret}
        return sorted(files.values(), key=lambda file: -file.size) or self.package.samples


def same_tokens(output: str, expected: str, tolerance: float) -> bool:
    """Compare as Kattis does by default: whitespace and case do not count."""
    ours, theirs = output.lower().split(), expected.lower().split()
    if ours == theirs or not tolerance or len(ours) != len(theirs):
        return ours == theirs
    try:
        pairs = [(float(one), float(other)) for one, other in zip(ours, theirs, strict=True) if one != other]
    except ValueError:
        return False
    return all(math.isclose(one, other, rel_tol=tolerance, abs_tol=tolerance) for one, other in pairs)


def _distinct(files: Iterable[TestFile]) -> dict[str, Test]:
    return {test.input: test for test in map(TestFile.read, files)}
