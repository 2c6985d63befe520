"""Every language passes this suite, which runs the attacker's variants with the sandbox-gate's compiler.

A new language fails until it has a sample. `test_attacker_languages.py` has the checks that need no sandbox.
"""

from itertools import islice
from typing import NamedTuple

import pytest

from goldgate_attacker.languages import LANGUAGES
from goldgate_attacker.languages.protocol import Region
from goldgate_contracts.kinds.program import SUFFIXES
from goldgate_sandbox_gate.graders.programs.grading import crash_name
from goldgate_sandbox_gate.running.whole_programs import SandboxedMachine
from goldgate_sandbox_gate.running.workspace import Workspace
from goldgate_sandbox_gate.toolchains.compilers import COMPILERS
from goldgate_sandbox_gate.toolchains.compilers.protocol import Source

NUMBERS, SUM_OF_POSITIVES = "3 -1 4\n", b"7\n"


class Sample(NamedTuple):
    sum_of_positives: str
    """It reads numbers from standard input, and prints the sum of the positive ones."""
    failing: str
    crash: str
    """The name of the way in which `failing` ends."""
    endless: str
    old_contest_code: str
    """It prints 7, and needs what judges allowed: a deep stack, ONLINE_JUDGE, and the habits of their time."""


C_SUM = """#include <stdio.h>
int main() {
    int number, result = 0;
    while (scanf("%d", &number) == 1) {
        if (number > 0) { result += number; } else { result += 0; }
    }
    printf("%d\\n", result);
    return 0;
}
"""
C_DEEP = """
int deep(int n) { volatile char frame[100]; frame[0] = 1; return n ? deep(n - 1) * frame[0] : 7; }
#ifdef ONLINE_JUDGE
main() { __int64 wide = 1LL << 40; if (snprintf(0, 0, "%I64d", wide) == 13) printf("%d\\n", deep(size)); }
#endif
"""
SAMPLES = {
    "python": Sample(
        sum_of_positives="def total(numbers):\n    result = 0\n    for number in numbers:\n        if number > 0:\n"
        "            result += number\n    return result\n\n\nprint(total(map(int, input().split())))\n",
        failing="raise ValueError('on purpose')\n",
        crash="ValueError",
        endless="while True:\n    pass\n",
        old_contest_code="import sys, threading\nsys.setrecursionlimit(10**6)\nthreading.stack_size(2**28)\n"
        "out = open(1, 'w')\ndeep = lambda n: deep(n - 1) if n else str(7 * 10**5000)[0]\n"
        "threading.Thread(target=lambda: out.write(deep(10**4) + '\\n')).start()\n",
    ),
    "c": Sample(
        sum_of_positives=C_SUM,
        failing="int main() { abort(); }",
        crash="SIGABRT",
        endless="int main() { for (;;); }",
        old_contest_code=f"#include <stdio.h>\nsize = 100000;{C_DEEP}",
    ),
    "cpp": Sample(
        sum_of_positives=C_SUM,
        failing="int main() { throw 1; }",
        crash="int",
        endless="int main() { for (volatile int i = 0;; i = 0); }",
        old_contest_code=f"#include <cstdio>\n#include <array>\nusing namespace std;\nint size = 100000;{C_DEEP}",
    ),
    "java": Sample(
        sum_of_positives="public class Main {\n    public static void main(String[] arguments) {\n"
        "        java.util.Scanner in = new java.util.Scanner(System.in);\n        int result = 0;\n"
        "        while (in.hasNextInt()) {\n            int number = in.nextInt();\n"
        "            if (number > 0) { result += number; } else { result += 0; }\n        }\n"
        "        System.out.println(result);\n    }\n}\n",
        failing="class Main { public static void main(String[] none) { none[0] = null; } }",
        crash="java.lang.ArrayIndexOutOfBoundsException",
        endless="class Main { public static void main(String[] none) { while (true); } }",
        old_contest_code="package round.one;\nclass Helper { public static void main(String[] none) {} }\n"
        "public class TaskA { static int deep(int n) { return n == 0 ? 7 : deep(n - 1); }\n"
        '  public static void main(String[] none) { if (System.getProperty("ONLINE_JUDGE") != null)\n'
        "    System.out.println(deep(200000)); } }",
    ),
}
INVALID = "this is } not a program"


class Language(NamedTuple):
    sample: Sample
    rewrites: list
    mutants: list
    programs: dict


def machine_in(gate, sandbox):
    return SandboxedMachine(Workspace(gate.site(sandbox, None), gate.limits(None), gate.archives))


@pytest.fixture(scope="module", params=sorted({*COMPILERS, *SUFFIXES}))
def language(request, gate):
    """All of a language's sources are compiled together, as a job's are."""
    sample = SAMPLES[request.param]
    parsed = LANGUAGES[request.param].parse(sample.sum_of_positives)
    rewrites = [rewrite.text for rewrite in islice(parsed.rewrites(), 3)]
    mutants = filter(None, (mutation.mutant() for mutation in parsed.mutations(Region(lines=range(1000)))))
    mutants = [mutant.text for mutant in islice(mutants, 0, 20, 4)]
    texts = [sample.sum_of_positives, sample.failing, sample.endless, sample.old_contest_code, INVALID]
    texts += [*rewrites, *mutants]
    programs = machine_in(gate, "bwrap").compile([Source(request.param, text) for text in texts])
    return Language(sample, rewrites, mutants, dict(zip(texts, programs, strict=True)))


@pytest.fixture
def run(gate, language):
    def run_program(text, seconds=10):
        program = language.programs[text]
        assert (program.build.error, program.build.gap) == ("", "")
        (ending,) = machine_in(gate, "bwrap").run([program.launch.given(NUMBERS)], seconds)
        return ending

    return run_program


def test_a_program_reads_its_input_and_prints_its_answer(run, language):
    ending = run(language.sample.sum_of_positives)
    assert ending.code == 0
    assert ending.output == SUM_OF_POSITIVES


def test_old_contest_code_runs(run, language):
    ending = run(language.sample.old_contest_code)
    assert ending.code == 0
    assert ending.output == b"7\n"


def test_a_crash_has_a_name(run, language):
    assert crash_name(run(language.sample.failing)) == language.sample.crash


def test_a_source_that_does_not_compile_says_why(language):
    assert "error" in language.programs[INVALID].build.error.lower()


def test_an_endless_program_is_stopped(run, language):
    assert run(language.sample.endless, seconds=0.01).stopped == "timed_out"


def test_rewrites_print_the_same_answer(run, language):
    assert {run(rewrite).output for rewrite in language.rewrites} == {SUM_OF_POSITIVES}


def test_some_mutant_runs_to_its_end_and_prints_a_wrong_answer(run, language):
    endings = (run(mutant, 0.3) for mutant in language.mutants if not language.programs[mutant].build.error)
    assert any(ending.code == 0 and ending.output != SUM_OF_POSITIVES for ending in endings)
