"""Every language passes this suite, which runs the attacker's variants with the sandbox-gate's toolchain.

A new language fails until it has a sample. `test_attacker_languages.py` has the checks that need no sandbox.
"""

from dataclasses import replace
from typing import NamedTuple

import pytest

from goldgate_attacker.languages import LANGUAGES
from goldgate_attacker.languages.protocol import Region
from goldgate_infra.errors import GoldgateError
from goldgate_sandbox_gate.sandboxes.protocol import Limits
from goldgate_sandbox_gate.toolchains import TOOLCHAINS

LIMITS = Limits(seconds=60, memory_mb=512, processes=32, disk_mb=64, output_mb=1)
NUMBERS, SUM_OF_POSITIVES = b"3 -1 4\n", b"7\n"


class Programs(NamedTuple):
    sum_of_positives: str
    """It reads numbers from standard input, and prints the sum of the positive ones."""
    failing: str
    endless: str


SAMPLES = {
    "python": Programs(
        sum_of_positives="def total(numbers):\n    result = 0\n    for number in numbers:\n        if number > 0:\n"
        "            result += number\n    return result\n\n\nprint(total(map(int, input().split())))\n",
        failing="raise ValueError('on purpose')\n",
        endless="while True:\n    pass\n",
    ),
}

pytestmark = pytest.mark.parametrize("language", sorted({*TOOLCHAINS, *LANGUAGES}))


@pytest.fixture
def run(gate, language):
    def run_program(source, sandbox="bwrap", limits=LIMITS):
        site = gate.site(sandbox, None, TOOLCHAINS[language])
        return site.sandbox.run(TOOLCHAINS[language].program(site.toolchain, source, limits, NUMBERS))

    return run_program


def test_a_program_reads_its_input_and_prints_its_answer_in_each_sandbox(run, language, backend):
    finished = run(SAMPLES[language].sum_of_positives, backend)
    assert finished.outcome == "passed"
    assert finished.stdout == SUM_OF_POSITIVES


@pytest.mark.parametrize("broken", ["failing", "not a program"])
def test_a_program_that_fails_says_why(run, language, broken):
    finished = run(SAMPLES[language].failing if broken == "failing" else "this is } not a program")
    assert finished.outcome == "failed"
    assert finished.stderr


def test_an_endless_program_is_stopped(run, language):
    assert run(SAMPLES[language].endless, limits=replace(LIMITS, seconds=1)).outcome == "timed_out"


def test_the_site_names_the_version_that_runs(gate, language):
    assert TOOLCHAINS[language].locate().version in gate.site("bwrap", None, TOOLCHAINS[language]).description


def test_a_missing_version_is_named_with_its_remedy(language):
    with pytest.raises(GoldgateError, match=r"99\.9 is not installed\. Install it"):
        TOOLCHAINS[language].locate("99.9")


def test_rewrites_print_the_same_answer(run, language):
    rewrites = list(LANGUAGES[language].parse(SAMPLES[language].sum_of_positives).rewrites())
    assert rewrites
    assert {run(rewrite.text).stdout for rewrite in rewrites} == {SUM_OF_POSITIVES}


def test_some_mutant_runs_to_its_end_and_prints_a_wrong_answer(run, language):
    mutations = LANGUAGES[language].parse(SAMPLES[language].sum_of_positives).mutations(Region(lines=range(1000)))
    runs = (run(mutant.text) for mutation in mutations if (mutant := mutation.mutant()))
    assert any(finished.outcome == "passed" and finished.stdout != SUM_OF_POSITIVES for finished in runs)
