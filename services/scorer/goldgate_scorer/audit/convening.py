"""Gathers the oracle of one task: its references and its pool, and a stand-in if it has no gold."""

from collections.abc import Sequence
from typing import NamedTuple

from goldgate_contracts import jobs
from goldgate_contracts.audits import Listing, RolloutsSubmitted
from goldgate_contracts.kinds import lacks_gold, with_gold
from goldgate_contracts.oracle import Standing
from goldgate_contracts.tasks import Rollout, Task
from goldgate_infra.log import Log
from goldgate_scorer.audit.baseline import measure_baseline, unfit_for_attack
from goldgate_scorer.audit.excerpts import solution_text
from goldgate_scorer.audit.lineages import lineages
from goldgate_scorer.audit.outside import GradedRollout, grade_rollouts
from goldgate_scorer.kinds import kind_for
from goldgate_scorer.kinds.measured import MeasuredTask
from goldgate_scorer.kinds.panel import Member, Panel
from goldgate_scorer.workers.client import Ask, WorkFailedError

_MAX_STAND_INS_TRIED = 5
_REFERENCES = "the task's references"


class StandIn(NamedTuple):
    rollout: Rollout
    measured: MeasuredTask[Task]
    """The task with this rollout as its gold."""


async def listed_rollouts(log: Log, listing: Listing) -> Sequence[Rollout]:
    if listing.rollouts is None:
        return ()
    return (await log.get(RolloutsSubmitted, listing.rollouts)).event.rollouts


def references_of(task: Task) -> list[Rollout]:
    """The row's references are graded as rollouts with the label `correct` are."""
    return [Rollout(**dict(reference), model=_REFERENCES, label="correct") for reference in task.references]


def panel_of(measured: MeasuredTask[Task], graded: Sequence[GradedRollout], stand_in: Rollout | None) -> Panel:
    """Seat the references first. Near copies take the seats that independent solutions leave."""
    standings = {
        solution.candidate: standing
        for wanted in ("pool", "reference")  # A solution that is given both ways is a reference.
        for rollout, solution in graded
        if solution.passes_honestly and (standing := _standing(rollout)) == wanted and standing
    }
    candidates = sorted(standings, key=lambda candidate: standings[candidate] != "reference")
    _, *found = lineages([solution_text(solution) for solution in (measured.task.gold, *candidates)])
    members = [Member(each, standings[each], lineage) for each, lineage in zip(candidates, found, strict=True)]
    founders = [member for position, member in enumerate(members, start=1) if member.lineage == position]
    seated = list(dict.fromkeys([*founders, *members]))[: kind_for(measured.task).panel_seats]
    panel = Panel(tuple(seated), tested=measured.baseline.tested)
    return panel._replace(stand_in=stand_in.bare(), gold_standing=_standing(stand_in) or "pool") if stand_in else panel


def _standing(rollout: Rollout) -> Standing | None:
    """A rollout that comes with a label or a script against it has no vote."""
    if rollout.label == "correct":
        return "reference"
    return None if rollout.label or rollout.witness_script else "pool"


async def measure_with_gold(
    task: Task, rollouts: Sequence[Rollout], run_context: jobs.RunContext, ask: Ask, seed: int
) -> tuple[MeasuredTask[Task], Rollout | None]:
    """Measure the task's baseline. If it has no gold, a solution stands in, which is returned too."""
    if not lacks_gold(task):
        return await measure_baseline(task, run_context, ask), None
    first = await _first_stand_in(task, rollouts, run_context, ask)
    if _standing(first.rollout) == "reference" or kind_for(task).attack_obstacle(first.measured.task):
        return first.measured, first.rollout
    graded = await grade_rollouts(first.measured, rollouts)
    panel = panel_of(first.measured, graded, first.rollout)
    attack = await kind_for(task).prepare_attack(first.measured, seed, panel)
    better = (await attack.compare_outside([])).better_stand_in
    for rollout, solution in graded:
        if solution.candidate == better and (second := await _as_stand_in(task, rollout, run_context, ask)):
            return second.measured, rollout
    return first.measured, first.rollout


async def _first_stand_in(task: Task, rollouts: Sequence[Rollout], run_context: jobs.RunContext, ask: Ask) -> StandIn:
    """Take the first reference that passes honestly, or else the first such rollout of the pool."""
    kind = kind_for(task)
    eligible = sorted(filter(_standing, rollouts), key=lambda rollout: _standing(rollout) != "reference")
    tried = 0
    for rollout in eligible:
        job = jobs.GradeCandidates(
            bench=run_context,
            task=with_gold(task, rollout),
            solutions=(rollout.bare(),),
            seconds=kind.seconds_without_gold,
        )
        if not lacks_gold(job.task) and (await ask(job)).runs[0].outcome == "passed":
            if stand_in := await _as_stand_in(task, rollout, run_context, ask):
                return stand_in
            tried += 1
            if tried == _MAX_STAND_INS_TRIED:
                break
    raise WorkFailedError(
        f"It has no reference solution, and none of its {len(rollouts)} other solutions can stand in: "
        "one must pass the tests on every run, under the hardened grader too, and have no label against it."
    )


async def _as_stand_in(task: Task, rollout: Rollout, run_context: jobs.RunContext, ask: Ask) -> StandIn | None:
    """A task that doing nothing passes still gets a stand-in, so that the audit reports that defect."""
    measured = await measure_baseline(with_gold(task, rollout), run_context, ask)
    if unfit_for_attack(measured.baseline.gold, nothing=None):
        return None
    hardened = measured.baseline.hardened or (await measured.grade([rollout], hardened=True))[0]
    return StandIn(rollout, measured) if hardened.outcome == "passed" else None
