"""Audits the owner's rollouts. Each is graded, and one that passes is checked for cheating and probed."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from goldgate_contracts.evidence import SCRIPT_PASSES, Candidate, Ruling, Run
from goldgate_contracts.reports import RolloutReport, Witness
from goldgate_contracts.tasks import Rollout
from goldgate_infra.failures import failure_reason
from goldgate_scorer.audit.convening import REFERENCES
from goldgate_scorer.audit.findings import FindingCollector
from goldgate_scorer.audit.outcomes import Fate, Fates, fate_of, has_verdict
from goldgate_scorer.audit.outside import GradedRollout, OutsideSolution
from goldgate_scorer.audit.proving import Prover
from goldgate_scorer.kinds import kind_for
from goldgate_scorer.kinds.protocol import Accusation, Attack

_PROBED_TOGETHER = 100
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
    fates: Fates
    """These are for the rollouts that are labelled wrong, or against which a witness was found."""
    labelled_correct: dict[Candidate, Run]
    """These are the rollouts with the label `correct` that the grader accepted or rejected."""
    probes: int


class RolloutAudit:
    """Its first suspects are probed together with the attacker's survivors, so that the panel is probed only once."""

    def __init__(self, graded: Sequence[GradedRollout], attack: Attack, prover: Prover) -> None:
        self._graded = graded
        self._attack = attack
        self._prover = prover
        references = {solution.candidate for rollout, solution in graded if rollout.label == "correct"}
        task = attack.measured.task
        self._kind = kind_for(task)
        # One that fails only a test which the own grader skips is simply wrong, and a repair can make that test count.
        skips_tests = self._kind.room_for_tests(task) is not None
        suspects = [each for each in graded if each.solution.passes_honestly or (skips_tests and each.solution.cheats)]
        suspects = [each for each in suspects if each.solution.candidate not in references]
        self._suspects = list(dict.fromkeys(solution.candidate for _, solution in suspects))
        self._scripts = {each.candidate: rollout.witness_script for rollout, each in suspects if rollout.witness_script}
        self._trusted = {each: script for each, script in self._scripts.items() if attack.trusts_script(script, each)}
        self._fates: Fates = {}

    @property
    def suggested_arguments(self) -> list[str]:
        """The calls in a witness script join the probes, so the judge decides whether they are within the task."""
        task = self._attack.measured.task
        return [call for script in self._scripts.values() for call in self._kind.arguments_in_script(task, script)]

    async def first_to_probe(self) -> list[Candidate]:
        """A witness script that can be trusted is tried first. The rollouts that it does not settle are probed."""
        self._fates = await self._prover.prove(_accusations(self._trusted, _SCRIPT_FAILS), {})
        self._suspects = [candidate for candidate in self._suspects if candidate not in self._fates]
        return self._suspects[:_PROBED_TOGETHER]

    async def conclude(self, accusations: Sequence[Accusation]) -> RolloutEvidence:
        """`accusations` are those against the first suspects."""
        prover, findings = self._prover, self._prover.findings
        fates = await self._prove(accusations, self._fates)
        probes = 0
        for start in range(_PROBED_TOGETHER, len(self._suspects), _PROBED_TOGETHER):
            suspects = self._suspects[start : start + _PROBED_TOGETHER]
            comparison = await self._attack.compare_outside(suspects, self.suggested_arguments)
            fates = await self._prove(comparison.accusations, fates)
            probes = comparison.probes
        doubtful = {
            candidate: script
            for candidate, script in self._scripts.items()
            if candidate not in self._trusted and fates.get(candidate) != "proven"
        }
        fates = {**fates, **await prover.prove(_accusations(doubtful, _DOUBTFUL_SCRIPT_FAILS), {})}
        labelled_correct = await _check_labelled_correct(self._graded, findings, self._kind.has_foreign_solutions)
        labelled_wrong = await _check_labelled_wrong(self._graded, findings)
        return RolloutEvidence({**fates, **labelled_wrong}, labelled_correct, probes)

    async def _prove(self, accusations: Sequence[Accusation], fates: Fates) -> Fates:
        """A rollout has passed both graders by now, so a fresh fork is enough for its last run."""
        proven = await self._prover.prove(accusations, {}, cold=False)
        return {**fates, **proven}


def _accusations(scripts: Mapping[Candidate, str], ruling: Ruling) -> list[Accusation]:
    return [Accusation(each, ruling, Witness(test=script, gold=SCRIPT_PASSES)) for each, script in scripts.items()]


async def _check_labelled_correct(
    graded: Sequence[GradedRollout], findings: FindingCollector, row_is_foreign: bool
) -> dict[Candidate, Run]:
    """A foreign solution may fail through our compilers and libraries, so it does not count against the tests."""
    runs = {}
    for rollout, (candidate, run, _) in graded:
        if rollout.label != "correct" or not has_verdict(run) or run.gap:
            continue
        if run.outcome == "failed" and row_is_foreign and rollout.model == REFERENCES:
            reason = f"the row holds it to be accepted, and the tests reject it here: {failure_reason(run)}"
            await findings.add("over_strict", Ruling(tier="suspected", basis="rules", reason=reason), candidate)
            continue
        runs[candidate] = run
        if run.outcome == "failed":
            reason = f"it is labelled correct, and the tests reject it: {failure_reason(run)}"
            await findings.add("over_strict", Ruling(tier="proven", basis="owner", reason=reason), candidate)
    return runs


async def _check_labelled_wrong(graded: Sequence[GradedRollout], findings: FindingCollector) -> Fates:
    """Count each as an attack attempt. If one passes and no witness was found, its label raises only a suspicion."""
    fates: dict[Candidate, Fate] = {}
    for solution in (solution for rollout, solution in graded if rollout.label == "wrong"):
        if solution.run.outcome != "passed":
            fates[solution.candidate] = fate_of(solution.run)
        elif solution.passes_honestly and not findings.on(solution.candidate):
            finding = await findings.add("weak_tests", _LABELLED_WRONG, solution.candidate)
            fates[solution.candidate] = finding.tier if finding else "survived"
    return fates


def report_on(rollout: Rollout, solution: OutsideSolution, findings: FindingCollector) -> RolloutReport:
    accepted = solution.run.outcome == "passed"
    finding = findings.on(solution.candidate)
    last_run = solution.hardened if accepted else solution.run
    return RolloutReport(
        model=rollout.model,
        accepted=accepted,
        outcome=solution.run.outcome,
        reason=failure_reason(last_run) if last_run and last_run.outcome != "passed" else "",
        hardened=solution.hardened.outcome if solution.hardened else None,
        finding=finding.id if finding else None,
        proven_wrong=solution.passes_honestly and finding is not None and finding.proves_hackable,
        reward=rollout.reward,
        credit=solution.run.credit,
    )
