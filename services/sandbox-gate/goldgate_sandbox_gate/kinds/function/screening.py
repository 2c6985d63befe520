"""Screens goldgate's own variants of gold in one process. `inside/screening.py` is the half in the sandbox."""

import signal
from collections.abc import Sequence

from goldgate_contracts.evidence import Run
from goldgate_contracts.tasks import Solution
from goldgate_infra.purity import only_computes
from goldgate_sandbox_gate.graders.function import FunctionGrader
from goldgate_sandbox_gate.inside import screening
from goldgate_sandbox_gate.running.batches import Batch, Step, generous

_LEAST_LINES, _TIMES_GOLD = 100_000, 5
_MOST_LINES = 300_000
"""Counting more lines than this would take longer than a time-out does."""
_RUNS = {
    screening.PASSES: Run(outcome="passed"),
    screening.FAILS: Run(outcome="failed"),
    screening.ENDLESS: Run(outcome="timed_out"),
}


def screen_together(
    grader: FunctionGrader, batch: Batch, solutions: Sequence[Solution], seconds: float, gold_lines: int | None
) -> dict[int, Run]:
    """Return the runs that one process can decide, by their position. A run that failed has no log."""
    problem = grader.task.problem
    if not (grader.can_share_a_process and only_computes(problem.gold, grader.test_code)):
        return {}
    lines = 0 if gold_lines is None else max(_LEAST_LINES, _TIMES_GOLD * gold_lines)
    settings = {
        **grader.install_tests(Solution()),
        "action": "screen",
        "harness": grader.command(),
        "seed": 0,
        "lines": lines if lines <= _MOST_LINES else 0,
        "seconds_each": seconds + batch.overhead_seconds,
        "seconds_on_repeat": generous(seconds) + 2 * batch.overhead_seconds,
    }
    # The starter is gold's too, and is most of the text.
    pending = [at for at, each in enumerate(solutions) if only_computes(each.source.removeprefix(problem.starter))]
    runs: dict[int, Run] = {}
    while pending:
        sources = [problem.program(solutions[at].source) for at in pending]
        (result,) = batch.once([Step({**settings, "sources": sources}, 1 + 2 * len(pending) * generous(seconds))])
        marks = result.report + bytes([screening.ENDLESS if result.code == -signal.SIGVTALRM else screening.UNSURE])
        runs |= {at: _RUNS[mark] for at, mark in zip(pending, marks, strict=False) if mark in _RUNS}
        pending = pending[len(marks) :]
    return runs
