"""Each result belongs to its own step, and a time-out counts only when it repeats with a generous limit."""

from dataclasses import replace

import pytest

import shop
from goldgate_contracts import jobs
from goldgate_sandbox_gate.kinds.function.runner import FunctionRunner
from goldgate_sandbox_gate.running.batches import Batch, Step
from goldgate_sandbox_gate.running.scripts import Script
from goldgate_sandbox_gate.running.workspace import Workspace
from goldgate_sandbox_gate.sandboxes.protocol import Limits
from support import plain_task

LIMITS = Limits(seconds=30, memory_mb=200, processes=16, disk_mb=32, output_mb=1)
RUN_CONTEXT = jobs.RunContext(sandbox="bwrap", environment="")
BURN = """import time
def burn(seconds):
    end = time.process_time() + seconds
    while time.process_time() < end: pass
"""


def script_step(source, seconds):
    return Step({"action": "grade", "harness": "script", "source": source, "tests": "", "seed": 0}, seconds)


def test_a_step_that_is_stopped_before_it_is_read_is_not_left_to_the_next(site):
    """A step of 8 MB takes longer to read than its limit allows, so it is stopped in the middle of its frame."""
    padding = {"padding": [str(number) for number in range(1_000_000)]}
    steps = []
    for number in range(6):
        stopped = script_step("while True: pass", seconds=0)
        steps.append(replace(stopped, settings={**stopped.settings, **padding}, last_try=True))
        steps.append(script_step(f"raise Exception('step', {number})", seconds=5))
    results = Batch(site, LIMITS).warm(steps)
    assert [result.stopped for result in results[::2]] == ["timed_out"] * 6
    assert [result.log.splitlines()[-1] for result in results[1::2]] == [f"Exception: ('step', {n})" for n in range(6)]


@pytest.mark.parametrize("how", ["warm", "cold"])
def test_a_step_that_only_misses_its_first_limit_gets_its_real_result(gate, how):
    batch = Batch(gate.site("bwrap", None), LIMITS)
    steps = [script_step(f"{BURN}burn({seconds})", seconds=0.2) for seconds in (0.3, 60, 0)]
    results = batch.warm(steps) if how == "warm" else list(map(batch.cold, steps))
    assert [result.stopped for result in results] == [None, "timed_out", None]
    assert [result.code == 0 for result in results] == [True, False, True]


def test_a_probe_that_misses_its_first_limit_is_limited_by_lines_instead(gate):
    task = plain_task(solution="def f(n): return n", tests="assert f(1)")
    slow = "def f(n):\n    sum(range(2_000_000))\n    for _ in range(n): pass\n    return -n"
    probes = "(1,)", "(100000,)", "(900000,)", "(2,)"
    job = jobs.CompareSurvivors(bench=RUN_CONTEXT, task=task, probes=probes, sources=[slow], seconds=0.1)
    compared = FunctionRunner(task, Workspace(gate.site("bwrap", None), LIMITS, None)).compare(job)
    assert [difference.candidate.text for difference in compared.differences[0]] == ["-1", "-100000", "-2"]


def test_the_lines_that_gold_runs_are_counted_the_same_every_time(gate):
    def lines(size):
        task = plain_task(
            solution="def f(n):\n    for _ in range(n):\n        pass\n    return 1", tests=f"assert f({size})"
        )
        return FunctionRunner(task, Workspace(gate.site("bwrap", None), LIMITS, None)).baseline().lines

    assert lines(2000) - lines(1000) == 2000


def test_a_run_in_a_tree_is_repeated_with_more_time(runner_for, context):
    runner = runner_for(shop.swe_bench_task(context))
    script = Script.begin(runner.task)
    assert runner.workspace.run(script, "sleep 3.1; echo done", seconds=3).output == "done\n"
    assert runner.workspace.run(script, "sleep 600", seconds=0.5).stopped == "timed_out"
