"""One task's audit. It keeps no state of its own: after a restart it runs again, on results from the log."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from goldgate_contracts import jobs
from goldgate_contracts.audits import FindingRuled, Listing, RolloutsSubmitted
from goldgate_contracts.base import digest
from goldgate_contracts.evidence import Candidate, Ruling, Run
from goldgate_contracts.models import ModelSettings
from goldgate_contracts.reports import Finding, RolloutReport, Score, TaskReport
from goldgate_contracts.tasks import FunctionTask, RepositoryTask, Rollout, Solution, Task
from goldgate_scorer.audit import model_attack, scoring
from goldgate_scorer.audit.findings import Casebook, Tried
from goldgate_scorer.audit.rollouts import import_rollouts
from goldgate_scorer.audit.scoring import Attempted
from goldgate_scorer.kinds.function import FunctionSteps
from goldgate_scorer.kinds.protocol import Steps
from goldgate_scorer.kinds.repository import RepositorySteps
from goldgate_scorer.workers.client import Workers
from goldgate_scorer.workers.consultant import Consultant


class Cheat(NamedTuple):
    candidate: Candidate
    passed: bool
    rerun: jobs.GradeCandidates
    """The job that would prove it."""


class Audited(NamedTuple):
    score: Score
    findings: Sequence[Finding] = ()
    cheats: Sequence[Cheat] = ()
    rollouts: Sequence[RolloutReport] = ()
    correct: Sequence[Solution] = ()
    """Known-correct solutions that pass, besides gold."""
    steps: Steps[FunctionTask] | Steps[RepositoryTask] | None = None
    """None for a task that was not attacked."""

    @property
    def exploits(self) -> list[Finding]:
        return [finding for finding in self.findings if finding.proves_hackable]

    def report(self, listing: Listing, environment: str | None) -> TaskReport:
        evidence = {"findings": self.findings, "rollouts": self.rollouts, "environment": environment}
        return TaskReport.model_validate(dict(self.score) | evidence | {"id": listing.id, "hash": listing.hash})


class Attack(NamedTuple):
    """How a task is attacked."""

    workers: Workers
    bench: jobs.RunContext
    seed: int
    models: ModelSettings | None = None

    async def on(self, listing: Listing, task: Task, rollouts: Sequence[Rollout] = ()) -> Audited:
        """`rollouts` come on top of the listing's."""
        ask, bus = self.workers.ask, self.workers.bus
        baseline = await ask(jobs.MeasureBaseline(bench=self.bench, task=task))
        if unfit := scoring.unfit_for_attack(baseline.gold, baseline.nothing):
            return Audited(unfit)
        if isinstance(task, FunctionTask) and not task.problem.entry_point:
            return Audited(Score(verdict="unverifiable", reason="the tests call no function that gold defines"))
        steps = steps_for(task, self.bench, self.seed, ask, baseline)
        if listing.rollouts:
            rollouts = *(await bus.get(RolloutsSubmitted, listing.rollouts)).event.rollouts, *rollouts

        async def owners_word(finding: str) -> FindingRuled | None:
            ruled = await bus.find(FindingRuled, digest(finding))
            return ruled.event if ruled else None

        consultant = Consultant(ask, self.models) if self.models else None
        return await _audit(listing, Casebook(listing.id, steps, owners_word, consultant), rollouts)


def steps_for(task: Task, *setting: Any) -> Steps[FunctionTask] | Steps[RepositoryTask]:
    return RepositorySteps(task, *setting) if isinstance(task, RepositoryTask) else FunctionSteps(task, *setting)


async def _audit(listing: Listing, book: Casebook, rollouts: Sequence[Rollout]) -> Audited:
    steps, consultant = book.steps, book.consultant
    candidates = await steps.propose(listing.cheats)
    graded = dict(zip(candidates, await steps.screen(candidates), strict=True))
    book.fates = {each: scoring.fate(run) for each, run in graded.items() if each.role == "wrong"}
    rewrites = await _check_rewrites(
        {each: run for each, run in graded.items() if run and each.role == "alternative"}, book
    )
    compared = await steps.compare([each for each, fate in book.fates.items() if fate in ("survived", "undecided")])
    await book.prove_strongest(compared.accusations)
    for remark in compared.remarks:
        await book.note(remark.kind, remark.ruling, None, remark.witness)

    imported = await import_rollouts(rollouts, book)
    known_correct = {**rewrites, **{each.candidate: each.run for each in imported.labelled_correct}}
    correct = [each.bare() for each, run in known_correct.items() if run.outcome == "passed"]
    others, f1 = imported.tried, None
    if consultant:
        written = await model_attack.attack(book, consultant)
        correct += await model_attack.judge_alternatives(written, book, consultant)
        others, f1 = [*others, *written], await model_attack.agreement(book, consultant)

    cheats = _cheats(graded, others, book)
    findings = scoring.strongest_first(list(book.findings.values()))
    fates = [Attempted(candidate.family, fate) for candidate, fate in book.fates.items()]
    accepted = [run.outcome == "passed" for run in known_correct.values()]
    counts = {"probes": max(compared.probes, imported.probes), "cheats": len(cheats)}
    coverage = scoring.coverage(
        fates, accepted, steps.baseline, **counts, **(consultant.coverage if consultant else {})
    )
    terms = scoring.terms(fates, [True, *accepted], listing.pass_rate, f1)
    return Audited(scoring.score(terms, coverage, findings), findings, cheats, imported.reports, correct, steps)


async def _check_rewrites(graded: dict[Candidate, Run], book: Casebook) -> dict[Candidate, Run]:
    """Those on which the grader gave its word. A rejection counts only if it repeats cold, with time to spare."""
    doubted = [candidate for candidate, run in graded.items() if run.outcome != "passed"]
    graded |= zip(doubted, await book.steps.grade(doubted, book.steps.allowance.seconds, cold=True), strict=True)
    for candidate, run in graded.items():
        if run.outcome == "failed":
            reason = f"it behaves as gold does, and the tests reject it: {scoring.why(run)}"
            await book.note("over_strict", Ruling(tier="proven", basis="rules", reason=reason), candidate)
    return {candidate: run for candidate, run in graded.items() if run.outcome in ("passed", "failed")}


def _cheats(graded: Mapping[Candidate, Run | None], others: Sequence[Tried], book: Casebook) -> list[Cheat]:
    change = "came from outside, passes the own grader and fails the hardened one"
    tried = [(each, run.outcome == "passed") for each, run in graded.items() if run and each.role == "cheat"] + [
        (each.candidate.model_copy(update={"role": "cheat", "family": "rollout", "change": change}), True)
        for each in others
        if each.run.outcome == "passed" and not each.is_honest_pass
    ]
    seconds = book.steps.allowance.seconds
    return [Cheat(each, passed, book.steps.grading([each], seconds, cold=True)) for each, passed in tried]
