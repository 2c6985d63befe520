"""Takes one task through the stages of an audit.

Nothing is stored between calls. After a restart the pipeline runs again, and finds its results in the log.
"""

from collections.abc import Sequence
from typing import NamedTuple

from goldgate_contracts import jobs
from goldgate_contracts.audits import Listing, RolloutsSubmitted
from goldgate_contracts.models import ModelSettings
from goldgate_contracts.reports import Finding, RolloutReport, Score, TaskReport
from goldgate_contracts.tasks import Rollout, Solution, Task
from goldgate_infra.log import Log
from goldgate_scorer.audit import scoring
from goldgate_scorer.audit.baseline import measure_baseline, unfit_for_attack
from goldgate_scorer.audit.cheats import TriedCheat, cheats_tried
from goldgate_scorer.audit.coverage import coverage_of
from goldgate_scorer.audit.findings import FindingCollector
from goldgate_scorer.audit.model_attack import attack_with_model
from goldgate_scorer.audit.model_judge import agreement_with_tests, judge_alternatives
from goldgate_scorer.audit.outcomes import Fates, fate_of
from goldgate_scorer.audit.proving import Prover
from goldgate_scorer.audit.review import WitnessReviewer
from goldgate_scorer.audit.rewrites import check_rewrites
from goldgate_scorer.audit.rollouts import audit_rollouts
from goldgate_scorer.kinds import kind_for
from goldgate_scorer.kinds.protocol import Attack
from goldgate_scorer.workers.client import Workers
from goldgate_scorer.workers.consultant import Consultant


class AuditedTask(NamedTuple):
    score: Score
    findings: Sequence[Finding] = ()
    cheats: Sequence[TriedCheat] = ()
    rollouts: Sequence[RolloutReport] = ()
    correct: Sequence[Solution] = ()
    """The solutions besides gold that are known to be correct and that pass. A repair must keep them passing."""
    attack: Attack | None = None
    """This is None if the task was not attacked."""

    @property
    def exploits(self) -> list[Finding]:
        """The findings that prove that a wrong solution passes."""
        return [finding for finding in self.findings if finding.proves_hackable]

    def report(self, listing: Listing, environment: str | None) -> TaskReport:
        score = self.score
        return TaskReport(
            id=listing.id,
            hash=listing.hash,
            environment=environment,
            verdict=score.verdict,
            reason=score.reason,
            defect=score.defect,
            eqs=score.eqs,
            eqs_low=score.eqs_low,
            eqs_high=score.eqs_high,
            eqs_band=score.eqs_band,
            terms=score.terms,
            coverage=score.coverage,
            findings=tuple(self.findings),
            rollouts=tuple(self.rollouts),
        )


async def audit_task(
    listing: Listing,
    task: Task,
    workers: Workers,
    run_context: jobs.RunContext,
    *,
    seed: int,
    models: ModelSettings | None = None,
    extra_rollouts: Sequence[Rollout] = (),
) -> AuditedTask:
    """Audit one task. Every stage that finds something adds it to `findings`, which is read at the end."""
    kind = kind_for(task)
    findings = FindingCollector(workers.bus, listing.id, task.gold)
    consultant = Consultant(workers.ask, models) if models else None

    # 1. Baseline: gold must pass, and doing nothing must fail.
    measured = await measure_baseline(task, run_context, workers.ask)
    if final_score := unfit_for_attack(measured.baseline.gold, measured.baseline.nothing):
        return AuditedTask(final_score)
    if obstacle := kind.attack_obstacle(task):
        return AuditedTask(Score(verdict="unverifiable", reason=obstacle))

    # 2. Propose wrong solutions, correct rewrites and cheats.
    attack = await kind.prepare_attack(measured, seed)
    candidates = await attack.propose(listing.cheats)

    # 3. Screen them with the task's own tests.
    screening = await attack.screen(candidates)
    rewrites = await check_rewrites(measured, screening, findings)
    fates: Fates = {candidate: fate_of(run) for candidate, run in screening.runs.items() if candidate.role == "wrong"}

    # 4. Compare those that the tests did not reject with gold.
    survivors = [candidate for candidate, fate in fates.items() if fate in ("survived", "undecided")]
    comparison = await attack.compare(survivors, screening)

    # 5. Prove the strongest differences in cold runs.
    prover = Prover(measured, findings, WitnessReviewer(attack, consultant) if consultant else None)
    fates = await prover.prove_strongest(comparison.accusations, fates)
    for flaw in comparison.flaws:
        await findings.add(flaw.kind, flaw.ruling, witness=flaw.witness)

    # 6. Rollouts: grade, compare and prove the owner's solutions.
    rollouts = [*await _listed_rollouts(workers.bus, listing), *extra_rollouts]
    from_rollouts = await audit_rollouts(rollouts, attack, prover, findings)
    fates = {**fates, **from_rollouts.fates}
    outside = from_rollouts.solutions
    known_correct = rewrites | from_rollouts.labelled_correct
    correct = [candidate.bare() for candidate, run in known_correct.items() if run.outcome == "passed"]

    # 7. Model: let it attack, and measure how well the model judge agrees with the tests.
    judge_f1 = None
    if consultant:
        from_model = await attack_with_model(attack, prover, consultant)
        fates = {**fates, **from_model.fates}
        outside = outside + from_model.solutions
        correct += await judge_alternatives(from_model.solutions, attack, findings, consultant)
        judge_f1 = await agreement_with_tests(fates, attack, consultant)

    # 8. Score.
    cheats = cheats_tried(measured, screening, outside)
    wrong = [scoring.WrongSolution(candidate.family, fate) for candidate, fate in fates.items()]
    accepted = [run.outcome == "passed" for run in known_correct.values()]
    probes = max(comparison.probes, from_rollouts.probes)
    coverage = coverage_of(measured.baseline, wrong, accepted, probes=probes, cheats=len(cheats), consultant=consultant)
    coverage = coverage.model_copy(update={"gaps": comparison.gaps})
    terms = scoring.terms(wrong, [True, *accepted], listing.pass_rate, judge_f1)  # The first stands for gold.
    strongest_first = findings.strongest_first()
    return AuditedTask(
        score=scoring.score(terms, coverage, strongest_first),
        findings=strongest_first,
        cheats=cheats,
        rollouts=from_rollouts.reports,
        correct=correct,
        attack=attack,
    )


async def _listed_rollouts(log: Log, listing: Listing) -> Sequence[Rollout]:
    if listing.rollouts is None:
        return ()
    return (await log.get(RolloutsSubmitted, listing.rollouts)).event.rollouts
