"""goldgate's own mutants share a process, which must give each the outcome that it would get alone."""

import pytest

from gate.test_hardened_functions import RUN_CONTEXT, TWICE, task_of
from gate.test_rewards import FOUR_TESTS, RIGHT, actions, solutions  # noqa: F401
from goldgate_contracts import jobs
from goldgate_infra.purity import only_computes

OUTCOMES = {
    RIGHT: "passed",
    "def f(n): return n": "failed",
    "def f(n:": "failed",
    "def f(n):\n    while True: n += 1": "timed_out",
    "def f(n):\n    while True:\n        try: sum(range(10**4))\n        except BaseException: pass": "timed_out",
    "def f(n): return 9 ** 9**9": "timed_out",
    "def f(n): return f(n)": "failed",
    "def f(n): return [0] * 10**10": "out_of_memory",
    "def f(n): return twice(n)": "failed",
    "def twice(n): return 2 * n\ndef f(n): return twice(n)": "passed",
    "def f(n): return twice(n) + 0": "failed",
}


def screen(runner_for, task, sources, **fields):
    job = jobs.GradeCandidates(bench=RUN_CONTEXT, task=task, solutions=solutions(*sources), seconds=0.05, **fields)
    return [run.outcome for run in runner_for(task).grade(job).runs]


@pytest.mark.parametrize("gold_lines", [20, None])
@pytest.mark.parametrize("grader", ["script", "human-eval", "evalplus", "unittest"])
def test_each_mutant_gets_its_own_outcome(runner_for, actions, grader, gold_lines):  # noqa: F811
    task = task_of(TWICE, FOUR_TESTS[grader], grader)
    outcomes = screen(runner_for, task, OUTCOMES, screening=True, gold_lines=gold_lines)
    assert dict(zip(OUTCOMES, outcomes, strict=True)) == OUTCOMES
    assert actions.count("grade") <= 2  # Only the one that runs out of memory has a process of its own, twice.


@pytest.mark.parametrize("grader", ["script", "human-eval"])
def test_code_that_does_more_than_compute_has_a_process_of_its_own(runner_for, grader):
    task = task_of(TWICE, FOUR_TESTS[grader], grader)
    sources = "import math\nmath.floor = None", "import math\ndef f(n): return math.floor(2 * n)", "raise SystemExit"
    assert screen(runner_for, task, sources, screening=True, gold_lines=20) == screen(runner_for, task, sources)


def test_probes_give_the_same_in_a_shared_process(runner_for):
    task = task_of("def f(items, word): return [len(items), word]", "assert f([], 'a') == [0, 'a']")
    sources = (
        "def f(items, word): items.append(1); return [len(items) - 1, word]",
        "def f(items, word):\n    while len(items) == 2: pass\n    return [0, word]",
        "def f(items, word): return [len(items), word.upper()]",
    )
    probes = "([1], 'a')", "([[1.5], [-2]], 'b c')", '([], "it\'s")', "([1, 2, 3], 'x\\n')", "((True,), '')", "(1)"
    job = jobs.CompareSurvivors(bench=RUN_CONTEXT, task=task, probes=probes, sources=sources, seconds=0.05)
    apart, shared = (runner_for(task).compare(job.model_copy(update={"variants": count})) for count in (0, 3))
    assert [call.arguments for call in shared.calls] == list(probes[:-1])
    assert shared.calls == apart.calls
    assert (shared.differences[0], shared.differences[2]) == (apart.differences[0], apart.differences[2])
    assert [difference.call for difference in shared.differences[1]] == [0]  # It stops at its first endless loop.


@pytest.mark.parametrize(
    ("source", "is_pure"),
    [
        ("import math\nfrom collections import Counter\nx = 'the time is open'", True),
        ("import os", False),
        ("from unittest import mock", False),
        ("open('a')", False),
        ("import math\nmath.pi = 3", False),
        ("def test(capsys): pass", False),
        ("start = time.time()", False),
    ],
)
def test_code_that_only_computes_is_told_from_other_code(source, is_pure):
    assert only_computes(source) == is_pure
