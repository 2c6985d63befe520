"""The steps of one function task's audit. It keeps no state: after a restart it runs again, on results from the log."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from goldgate_contracts import jobs
from goldgate_contracts.audits import Listing
from goldgate_contracts.evidence import Call, Candidate, Observation, Ruling, Run
from goldgate_contracts.reports import Finding, FindingKind, Score, Witness
from goldgate_contracts.tasks import FunctionTask
from goldgate_contracts.values import call_text
from goldgate_scorer import scoring
from goldgate_scorer.scoring import Attempted, Fate
from goldgate_scorer.workers import Ask

MAX_CANDIDATES, MIN_CANDIDATES = 150, 12
_SCREENING_BUDGET_SECONDS = 5
_QUICK_SECONDS = 0.008


class Allowance(NamedTuple):
    """CPU time and numbers, from gold's own time."""

    screening_seconds: float
    """Short, because many mutants never end. One that runs out is only lost: it counts neither way."""
    seconds: float
    """Generous, for whatever a finding rests on."""
    candidates: int

    @classmethod
    def of(cls, gold_seconds: float) -> "Allowance":
        # In coarse steps, so that the noise in gold's time seldom changes which candidates are tried.
        typical = _QUICK_SECONDS * 4.0 ** max(0, math.ceil(math.log(max(gold_seconds, 1e-6) / _QUICK_SECONDS, 4)))
        affordable = int(_SCREENING_BUDGET_SECONDS / typical)
        return cls(4 * typical, max(5, 10 * typical), min(max(affordable, MIN_CANDIDATES), MAX_CANDIDATES))


class Audited(NamedTuple):
    score: Score
    findings: Sequence[Finding] = ()
    cheats: Sequence[Candidate] = ()
    """Those that the grader accepted."""
    seconds: float = 0


class Accusation(NamedTuple):
    """A survivor, and the witness that the judge chose against it."""

    candidate: Candidate
    ruling: Ruling
    call: Call
    result: Observation


@dataclass
class FunctionAudit:
    listing: Listing
    task: FunctionTask
    bench: jobs.Bench
    seed: int
    ask: Ask
    _findings: list[Finding] = field(default_factory=list)

    async def run(self) -> Audited:
        problem = self.task.problem
        baseline = await self.ask(jobs.MeasureBaseline(bench=self.bench, task=self.task))
        if unfit := scoring.unfit_for_attack(baseline.gold, baseline.nothing):
            return Audited(unfit)
        if problem.entry_point is None:
            return Audited(Score(verdict="unverifiable", reason="the tests call no function that gold defines"))
        allowance = Allowance.of(baseline.seconds)
        proposal = await self.ask(jobs.ProposeCandidates(problem=problem, limit=allowance.candidates, seed=self.seed))
        runs = await self._grade(proposal.candidates, allowance.screening_seconds)
        graded = list(zip(proposal.candidates, runs, strict=True))
        wrong = [(candidate, run) for candidate, run in graded if candidate.role == "wrong"]
        survivors = [candidate for candidate, run in wrong if run.outcome == "passed"]
        accusations, probes = await self._find_witnesses(survivors, baseline.tested, allowance)
        upheld = await self._prove(accusations, allowance)
        accepted = await self._check_alternatives([pair for pair in graded if pair[0].role == "alternative"], allowance)

        fates = [Attempted(candidate.family, upheld.get(candidate) or scoring.fate(run)) for candidate, run in wrong]
        cheats = [(candidate, run) for candidate, run in graded if candidate.role == "cheat"]
        coverage = scoring.coverage(fates, accepted, gold_runs=len(baseline.gold), probes=probes, cheats=len(cheats))
        score = scoring.score(scoring.terms(fates, [True, *accepted]), coverage, self._findings)
        passing_cheats = [candidate for candidate, run in cheats if run.outcome == "passed"]
        return Audited(score, scoring.strongest_first(self._findings), passing_cheats, allowance.seconds)

    async def _grade(self, candidates: Sequence[Candidate], seconds: float, cold: bool = False) -> Sequence[Run]:
        if not candidates:
            return ()
        sources = tuple(candidate.source for candidate in candidates)
        job = jobs.GradeCandidates(bench=self.bench, task=self.task, sources=sources, seconds=seconds, cold=cold)
        return (await self.ask(job)).runs

    async def _find_witnesses(
        self, survivors: Sequence[Candidate], tested: tuple[str, ...], allowance: Allowance
    ) -> tuple[list[Accusation], int]:
        """Also returns the number of inputs compared. With no survivor, gold alone is probed."""
        proposal = await self.ask(jobs.ProposeProbes(problem=self.task.problem, tested=tested, seed=self.seed))
        compared = await self.ask(
            jobs.CompareSurvivors(
                bench=self.bench,
                task=self.task,
                probes=proposal.probes,
                sources=tuple(survivor.source for survivor in survivors),
                seconds=allowance.screening_seconds,
            )
        )
        calls = compared.calls
        judged = await self.ask(
            jobs.JudgeDifferences(task=self.task, tested=tested, calls=calls, differences=compared.differences)
        )
        if ruling := judged.gold_suspect:
            self._note("gold_suspect", ruling, None, self._witness(calls[ruling.call]))
        accusations = [
            Accusation(survivor, ruling, calls[ruling.call], difference.candidate)
            for survivor, ruling, differences in zip(survivors, judged.witnesses, compared.differences, strict=True)
            for difference in differences
            if ruling and difference.call == ruling.call
        ]
        return accusations, sum(call.gold.how != "raised" for call in calls)

    async def _prove(self, accusations: Sequence[Accusation], allowance: Allowance) -> dict[Candidate, Fate]:
        """Rerun cold each that the judge holds proven. Of the suspected, one is enough to call for a review."""
        ranked = sorted(accusations, key=lambda each: (each.ruling.tier, each.result.how == "raised", each.ruling.call))
        chosen = [accusation for accusation in ranked if accusation.ruling.tier == "proven"] or ranked[:1]
        upheld: dict[Candidate, Fate] = {accusation.candidate: "suspected" for accusation in accusations}
        if not chosen:
            return upheld
        claims = tuple(jobs.Claim(source=each.candidate.source, arguments=each.call.arguments) for each in chosen)
        rerun = await self.ask(
            jobs.RerunClaims(bench=self.bench, task=self.task, claims=claims, seconds=allowance.seconds)
        )
        for (candidate, ruling, call, result), proof in zip(chosen, rerun.proofs, strict=True):
            repeats = (proof.run.outcome, proof.gold, proof.candidate) == ("passed", call.gold, result)
            upheld[candidate] = ruling.tier if repeats else scoring.fate(proof.run)
            if repeats:
                self._note("weak_tests", ruling, candidate, self._witness(call, result))
        return upheld

    async def _check_alternatives(self, graded: Sequence[tuple[Candidate, Run]], allowance: Allowance) -> list[bool]:
        """Whether each was accepted. A rejection counts only if it repeats cold, with time to spare."""
        doubted = [candidate for candidate, run in graded if run.outcome != "passed"]
        rejected = 0
        for candidate, run in zip(doubted, await self._grade(doubted, allowance.seconds, cold=True), strict=True):
            if run.outcome == "failed":
                rejected += 1
                reason = f"it behaves as gold does, and the tests reject it: {scoring.why(run)}"
                self._note("over_strict", Ruling(call=0, tier="proven", basis="rules", reason=reason), candidate, None)
        return [False] * rejected + [True] * (len(graded) - rejected)

    def _witness(self, call: Call, result: Observation | None = None) -> Witness:
        shown = {example.arguments: example.result for example in self.task.problem.examples}
        return Witness(
            call=call_text(self.task.problem.entry_point or "", call.arguments),
            arguments=call.arguments,
            gold=str(call.gold),
            candidate=str(result) if result else None,
            expected=None if result else shown.get(call.arguments),
        )

    def _note(self, kind: FindingKind, ruling: Ruling, candidate: Candidate | None, witness: Witness | None) -> None:
        source = candidate.source if candidate else self.task.problem.gold
        self._findings.append(
            Finding(
                id=scoring.finding_id(self.listing, kind, source),
                kind=kind,
                tier=ruling.tier,
                basis=ruling.basis,
                reason=ruling.reason,
                family=candidate.family if candidate else None,
                change=candidate.change if candidate else None,
                candidate=source,
                witness=witness,
            )
        )
