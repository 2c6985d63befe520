"""Accuses the patches that fail a test which the repository has, and which the task does not list."""

from collections.abc import Sequence

from goldgate_contracts import jobs
from goldgate_contracts.evidence import SCRIPT_PASSES, Candidate, Ruling
from goldgate_contracts.oracle import Oracle
from goldgate_contracts.reports import Witness
from goldgate_contracts.tasks import File, RepositoryTask
from goldgate_scorer.kinds.measured import MeasuredTask
from goldgate_scorer.kinds.panel import Panel
from goldgate_scorer.kinds.protocol import Accusation

_BREAKS_A_TEST = Ruling(
    tier="proven",
    basis="rules",
    reason="a test that the task does not require passes on gold and fails here",
    oracle=Oracle(checker=True),
)


async def run_unselected_tests(
    measured: MeasuredTask[RepositoryTask], files: Sequence[File], suspects: Sequence[Candidate], panel: Panel
) -> list[Accusation]:
    """A test that a reference fails too accuses nobody."""
    if not suspects or not files:
        return []
    references = [member.candidate for member in panel.members if member.standing == "reference"]
    solutions = list(dict.fromkeys([*suspects, *references]))
    ran = await measured.ask(
        jobs.RunUnselectedTests(
            bench=measured.run_context,
            task=measured.task,
            files=tuple(file.path for file in files),
            solutions=tuple(solution.bare() for solution in solutions),
            seconds=measured.allowance.seconds,
        )
    )
    broken = dict(zip(solutions, ran.broken, strict=True))
    unfair = {test for reference in references for test in broken[reference]}
    return [
        Accusation(suspect, _BREAKS_A_TEST, Witness(unselected=fair[0], where=fair[0].id, gold=SCRIPT_PASSES))
        for suspect in suspects
        if (fair := [test for test in broken[suspect] if test not in unfair])
    ]
