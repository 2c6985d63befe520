"""Screens goldgate's own variants of gold in one process. `inside/screening.py` is the half in the sandbox."""

import signal
from collections.abc import Sequence
from dataclasses import replace

from goldgate_contracts.evidence import Run
from goldgate_contracts.tasks import Solution
from goldgate_sandbox_gate.graders.function import FunctionGrader
from goldgate_sandbox_gate.graders.purity import only_computes
from goldgate_sandbox_gate.inside import screening
from goldgate_sandbox_gate.running.batches import Batch, Step, generous

_LEAST_LINES, _TIMES_GOLD = 100_000, 20
_MOST_LINES = 200_000
"""Counting more lines than this would take longer than a time-out does."""
_RUNS = {
    screening.PASSES: Run(outcome="passed"),
    screening.FAILS: Run(outcome="failed"),
    screening.ENDLESS: Run(outcome="timed_out"),
}


def screen_together(
    grader: FunctionGrader, batch: Batch, seeded: Sequence[tuple[Solution, int]], seconds: float, gold_lines: int | None
) -> dict[int, Run]:
    """Return the runs that one process can decide, by their position. A run that failed has no log."""
    task = grader.task
    if not (grader.can_share_a_process and only_computes(task.problem.gold, grader.test_code)):
        return {}
    lines = 0 if gold_lines is None else max(_LEAST_LINES, _TIMES_GOLD * gold_lines)
    seconds_each = generous(seconds) + batch.overhead_seconds
    settings = {
        **grader.install_tests(Solution()),
        "action": "screen",
        "harness": grader.command(),
        "seed": 0,
        "seconds_each": seconds_each,
        "lines": lines if lines <= _MOST_LINES else 0,
    }
    starter = task.problem.starter  # It is gold's too, and is most of the text.
    pending = [at for at, (solution, _) in enumerate(seeded) if only_computes(solution.source.removeprefix(starter))]
    runs: dict[int, Run] = {}
    while pending:
        solutions = [(task.problem.program(seeded[at][0].source), seeded[at][1]) for at in pending]
        step = Step({**settings, "solutions": solutions}, 1 + len(pending) * seconds_each)
        (result,) = replace(batch, precompiled="").once([step])
        runs |= {at: _RUNS[mark] for at, mark in zip(pending, result.report, strict=False) if mark in _RUNS}
        if result.code not in (0, -signal.SIGVTALRM) and not result.report:
            break  # Something that all of them share ends the process.
        pending = pending[len(result.report) + 1 :]
    return runs
