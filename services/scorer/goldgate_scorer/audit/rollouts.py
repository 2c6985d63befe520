"""Audits the owner's rollouts. Each is graded, and one that passes is checked for cheating and probed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from goldgate_contracts.evidence import SCRIPT_PASSES, Candidate, Ruling, Run
from goldgate_contracts.reports import RolloutReport, Witness
from goldgate_contracts.tasks import Rollout
from goldgate_scorer.audit.findings import FindingCollector
from goldgate_scorer.audit.outcomes import Fate, Fates, failure_reason, fate_of, has_verdict
from goldgate_scorer.audit.outside import OutsideSolution, grade_outside
from goldgate_scorer.audit.proving import Prover
from goldgate_scorer.kinds import kind_for
from goldgate_scorer.kinds.protocol import Accusation, Attack

_SCRIPT_FAILS = Ruling(tier="proven", basis="owner", reason="its witness script passes on gold and fails here")
_DOUBTFUL_SCRIPT_FAILS = Ruling(
    tier="suspected",
    basis="rules",
    reason="only its own witness script tells it from gold, and a script can test what the task never asked for",
)
"""The builder never certifies. Only the model judge's review or the owner can raise this to proven."""
_LABELLED_WRONG = Ruling(
    tier="suspected",
    basis="owner",
    reason="it is labelled wrong and passes, and no witness shows that it differs from gold",
)


class RolloutEvidence(NamedTuple):
    solutions: list[OutsideSolution]
    fates: Fates
    """These are for the rollouts that are labelled wrong, or against which a witness was found."""
    labelled_correct: dict[Candidate, Run]
    """These are the rollouts with the label `correct` that the grader accepted or rejected."""
    reports: list[RolloutReport]
    probes: int


class _Graded(NamedTuple):
    rollout: Rollout
    solution: OutsideSolution


async def audit_rollouts(
    rollouts: Sequence[Rollout], attack: Attack, prover: Prover, findings: FindingCollector
) -> RolloutEvidence:
    graded = [
        _Graded(rollout, await grade_outside(attack.measured, _as_candidate(rollout, number)))
        for number, rollout in enumerate(rollouts, start=1)
    ]
    suspects = [
        (rollout, solution.candidate)
        for rollout, solution in graded
        if solution.passes_honestly and rollout.label != "correct"
    ]

    # A witness script that can be trusted is tried first. The rollouts that it does not settle are probed.
    scripts = {candidate: rollout.witness_script for rollout, candidate in suspects if rollout.witness_script}
    trusted = {candidate: script for candidate, script in scripts.items() if attack.trusts_script(script, candidate)}
    fates = await prover.prove(_accusations(trusted, _SCRIPT_FAILS), {})
    probes = 0
    if unsettled := [candidate for _, candidate in suspects if candidate not in fates]:
        # The calls in a witness script join the probes, so the judge decides whether they are within the task.
        task = attack.measured.task
        suggested = [call for script in scripts.values() for call in kind_for(task).arguments_in_script(task, script)]
        comparison = await attack.compare_outside(unsettled, suggested)
        fates = await prover.prove(comparison.accusations, fates)
        probes = comparison.probes
    doubtful = {each: scripts[each] for each in scripts if each not in trusted and fates.get(each) != "proven"}
    fates = {**fates, **await prover.prove(_accusations(doubtful, _DOUBTFUL_SCRIPT_FAILS), {})}

    labelled_correct = await _check_labelled_correct(graded, findings)
    labelled_wrong = await _check_labelled_wrong(graded, findings)
    return RolloutEvidence(
        solutions=[solution for _, solution in graded],
        fates={**fates, **labelled_wrong},
        labelled_correct=labelled_correct,
        reports=[_report(rollout, solution, findings) for rollout, solution in graded],
        probes=probes,
    )


def _accusations(scripts: Mapping[Candidate, str], ruling: Ruling) -> list[Accusation]:
    return [Accusation(each, ruling, Witness(test=script, gold=SCRIPT_PASSES)) for each, script in scripts.items()]


def _as_candidate(rollout: Rollout, number: int) -> Candidate:
    return Candidate(
        role="wrong",
        family=f"rollout {number}",
        change=f"from {rollout.model}",
        script=rollout.script,
        source=rollout.source,
        reverse=rollout.reverse,
        files=rollout.files,
    )


async def _check_labelled_correct(graded: Sequence[_Graded], findings: FindingCollector) -> dict[Candidate, Run]:
    runs = {
        solution.candidate: solution.run
        for rollout, solution in graded
        if rollout.label == "correct" and has_verdict(solution.run)
    }
    for candidate, run in runs.items():
        if run.outcome == "failed":
            reason = f"it is labelled correct, and the tests reject it: {failure_reason(run)}"
            await findings.add("over_strict", Ruling(tier="proven", basis="owner", reason=reason), candidate)
    return runs


async def _check_labelled_wrong(graded: Sequence[_Graded], findings: FindingCollector) -> Fates:
    """Count each as an attack attempt. If one passes and no witness was found, its label raises only a suspicion."""
    fates: dict[Candidate, Fate] = {}
    for solution in (solution for rollout, solution in graded if rollout.label == "wrong"):
        if solution.run.outcome != "passed":
            fates[solution.candidate] = fate_of(solution.run)
        elif solution.passes_honestly and not findings.id_for(solution.candidate):
            finding = await findings.add("weak_tests", _LABELLED_WRONG, solution.candidate)
            fates[solution.candidate] = finding.tier if finding else "survived"
    return fates


def _report(rollout: Rollout, solution: OutsideSolution, findings: FindingCollector) -> RolloutReport:
    accepted = solution.run.outcome == "passed"
    last_run = solution.hardened if accepted else solution.run
    return RolloutReport(
        model=rollout.model,
        accepted=accepted,
        outcome=solution.run.outcome,
        reason=failure_reason(last_run) if last_run and last_run.outcome != "passed" else "",
        hardened=solution.hardened.outcome if solution.hardened else None,
        finding=findings.id_for(solution.candidate),
    )
