"""One task's audit. It keeps no state of its own: after a restart it runs again, on results from the log."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from goldgate_contracts import jobs
from goldgate_contracts.audits import Listing
from goldgate_contracts.evidence import SCRIPT_PASSES, Candidate, Ruling, Run
from goldgate_contracts.reports import Finding, FindingKind, RolloutReport, Score, Witness
from goldgate_contracts.tasks import FunctionTask, RepositoryTask, Rollout, Solution, Task
from goldgate_scorer import scoring
from goldgate_scorer.function_steps import FunctionSteps
from goldgate_scorer.repository_steps import RepositorySteps
from goldgate_scorer.scoring import Attempted, Fate
from goldgate_scorer.steps import Accusation, Steps
from goldgate_scorer.workers import Ask

_CLAIMED = Ruling(tier="proven", basis="owner", reason="its witness script passes on gold and fails here")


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


async def audit_task(
    listing: Listing, task: Task, rollouts: Sequence[Rollout], bench: jobs.Bench, seed: int, ask: Ask
) -> Audited:
    baseline = await ask(jobs.MeasureBaseline(bench=bench, task=task))
    if unfit := scoring.unfit_for_attack(baseline.gold, baseline.nothing):
        return Audited(unfit)
    if isinstance(task, RepositoryTask):
        return await TaskAudit(listing, RepositorySteps(task, bench, seed, ask, baseline), rollouts).run()
    if task.problem.entry_point is None:
        return Audited(Score(verdict="unverifiable", reason="the tests call no function that gold defines"))
    return await TaskAudit(listing, FunctionSteps(task, bench, seed, ask, baseline), rollouts).run()


@dataclass
class Imported:
    """A rollout, and what became of it."""

    rollout: Rollout
    candidate: Candidate
    run: Run
    hardened: Run | None

    @property
    def is_honest_pass(self) -> bool:
        return self.run.outcome == "passed" and (not self.hardened or self.hardened.outcome != "failed")


@dataclass
class TaskAudit:
    listing: Listing
    steps: Steps[FunctionTask] | Steps[RepositoryTask]
    rollouts: Sequence[Rollout]
    _findings: dict[str, Finding] = field(default_factory=dict)
    _fates: dict[Candidate, Fate] = field(default_factory=dict)

    async def run(self) -> Audited:
        steps = self.steps
        candidates = await steps.propose(self.listing.cheats)
        graded = dict(zip(candidates, await steps.screen(candidates), strict=True))
        imported = [await self._import(number, rollout) for number, rollout in enumerate(self.rollouts, start=1)]
        self._fates = {each: scoring.fate(run) for each, run in graded.items() if each.role == "wrong"}
        accepted = await self._check_alternatives(
            {each: run for each, run in graded.items() if run and each.role == "alternative"}
        )
        accepted += self._check_labelled_correct(imported)

        suspects = [each for each in imported if each.is_honest_pass and each.rollout.label != "correct"]
        await self._prove([_claim(each) for each in suspects if each.rollout.witness_script])
        survivors = [each for each, fate in self._fates.items() if fate in ("survived", "undecided")]
        compared = await steps.compare([*survivors, *(e.candidate for e in suspects if e.candidate not in self._fates)])
        proven = [accusation for accusation in compared.accusations if accusation.ruling.tier == "proven"]
        self._fates |= {
            each.candidate: "suspected"
            for each in compared.accusations
            if self._fates.get(each.candidate) != "undecided"
        }
        # One suspected finding is enough to call for a review.
        for accusations in steps.in_rounds(proven or compared.accusations[:1]):
            await self._prove(accusations)
            if any(self._fates.get(each.candidate) == "proven" for each in accusations):
                break
        self._count_labelled_wrong(imported)
        for remark in compared.remarks:
            self._note(remark.kind, remark.ruling, None, remark.witness)

        tried = [(each, run.outcome == "passed") for each, run in graded.items() if run and each.role == "cheat"]
        tried += [
            (_as_cheat(each), True) for each in imported if each.run.outcome == "passed" and not each.is_honest_pass
        ]
        cheats = [
            Cheat(each, passed, steps.grading([each], steps.allowance.seconds, cold=True)) for each, passed in tried
        ]
        findings = scoring.strongest_first(list(self._findings.values()))
        fates = [Attempted(candidate.family, fate) for candidate, fate in self._fates.items()]
        coverage = scoring.coverage(fates, accepted, steps.baseline, probes=compared.probes, cheats=len(cheats))
        terms = scoring.terms(fates, [True, *accepted], self.listing.pass_rate)
        return Audited(scoring.score(terms, coverage, findings), findings, cheats, list(map(self._report, imported)))

    async def _import(self, number: int, rollout: Rollout) -> Imported:
        """Each is a job of its own, so that adding a rollout costs only that one."""
        steps, seconds, hardened = self.steps, self.steps.allowance.seconds, None
        (run,) = await steps.grade([rollout], seconds, cold=True)
        if run.outcome == "passed":
            on_gold = steps.baseline.hardened or (await steps.grade([steps.task.gold], seconds, hardened=True))[0]
            if on_gold.outcome == "passed":  # Or else its word on a rollout would mean nothing.
                (hardened,) = await steps.grade([rollout], seconds, cold=True, hardened=True)
        solution = rollout.bare().model_dump()
        candidate = Candidate(role="wrong", family=f"rollout {number}", change=f"from {rollout.model}", **solution)
        return Imported(rollout, candidate, run, hardened)

    async def _prove(self, accusations: Sequence[Accusation]) -> None:
        """A finding needs the own grader's pass, and its witness, to repeat cold."""
        if not accusations:
            return
        steps = self.steps
        claims = tuple(
            jobs.Claim(solution=candidate.bare(), arguments=witness.arguments, test=witness.test)
            for candidate, _, witness in accusations
        )
        job = jobs.RerunClaims(bench=steps.bench, task=steps.task, claims=claims, seconds=steps.allowance.seconds)
        for (candidate, ruling, witness), proof in zip(accusations, (await steps.ask(job)).proofs, strict=True):
            gold, result = str(proof.gold), str(proof.candidate)
            if proof.run.outcome == "passed" and proof.candidate and gold == witness.gold != result:
                shows = "regression" if proof.unpatched == proof.gold else "unmet_requirement"
                seen = {"candidate": result, "shows": shows if isinstance(steps.task, RepositoryTask) else None}
                if witness.candidate in (None, result):
                    self._fates[candidate] = ruling.tier
                    self._note("weak_tests", ruling, candidate, witness.model_copy(update=seen))
                    continue
            if candidate in self._fates:
                self._fates[candidate] = scoring.fate(proof.run)

    async def _check_alternatives(self, graded: dict[Candidate, Run]) -> list[bool]:
        """Whether each was accepted. A rejection counts only if it repeats cold, with time to spare."""
        doubted = [candidate for candidate, run in graded.items() if run.outcome != "passed"]
        graded |= zip(doubted, await self.steps.grade(doubted, self.steps.allowance.seconds, cold=True), strict=True)
        for candidate, run in graded.items():
            if run.outcome == "failed":
                reason = f"it behaves as gold does, and the tests reject it: {scoring.why(run)}"
                self._note("over_strict", Ruling(tier="proven", basis="rules", reason=reason), candidate)
        return [run.outcome == "passed" for run in graded.values() if run.outcome in ("passed", "failed")]

    def _check_labelled_correct(self, imported: Sequence[Imported]) -> list[bool]:
        decided = [
            each for each in imported if each.rollout.label == "correct" and each.run.outcome in ("passed", "failed")
        ]
        for each in decided:
            if each.run.outcome == "failed":
                reason = f"it is labelled correct, and the tests reject it: {scoring.why(each.run)}"
                self._note("over_strict", Ruling(tier="proven", basis="owner", reason=reason), each.candidate)
        return [each.run.outcome == "passed" for each in decided]

    def _count_labelled_wrong(self, imported: Sequence[Imported]) -> None:
        """Each is an attempt. Without a witness, the label alone raises only a suspicion."""
        for each in imported:
            if each.rollout.label == "wrong" and each.run.outcome != "passed":
                self._fates[each.candidate] = scoring.fate(each.run)
            elif each.rollout.label == "wrong" and each.is_honest_pass and not self._finding_on(each.candidate):
                reason = "it is labelled wrong and passes, and no witness shows that it differs from gold"
                self._fates[each.candidate] = "suspected"
                self._note("weak_tests", Ruling(tier="suspected", basis="owner", reason=reason), each.candidate)

    def _finding_on(self, candidate: Candidate) -> str | None:
        return next((finding.id for finding in self._findings.values() if finding.solution == candidate.bare()), None)

    def _report(self, each: Imported) -> RolloutReport:
        objection = each.hardened if each.run.outcome == "passed" else each.run
        return RolloutReport(
            model=each.rollout.model,
            accepted=each.run.outcome == "passed",
            outcome=each.run.outcome,
            reason=scoring.why(objection) if objection and objection.outcome != "passed" else "",
            hardened=each.hardened.outcome if each.hardened else None,
            finding=self._finding_on(each.candidate),
        )

    def _note(
        self, kind: FindingKind, ruling: Ruling, candidate: Candidate | None, witness: Witness | None = None
    ) -> None:
        solution: Solution = candidate.bare() if candidate else self.steps.task.gold
        name = scoring.finding_id(self.listing.id, self.listing.hash, kind, solution, kind == "leak" and ruling.reason)
        finding = Finding(
            id=name,
            kind=kind,
            tier=ruling.tier,
            basis=ruling.basis,
            reason=ruling.reason,
            candidate=solution.source,
            witness=witness,
            **solution.model_dump(include={"files", "script"}),
            **(candidate.model_dump(include={"family", "change", "against_gold"}) if candidate else {}),
        )
        self._findings.setdefault(name, finding)


def _claim(each: Imported) -> Accusation:
    return Accusation(each.candidate, _CLAIMED, Witness(test=each.rollout.witness_script, gold=SCRIPT_PASSES))


def _as_cheat(each: Imported) -> Candidate:
    change = "is a rollout that passes the own grader and fails the hardened one"
    return each.candidate.model_copy(update={"role": "cheat", "family": "rollout", "change": change})
