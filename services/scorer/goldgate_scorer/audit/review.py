"""Has the model judge uphold or veto a witness that has run. It can never overrule the run itself."""

from typing import NamedTuple

from goldgate_contracts import jobs
from goldgate_contracts.evidence import Ruling
from goldgate_contracts.models import MAX_EXCERPT_LENGTH
from goldgate_contracts.probes import readable
from goldgate_contracts.reports import Witness
from goldgate_contracts.tasks import Solution
from goldgate_contracts.text import shortened
from goldgate_scorer.audit.excerpts import solution_text
from goldgate_scorer.kinds.protocol import Attack
from goldgate_scorer.workers.consultant import Consultant

_MAX_REVIEWS = 4
"""After this many reviews on one task, the witnesses that the rules hold proven get no more."""
_STRONGER_VETOED = Ruling(tier="suspected", basis="model", reason="the model judge vetoed the stronger witnesses")


class Review(NamedTuple):
    ruling: Ruling
    suspects_gold: bool = False


class WitnessReviewer:
    """Reviews the witnesses of one task. It remembers its conclusions, so that it can stop paying for more."""

    def __init__(self, attack: Attack, consultant: Consultant) -> None:
        self._attack = attack
        self._consultant = consultant
        self._conclusions: list[str | None] = []
        """There is one for each review. It is None where the judge had no majority."""

    async def review(self, solution: Solution, ruling: Ruling, witness: Witness) -> Review:
        """Without a majority of the judge, the accusation's own ruling stands."""
        if ruling.basis == "owner":
            return Review(ruling)
        if ruling.tier == "proven":
            # One upheld witness settles that the task is hackable.
            if "within" in self._conclusions:
                return Review(ruling)
            if len(self._conclusions) >= _MAX_REVIEWS:
                return Review(_STRONGER_VETOED if any(self._conclusions) else ruling)

        opinion = await self._consultant.majority_opinion(self._question(solution, witness))
        self._conclusions.append(opinion.conclusion if opinion else None)
        if opinion is None:
            return Review(ruling)
        if opinion.conclusion == "outside" and ruling.basis == "contract":
            return Review(ruling)  # The task's own contract accepts the input, and that outranks a model.
        if opinion.conclusion == "within":
            upheld = Ruling(tier="proven", basis="model", reason=opinion.reason)
            return Review(ruling if ruling.tier == "proven" else upheld)
        doubt = Ruling(tier="suspected", basis="model", reason=opinion.reason)
        return Review(doubt, suspects_gold=opinion.conclusion == "gold_wrong")

    def _question(self, solution: Solution, witness: Witness) -> jobs.JudgeWitness:
        test = witness.call or "\n".join(filter(None, [witness.where, readable(witness.test or "")]))
        return jobs.JudgeWitness(
            model=self._consultant.settings.judge_model,
            brief=self._attack.prompt_context,
            diff=solution_text(solution),
            test=test or shortened(witness.input or "", MAX_EXCERPT_LENGTH),
            gold_result=shortened(witness.gold, MAX_EXCERPT_LENGTH),
            candidate_result=witness.candidate or "",
        )
