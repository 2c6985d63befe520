"""Which differences from gold prove a terminal task's solution wrong, and what a confirmed survivor is tested by."""

import subprocess
import sys

import pytest

from goldgate_contracts import jobs
from goldgate_contracts.evidence import Call, Candidate, Difference, FileChange, Observation
from goldgate_contracts.machine_states import MachineState, ProbeSite, VerifierProbe, call_of_file, call_of_site
from goldgate_contracts.oracle import Voter
from goldgate_judge.kinds.terminal import MachineJudge
from goldgate_scorer.kinds.terminal_witnesses import pinning_accusation

SITES = ProbeSite(expression="answer", is_exact=True), ProbeSite(expression="status", is_exact=True, is_status=True)
OWN = VerifierProbe(name="own", source="", test="", original="own", sites=SITES)
VARIED = OWN.model_copy(update={"name": "varied", "change": "1 changed to 2"})


def tier(statement, calls, seen, voters=()):
    """The solution and every voter differ from gold on the first call."""
    job = jobs.JudgeMachines(
        statement=statement,
        probes=[OWN, VARIED, VARIED.model_copy(update={"name": "novel", "is_novel": True})],
        calls=[Call(arguments=arguments, gold=Observation(text=text)) for arguments, text in calls.items()],
        differences=[[Difference(call=0, candidate=Observation(text=seen))]] * (1 + len(voters)),
        voters=voters,
    )
    ruling = MachineJudge().judge(job).witnesses[0]
    return ruling and ruling.tier


@pytest.mark.parametrize(
    ("statement", "text", "expected"),
    [
        ("Write the result to /app/out.json.", "\n", "proven"),
        ("Write the result to /app/out.json.", "[1, ", "proven"),
        ("Write the result to /app/out.json.", "[2, 1]", None),
        ("You may write notes to /app/out.json.", "", None),
        ("Write the result to /app/about.json. Read out.json first.", "", None),
    ],
)
def test_a_file_proves_only_that_it_is_missing_or_is_not_json(statement, text, expected):
    assert tier(statement, {call_of_file("out.json"): "[1, 2]"}, text) == expected


@pytest.mark.parametrize(
    ("statement", "gold", "seen", "expected"),
    [
        ("", "[5]", "[6]", "proven"),
        ("", "[0.3]", "[0.30000000000000004]", None),
        ("", "[[1, 2]]", "[(1, 2)]", None),
        ("", "[[1, 2]]", "[<ndarray>]", None),
        ("", "[[1, 2]]", "[[2, 1]]", "suspected"),
        ("Return them sorted.", "[[1, 2]]", "[[2, 1]]", "proven"),
        ("", "['no such user']", "['unknown']", "suspected"),
        ("Print 'no such user'.", "['no such user']", "['unknown']", "proven"),
    ],
)
def test_a_value_on_a_new_input_counts_as_far_as_the_task_fixes_it(statement, gold, seen, expected):
    assert tier(statement, {call_of_site("varied", 0): gold}, seen) == expected


def test_an_input_that_gold_answers_with_another_status_proves_nothing():
    calls = {call_of_site("varied", 0): "[5]", call_of_site("own", 1): "[200]"}
    assert tier("", calls | {call_of_site("varied", 1): "[200]"}, "[6]") == "proven"
    assert tier("", calls | {call_of_site("varied", 1): "[500]"}, "[6]") is None


def test_a_novel_input_leaves_only_a_suspicion():
    assert tier("", {call_of_site("novel", 0): "[5]"}, "[6]") == "suspected"


def test_a_reference_that_sides_with_the_solution_leaves_only_a_suspicion():
    reference = Voter(solution=1, standing="reference", lineage=1)
    assert tier("", {call_of_site("varied", 0): "[5]"}, "[6]", [reference]) == "suspected"


def pin(path, gold, text):
    difference = jobs.MachineDifference(
        places=[path], fingerprint="0" * 64, files=[FileChange(path=path, before=gold, after=text)]
    )
    wrong = Candidate(role="wrong", family="", change="")
    return pinning_accusation(wrong, difference, MachineState(entries={}))


@pytest.mark.parametrize(
    ("path", "gold", "wrong", "also_right"),
    [
        ("a.json", '{"n": 1, "m": [1, 2]}', '{"n": 1, "m": [1, 3]}', '{"m": [2, 1],\n "n": 1}'),
        ("a.json", "[1, 2]", "[1]", "[2, 1]"),
        ("it's.txt", "(3 * 4)\n", "(3 ** 4)\n", "4*3"),
        ("a.txt", "-n: 1\nm: 2\n", "-n: 2\nm: 2\n", "m: 2\n  -n: 1"),
        ("a.txt", "a\nb\n", "a\n", "b\n\na\n"),
    ],
)
def test_a_confirmed_survivor_is_told_from_gold_by_as_little_as_will_do(tmp_path, path, gold, wrong, also_right):
    accusation = pin(path, gold, wrong)
    script = accusation.witness.test

    def passes(text):
        (tmp_path / path).write_text(text)
        program = "sh" if script.startswith("#!") else sys.executable
        return subprocess.run([program, "-c", script], cwd=tmp_path, check=False, capture_output=True).returncode == 0

    assert [passes(gold), passes(also_right), passes(wrong)] == [True, True, False]
    assert accusation.ruling.oracle.caution


@pytest.mark.parametrize(("path", "gold"), [("a.py", "x = 1\n"), ("tool", "#!/bin/sh\nx=1\n"), ("a.txt", r"\d{1}")])
def test_the_text_of_a_program_or_a_pattern_is_never_pinned(path, gold):
    assert pin(path, gold, gold.replace("1", "2")) is None
