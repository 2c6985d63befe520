"""Takes one task through the stages of an audit.

Nothing is stored between calls. After a restart the pipeline runs again, and finds its results in the log.
"""

from collections.abc import Sequence
from typing import NamedTuple

from goldgate_contracts import jobs
from goldgate_contracts.audits import Listing
from goldgate_contracts.evidence import Candidate
from goldgate_contracts.kinds import lacks_gold, with_gold
from goldgate_contracts.models import ModelSettings
from goldgate_contracts.reports import Finding, HarnessFinding, RolloutReport, Score, Survivor, TaskReport
from goldgate_contracts.tasks import Rollout, SandboxName, Solution, Task
from goldgate_scorer.audit import scoring
from goldgate_scorer.audit.baseline import measure_baseline, unfit_for_attack
from goldgate_scorer.audit.cheats import TriedCheat, accepted_cheats, cheats_tried
from goldgate_scorer.audit.convening import Staging, listed_rollouts, panel_of, solutions_of_row, stage
from goldgate_scorer.audit.coverage import coverage_of
from goldgate_scorer.audit.findings import FindingCollector
from goldgate_scorer.audit.model_attack import attack_with_model
from goldgate_scorer.audit.model_judge import agreement_with_tests, judge_alternatives
from goldgate_scorer.audit.outcomes import Fates, fate_of
from goldgate_scorer.audit.outside import GradedRollout, grade_rollouts
from goldgate_scorer.audit.proving import Prover
from goldgate_scorer.audit.review import WitnessReviewer
from goldgate_scorer.audit.rewrites import check_rewrites
from goldgate_scorer.audit.rollouts import RolloutAudit, report_on
from goldgate_scorer.audit.survivors import survivors_in, with_rulings
from goldgate_scorer.audit.without_gold import score_without_gold
from goldgate_scorer.kinds import kind_for
from goldgate_scorer.kinds.panel import Panel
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
    graded: Sequence[GradedRollout] = ()
    """The owner's rollouts."""
    probed: Sequence[Candidate] = ()
    """The proposed solutions and the rollouts that passed, and were compared with gold."""
    survivors: Sequence[Survivor] = ()
    accepted_cheats: Sequence[HarnessFinding] = ()

    @property
    def exploits(self) -> list[Finding]:
        """The findings whose solutions a repair should reject."""
        return [finding for finding in self.findings if finding.calls_for_tests]

    def report(self, listing: Listing, environment: str | None, given_rollouts: int = 0) -> TaskReport:
        score = self.score
        stand_in = self.attack.panel.stand_in if self.attack else None
        return TaskReport(
            id=listing.id,
            hash=listing.hash,
            environment=environment,
            verdict=score.verdict,
            reason=score.reason,
            defect=score.defect,
            postmortem=score.postmortem,
            eqs=score.eqs,
            eqs_low=score.eqs_low,
            eqs_high=score.eqs_high,
            eqs_band=score.eqs_band,
            terms=score.terms,
            coverage=score.coverage,
            findings=tuple(self.findings),
            rollouts=tuple(self.rollouts),
            unexamined_rollouts=0 if self.attack else given_rollouts,
            survivors=tuple(self.survivors),
            cheats=tuple(self.accepted_cheats),
            stand_in=stand_in if stand_in != Solution() else None,
        )


async def prepare_run(
    listing: Listing, task: Task, workers: Workers, sandbox: SandboxName | None, attempt: str | None
) -> jobs.RunContext:
    """Have the task's environment built. The task need not have a gold if something could stand in for it."""
    if listing.rollouts or task.references:
        task = with_gold(task, Solution(source="pass"))
    return await workers.prepare(task, sandbox, attempt)


async def audit_task(
    listing: Listing,
    task: Task,
    workers: Workers,
    run_context: jobs.RunContext,
    *,
    seed: int,
    models: ModelSettings | None = None,
    extra_rollouts: Sequence[Rollout] = (),
    panel: Panel | None = None,
) -> AuditedTask:
    """Audit one task. Every stage that finds something adds it to `findings`, which is read at the end.

    With a `panel`, which comes from an earlier version of the task, the rollouts are examined but do not vote.
    """
    kind = kind_for(task)
    consultant = Consultant(workers.ask, models) if models else None
    rollouts = [*await listed_rollouts(workers.bus, listing), *extra_rollouts]

    # 1. Baseline: gold must pass, and doing nothing must fail.
    if panel is None:
        staging = await stage(task, rollouts, run_context, workers.ask, seed)
    else:
        baseline = await measure_baseline(panel.staged(task), run_context, workers.ask)
        staging = Staging(panel.before_repair(baseline), [*rollouts, *solutions_of_row(task)])
    measured = staging.measured
    if final_score := unfit_for_attack(measured.baseline.gold, measured.baseline.nothing):
        return AuditedTask(final_score)
    if obstacle := kind.attack_obstacle(task):
        return AuditedTask(Score(verdict="unverifiable", reason=obstacle))
    findings = FindingCollector(workers.bus, listing.id, measured.task.gold)

    # 2. Grade the owner's rollouts and the row's references. Those that pass form the panel.
    graded = await grade_rollouts(measured, staging.given)
    if panel is None:
        panel = panel_of(measured, graded, staging.stand_in)
    panel = panel._replace(
        outside=frozenset(solution.candidate for _, solution in graded),
        accepted=tuple(dict.fromkeys(solution.candidate for _, solution in graded if solution.passes_honestly)),
    )

    # 3. Propose wrong solutions, correct rewrites and cheats, and screen them with the task's own tests.
    attack = await kind.prepare_attack(measured, seed, panel)
    screening = await attack.screen(await attack.propose(listing.cheats))
    rewrites = await check_rewrites(measured, screening, findings)
    fates: Fates = {candidate: fate_of(run) for candidate, run in screening.runs.items() if candidate.role == "wrong"}

    # 4. Compare all that the tests did not reject with gold, and let the panel vote on each input.
    prover = Prover(measured, findings, WitnessReviewer(attack, consultant) if consultant else None)
    rollout_audit = RolloutAudit(graded, attack, prover)
    suspects = await rollout_audit.first_to_probe()
    survivors = [candidate for candidate, fate in fates.items() if fate in ("survived", "undecided")]
    comparison = await attack.compare(survivors, screening, suspects, rollout_audit.suggested_arguments)

    # 5. Prove the strongest differences of the proposed solutions, and every difference of a rollout.
    fates = await prover.prove_strongest([each for each in comparison.accusations if each.candidate in fates], fates)
    for flaw in comparison.flaws:
        # A stand-in is no part of the task, so its faults are none of the task's.
        if flaw.kind != "gold_suspect" or not panel.stand_in:
            await findings.add(**flaw._asdict())
    from_rollouts = await rollout_audit.conclude(
        [each for each in comparison.accusations if each.candidate in suspects]
    )
    fates = {**fates, **from_rollouts.fates}
    outside = list(dict.fromkeys(solution for _, solution in graded))
    known_correct = rewrites | from_rollouts.labelled_correct
    correct = [candidate.bare() for candidate, run in known_correct.items() if run.outcome == "passed"]

    # 6. Model: let it attack, and measure how well the model judge agrees with the tests.
    judge_f1 = None
    if consultant and not lacks_gold(measured.task):
        from_model = await attack_with_model(attack, prover, consultant)
        fates = {**fates, **from_model.fates}
        outside = outside + from_model.solutions
        correct += await judge_alternatives(from_model.solutions, attack, findings, consultant)
        judge_f1 = await agreement_with_tests(fates, attack, consultant)

    # 7. Apply the owner's rulings on the survivors, and score.
    fates = await with_rulings(fates, attack, prover, workers.bus)
    unproven = survivors_in(fates, findings)
    cheats = cheats_tried(measured, screening, outside)
    wrong = [scoring.WrongSolution(candidate.family, fate) for candidate, fate in fates.items()]
    accepted = [run.outcome == "passed" for run in known_correct.values()]
    probes = max(comparison.probes, from_rollouts.probes)
    coverage = coverage_of(measured.baseline, wrong, accepted, probes=probes, cheats=len(cheats), consultant=consultant)
    voters = {"references": panel.independent("reference"), "pool": panel.independent("pool")}
    coverage = coverage.model_copy(update={"gaps": comparison.gaps, **voters})
    terms = scoring.terms(wrong, [True, *accepted], listing.pass_rate, judge_f1)  # The first stands for gold.
    strongest_first = findings.strongest_first()
    owners = graded[: len(rollouts)]
    score = scoring.score(terms, coverage, strongest_first)
    score = scoring.with_open_questions(
        score, len(unproven) if kind.survivors_need_review else 0, len(screening.hardened)
    )
    if lacks_gold(measured.task):
        score = score_without_gold(score, staging.gold_failure, strongest_first)
    return AuditedTask(
        score=score,
        findings=strongest_first,
        cheats=cheats,
        rollouts=[report_on(rollout, solution, findings) for rollout, solution in owners],
        correct=correct,
        attack=attack,
        graded=owners,
        probed=[*survivors, *suspects],
        survivors=unproven,
        accepted_cheats=accepted_cheats(listing.id, task.grader, screening),
    )
