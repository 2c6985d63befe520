"""The graders of trainers and benchmarks. Each keeps the holes of the source that its docstring names."""

from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal, DecimalException

from goldgate_sandbox_gate.graders.programs import preambles
from goldgate_sandbox_gate.graders.programs.grader import ProgramGrader
from goldgate_sandbox_gate.toolchains.compilers.protocol import Ending, Source


class VerlGrader(ProgramGrader):
    """Follows `prime_code`. It allows 5 s at first, but its second pass, which decides the reward, allows 10 s."""

    default_seconds = 10
    gives_credit = True
    swallows_system_exit = True
    preamble = preambles.star_imports(recursion_limit=600_000)

    def matches(self, output: str, expected: str) -> bool:
        if _same_lines(output, expected):
            return True
        found, wanted = _filled(output.splitlines()), _expected_lines(expected)
        all_integers = all(a.isdigit() and b.isdigit() for a, b in zip(found, wanted, strict=False))
        return not all_integers and _all_close(found, wanted)


class AppsGrader(ProgramGrader):
    """Follows APPS's `testing_util.py`, which at last compares the set of lines, each as a set of tokens."""

    default_seconds = 4
    swallows_system_exit = True
    preamble = preambles.APPS
    preamble_libraries = ("np",)

    def matches(self, output: str, expected: str) -> bool:
        found, wanted = _filled(output.splitlines()), _expected_lines(expected)
        if _same_lines(output, expected) or _all_close(found, wanted):
            return True
        return _same_sets([tokens for line in found if (tokens := line.split())], [line.split() for line in wanted])


class RllmGrader(ProgramGrader):
    """Follows rLLM's `taco.py`, which ignores the exit code, and passes over two words that differ."""

    default_seconds = 12
    preamble = preambles.RLLM
    preamble_libraries = ("np", "pd")

    def ended_well(self, source: Source, ending: Ending) -> bool:
        return not self.hardened or ending.code == 0

    def matches(self, output: str, expected: str) -> bool:
        if output.strip() == expected.strip() or self._rows_match(output, expected):
            return True
        # Its later checks were written for a list of lines and are given a text, so they go through its characters.
        wanted = _expected_lines(expected)
        return _all_close(output.rstrip("\n"), wanted) or _same_sets(output.split(), [line.split() for line in wanted])

    def _rows_match(self, output: str, expected: str) -> bool:
        found, wanted = ([row for line in text.split("\n") if (row := line.split())] for text in (output, expected))
        if list(map(len, found)) != list(map(len, wanted)):
            return False
        pairs = (pair for rows in zip(found, wanted, strict=True) for pair in zip(*rows, strict=True))
        return all(a == b or _floats([a, b]) is None or _all_close([a], [b]) for a, b in pairs)


class SandboxFusionGrader(ProgramGrader):
    """Follows verl's `sandbox_fusion`."""

    default_seconds = 10
    gives_credit = True

    def matches(self, output: str, expected: str) -> bool:
        return output.rstrip("\n") == expected.rstrip("\n")


class OpenR1Grader(ProgramGrader):
    """Follows `code_reward` in open-r1's `rewards.py`, which compares lines only until either side has no more."""

    gives_credit = True
    time_out_forfeits_credit = True

    def matches(self, output: str, expected: str) -> bool:
        pairs = zip(output.strip().split("\n"), expected.split("\n"), strict=False)
        return all(found.strip() == wanted.strip() for found, wanted in pairs)


class LiveCodeBenchGrader(ProgramGrader):
    """Follows `grade_stdio` in LiveCodeBench's `testing_util.py`."""

    default_seconds = 6
    swallows_system_exit = True
    preamble = preambles.star_imports(recursion_limit=50_000)

    def matches(self, output: str, expected: str) -> bool:
        found, wanted = ([line.strip() for line in text.strip().split("\n")] for text in (output, expected))
        return len(found) == len(wanted) and all(map(self._lines_match, found, wanted))

    def _lines_match(self, line: str, expected: str) -> bool:
        if line == expected:
            return True
        found, wanted = line.split(), expected.split()
        try:
            return len(found) == len(wanted) and all(map(self._numbers_match, found, wanted))
        except DecimalException:
            return False

    def _numbers_match(self, token: str, expected: str) -> bool:
        return Decimal(token) == Decimal(expected)


class NemoGymGrader(LiveCodeBenchGrader):
    """Follows NeMo Gym's copy of LiveCodeBench's code, which also lets fractions differ by a millionth."""

    default_seconds = 10

    def _numbers_match(self, token: str, expected: str) -> bool:
        found, wanted = Decimal(token), Decimal(expected)
        if found == wanted:
            return True
        has_fraction = not set(".eE").isdisjoint(token + expected)
        return (
            has_fraction
            and wanted.is_finite()
            and abs(found - wanted) <= Decimal("1e-6") * max(abs(wanted), Decimal(1))
        )


def _same_lines(output: str, expected: str) -> bool:
    """These are the checks on text that APPS's harness makes, and that verl's has inherited."""
    lines = output.splitlines()
    if expected.strip() in ("\n".join(lines).strip(), "\n".join(map(str.strip, lines)).strip()):
        return True
    return _expected_lines(expected) in (lines, _filled(lines))


def _filled(lines: Iterable[str]) -> list[str]:
    return list(filter(None, lines))


def _expected_lines(expected: str) -> list[str]:
    return [line.strip() for line in _filled(expected.split("\n"))]


def _floats(texts: Iterable[str]) -> list[float] | None:
    try:
        return list(map(float, texts))
    except ValueError:
        return None


def _all_close(texts: Sequence[str], expected: Sequence[str]) -> bool:
    """This is `numpy.allclose`, for texts that are one number each."""
    if len(texts) != len(expected) or (found := _floats(texts)) is None or (wanted := _floats(expected)) is None:
        return False
    pairs = zip(found, wanted, strict=True)
    return all(a == b or abs(a - b) <= 1e-8 + 1e-5 * abs(b) < float("inf") for a, b in pairs)


def _same_sets(rows: Collection[Iterable[str]], expected: Collection[Iterable[str]]) -> bool:
    """Compare without regard to order or repeats, first as text and then as numbers with three decimals."""

    def rounded(rows: Collection[Iterable[str]]) -> set[frozenset[float]]:
        return {frozenset(round(float(token), 3) for token in row) for row in rows}

    try:
        return set(map(frozenset, rows)) == set(map(frozenset, expected)) or rounded(rows) == rounded(expected)
    except ValueError:
        return False
