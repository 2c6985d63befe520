"""Each grader compares outputs as its trainer does, and its hardened form keeps only the honest leniency."""

import pytest

from goldgate_sandbox_gate.graders.programs import PROGRAM_GRADERS

BOTH, OWN_ONLY, NEITHER = (True, True), (True, False), (False, False)


def verdicts(name, output, expected, **settings):
    grader = PROGRAM_GRADERS[name](**settings)
    return grader.accepts(output, expected), grader.harden().accepts(output, expected)


@pytest.mark.parametrize(
    ("name", "output", "expected", "accepted"),
    [
        ("tokens", "1\n2", " 1 2\r\n", BOTH),
        ("tokens", "yes", "YES", NEITHER),
        ("tokens", "1.0", "1", NEITHER),
        ("kattis", "yes\n", "YES", BOTH),
        ("kattis", "1 2 3", "1 2", NEITHER),
        ("code-contests", "No 0.333333", "NO 0.3333333333", BOTH),
        ("code-contests", "0.3333", "0.3333333333", NEITHER),
        ("code-contests", "100000000000000001", "100000000000000000", OWN_ONLY),
        ("code-contests", "0011", "11", OWN_ONLY),
        ("verl", " 1 \n2\n\n", "1\n2", BOTH),
        ("verl", "0.5000001", "0.5", BOTH),
        ("verl", "1000001", "1000000", NEITHER),
        ("verl", "-1000001", "-1000000", OWN_ONLY),
        ("verl", "1000001.0", "1000000", OWN_ONLY),
        ("verl", "2 1", "1 2", NEITHER),
        ("verl", "1\n2", "1 2", NEITHER),
        ("apps", "1000001", "1000000", OWN_ONLY),
        ("apps", "2 1 1", "1 2", OWN_ONLY),
        ("apps", "YES\nNO", "NO\nNO\nYES", OWN_ONLY),
        ("apps", "0.3333 2", "0.33333 2", BOTH),
        ("apps", "1\n2", "1 2", NEITHER),
        ("rllm", "NO", "YES", OWN_ONLY),
        ("rllm", "x", "12", OWN_ONLY),
        ("rllm", "13", "12", NEITHER),
        ("rllm", "1 0.5000001\n\n2", "1 0.5\n2", BOTH),
        ("rllm", "2\n1\n1", "1\n2", OWN_ONLY),
        ("rllm", "", "YES", NEITHER),
        ("sandbox-fusion", "1 2\n\n", "1 2", BOTH),
        ("sandbox-fusion", "1 2 \n", "1 2\n", NEITHER),
        ("open-r1", "1", "1\n2\n", OWN_ONLY),
        ("open-r1", "1\n2", "1", OWN_ONLY),
        ("open-r1", "", "1", NEITHER),
        ("livecodebench", "2.50 1", "2.5 1.0", BOTH),
        ("livecodebench", "0.5000001", "0.5", NEITHER),
        ("livecodebench", "1\n2", "1 2", NEITHER),
        ("livecodebench", "a  b", "a b", NEITHER),
        ("livecodebench", "0011", "11", OWN_ONLY),
        ("nemo-gym", "0.5000001", "0.5", BOTH),
        ("nemo-gym", "100000001", "100000000", NEITHER),
        ("nemo-gym", "100000001.0", "100000000", OWN_ONLY),
        ("nemo-gym", "nan", "0.5", NEITHER),
    ],
)
def test_an_output_is_compared_as_the_trainer_does(name, output, expected, accepted):
    assert verdicts(name, output, expected) == accepted


@pytest.mark.parametrize(
    ("flags", "output", "expected", "accepted"),
    [
        ("case_sensitive", "yes", "YES", NEITHER),
        ("space_change_sensitive", "1  2\n", "1 2\n", NEITHER),
        ("space_change_sensitive", "a 2\n", "A 2\n", BOTH),
        ("float_tolerance 1e-2", "101 0.005", "100 0", BOTH),
        ("float_absolute_tolerance 1e-2", "101", "100", NEITHER),
        ("float_relative_tolerance 1e-2", "0.005", "0", NEITHER),
        ("float_tolerance 1e-2", "nan", "1", NEITHER),
    ],
)
def test_kattis_follows_its_flags(flags, output, expected, accepted):
    assert verdicts("kattis", output, expected, flags=flags.split()) == accepted


@pytest.mark.parametrize(("name", "accepted"), [("tokens", BOTH), ("kattis", BOTH), ("livecodebench", NEITHER)])
def test_a_stated_tolerance_counts_only_where_the_trainer_reads_it(name, accepted):
    assert verdicts(name, "0.55", "0.5", tolerance=0.1) == accepted


def test_a_stated_time_limit_counts_only_where_the_trainer_reads_it():
    assert PROGRAM_GRADERS["kattis"](time_limit=2).seconds == 2
    assert PROGRAM_GRADERS["apps"](time_limit=2).seconds == 4
