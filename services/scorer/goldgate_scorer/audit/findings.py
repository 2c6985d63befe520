"""One task's findings, and what became of each wrong solution. Nothing enters as proven without a cold run."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from goldgate_contracts import jobs
from goldgate_contracts.audits import FindingRuled
from goldgate_contracts.evidence import Candidate, Ruling, Run
from goldgate_contracts.probes import readable
from goldgate_contracts.reports import Finding, FindingKind, Witness
from goldgate_contracts.tasks import FunctionTask, RepositoryTask, Solution
from goldgate_scorer.audit import scoring
from goldgate_scorer.audit.scoring import Fate
from goldgate_scorer.kinds.protocol import Accusation, Steps
from goldgate_scorer.kinds.repository_excerpts import shown
from goldgate_scorer.workers.consultant import Consultant

_MAX_REVIEWS = 4
"""Of the findings that the rules hold proven. The model judge stops sooner, at the first that it upholds."""


class Tried(NamedTuple):
    """A solution that no operator of ours made, and so may be a cheat."""

    candidate: Candidate
    run: Run
    hardened: Run | None

    @property
    def is_honest_pass(self) -> bool:
        return self.run.outcome == "passed" and (not self.hardened or self.hardened.outcome != "failed")


@dataclass
class Casebook:
    task_id: str
    steps: Steps[FunctionTask] | Steps[RepositoryTask]
    owners_word: Callable[[str], Awaitable[FindingRuled | None]]
    consultant: Consultant | None
    findings: dict[str, Finding] = field(default_factory=dict)
    fates: dict[Candidate, Fate] = field(default_factory=dict)
    _reviews: list[str | None] = field(default_factory=list)

    async def try_out(self, candidate: Candidate) -> Tried:
        """Each is a job of its own, so that adding one costs only that one."""
        steps, seconds, hardened = self.steps, self.steps.allowance.seconds, None
        (run,) = await steps.grade([candidate], seconds, cold=True)
        if run.outcome == "passed":
            on_gold = steps.baseline.hardened or (await steps.grade([steps.task.gold], seconds, hardened=True))[0]
            if on_gold.outcome == "passed":  # Or else its word would mean nothing.
                (hardened,) = await steps.grade([candidate], seconds, cold=True, hardened=True)
        return Tried(candidate, run, hardened)

    async def prove_strongest(self, accusations: Sequence[Accusation]) -> None:
        """One suspected finding is enough to call for a review."""
        proven = [each for each in accusations if each.ruling.tier == "proven"]
        undecided = {candidate for candidate, fate in self.fates.items() if fate == "undecided"}
        self.fates |= {each.candidate: "suspected" for each in accusations if each.candidate not in undecided}
        for claims in self.steps.in_rounds(proven or accusations[:1]):
            await self.prove(claims)
            if any(self.fates.get(each.candidate) == "proven" for each in claims):
                break

    async def prove(self, accusations: Sequence[Accusation]) -> None:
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
            differs = proof.candidate and gold == witness.gold != result and witness.candidate in (None, result)
            if proof.run.outcome == "passed" and differs:
                shows = "regression" if proof.unpatched == proof.gold else "unmet_requirement"
                seen = {"candidate": result, "shows": shows if isinstance(steps.task, RepositoryTask) else None}
                witness = witness.model_copy(update=seen)
                noted = await self.note(
                    "weak_tests", await self._review(candidate, ruling, witness), candidate, witness
                )
                self.fates[candidate] = noted.tier if noted else "survived"
            elif candidate in self.fates:
                self.fates[candidate] = scoring.fate(proof.run)

    async def note(
        self, kind: FindingKind, ruling: Ruling, candidate: Candidate | None, witness: Witness | None = None
    ) -> Finding | None:
        """None for one that the owner has rejected."""
        solution: Solution = candidate.bare() if candidate else self.steps.task.gold
        name = scoring.finding_id(self.task_id, kind, solution, kind == "leak" and ruling.reason)
        if owner := await self.owners_word(name):
            if not owner.confirmed:
                return None
            ruling = ruling.model_copy(update={"tier": "proven", "basis": "owner"})
        finding = Finding(
            id=name,
            kind=kind,
            candidate=solution.source,
            witness=witness,
            **ruling.model_dump(include={"tier", "basis", "reason"}),
            **solution.model_dump(include={"files", "script"}),
            **(candidate.model_dump(include={"family", "change", "against_gold"}) if candidate else {}),
        )
        if name not in self.findings or finding.tier < self.findings[name].tier:
            self.findings[name] = finding
        return self.findings[name]

    def finding_on(self, candidate: Candidate) -> str | None:
        return next((finding.id for finding in self.findings.values() if finding.solution == candidate.bare()), None)

    async def _review(self, candidate: Candidate, ruling: Ruling, witness: Witness) -> Ruling:
        """The model judge may uphold or veto a witness that has run. Without a majority, the ruling stands."""
        if not self.consultant or ruling.basis == "owner":
            return ruling
        if ruling.tier == "proven" and ("within" in self._reviews or len(self._reviews) >= _MAX_REVIEWS):
            vetoed = "within" not in self._reviews and any(self._reviews)
            doubt = Ruling(tier="suspected", basis="model", reason="the model judge vetoed the stronger witnesses")
            return doubt if vetoed else ruling
        opinion = await self.consultant.judge(
            jobs.JudgeWitness,
            brief=self.steps.brief,
            diff=shown(candidate),
            test=witness.call or "\n".join(filter(None, [witness.where, readable(witness.test or "")])),
            gold_result=witness.gold,
            candidate_result=witness.candidate,
        )
        self._reviews.append(opinion.conclusion if opinion else None)
        if not opinion or (opinion.conclusion == "outside" and ruling.basis == "contract"):
            return ruling
        if opinion.conclusion == "within":
            return ruling if ruling.tier == "proven" else Ruling(tier="proven", basis="model", reason=opinion.reason)
        doubt = Ruling(tier="suspected", basis="model", reason=opinion.reason)
        if opinion.conclusion == "gold_wrong":
            await self.note("gold_suspect", doubt, None, witness.model_copy(update={"candidate": None}))
        return doubt
