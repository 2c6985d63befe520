"""MultiPL-E's grader, which appends the tests to the solution and reads nothing but the exit code."""

import hashlib
import re

from goldgate_sandbox_gate.graders.programs.grader import ProgramGrader
from goldgate_sandbox_gate.toolchains.compilers.protocol import Ending, Source, encoded

_ASSERTION = re.compile(r"^[ \t]*assert[ \t]*(\(.*\));[ \t]*$", re.MULTILINE)
_LOWER_CASE_NAME = re.compile(r"\b[a-z_]\w*", re.ASCII)
_NEVER_MACROS = {
    "and",
    "and_eq",
    "bitand",
    "bitor",
    "compl",
    "defined",
    "not",
    "not_eq",
    "or",
    "or_eq",
    "xor",
    "xor_eq",
}
_PROOF = re.compile(r"goldgate-[0-9a-f]{64}")


class MultiplEGrader(ProgramGrader):
    """The hardened form turns each assertion into a plain check, and prints a proof after the last.

    The proof is a hash of the solution, so the solution's source cannot hold it.
    """

    default_seconds = 15

    def graders_to_satisfy(self) -> list[ProgramGrader]:
        return [self, self.harden()]

    def source(self, language: str, text: str) -> Source:
        tests = self.test_code
        if self.hardened:
            tests = _hardened(language, tests, f"goldgate-{hashlib.sha256(encoded(text + tests)).hexdigest()}")
        return Source(language, f"{text}\n{tests}")

    def ended_well(self, source: Source, ending: Ending) -> bool:
        proofs = _PROOF.findall(source.text)
        return ending.code == 0 and (not self.hardened or (bool(proofs) and proofs[-1] in ending.text))

    def accepts(self, output: str, expected: str) -> bool:
        return True

    def matches(self, output: str, expected: str) -> bool:
        return True


def _hardened(language: str, tests: str, proof: str) -> str:
    if language == "python":
        return f"{tests}\nprint({proof!r})\n"
    if language == "java":
        return _with_checks(tests, "throw new AssertionError();", f'System.out.println("{proof}");')
    tests = _with_checks(tests, "__builtin_abort();", f'__builtin_puts("{proof}");')
    names = sorted(
        set(_LOWER_CASE_NAME.findall(tests)) - _NEVER_MACROS - {"assert"}
    )  # The solution may have defined them.
    return "".join(["\n", *(f"#undef {name}\n" for name in names), tests])


def _with_checks(tests: str, failing: str, proving: str) -> str:
    end = max((assertion.end() for assertion in _ASSERTION.finditer(tests)), default=tests.rfind(";") + 1)
    checks = _ASSERTION.sub(lambda assertion: f"if (!{assertion[1]}) {failing}", tests[:end])
    return f"{checks}\n{proving}{tests[end:]}"
