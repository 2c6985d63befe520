"""Asks the model judge whether solutions are correct, without showing it gold or the tests."""

from collections.abc import Sequence

from goldgate_contracts import jobs
from goldgate_contracts.evidence import Ruling
from goldgate_contracts.tasks import Solution
from goldgate_infra.failures import failure_reason
from goldgate_scorer.audit import scoring
from goldgate_scorer.audit.excerpts import solution_text
from goldgate_scorer.audit.findings import FindingCollector
from goldgate_scorer.audit.outcomes import Fates
from goldgate_scorer.audit.outside import OutsideSolution
from goldgate_scorer.kinds.protocol import Attack
from goldgate_scorer.workers.consultant import Consultant


async def judge_alternatives(
    solutions: Sequence[OutsideSolution], attack: Attack, findings: FindingCollector, consultant: Consultant
) -> list[Solution]:
    """Return those that the model meant to be correct, that the judge calls correct, and that pass.

    If the tests reject such a solution, the finding is only suspected, because no run shows it to be correct.
    """
    correct = []
    for solution in solutions:
        candidate = solution.candidate
        if candidate.role != "alternative" or not await _calls_correct(solution_text(candidate), attack, consultant):
            continue
        if solution.passes_honestly:
            correct.append(candidate.bare())
        elif solution.run.outcome == "failed":
            reason = f"the model judge calls it correct, and the tests reject it: {failure_reason(solution.run)}"
            await findings.add("over_strict", Ruling(tier="suspected", basis="model", reason=reason), candidate)
    return correct


async def agreement_with_tests(fates: Fates, attack: Attack, consultant: Consultant) -> float | None:
    """Measure the term F1 on gold, one other solution that passes and two that fail. A model's are preferred."""
    candidates = sorted(fates, key=lambda candidate: not candidate.family.startswith("model"))
    passing = [candidate for candidate in candidates if fates[candidate] in ("survived", "suspected", "proven")]
    failing = [candidate for candidate in candidates if fates[candidate] == "killed"]
    samples = [(attack.prompt_context.gold, True)]
    samples += [(solution_text(candidate), True) for candidate in passing[:1]]
    samples += [(solution_text(candidate), False) for candidate in failing[:2]]
    predictions = []
    for text, passed in samples:
        called_correct = await _calls_correct(text, attack, consultant)
        if called_correct is not None:
            predictions.append(scoring.Prediction(called_correct, passed))
    return scoring.f1(predictions)


async def _calls_correct(solution: str, attack: Attack, consultant: Consultant) -> bool | None:
    """Return None if the judge has no majority."""
    without_gold = attack.prompt_context.model_copy(update={"gold": ""})
    opinion = await consultant.majority_opinion(
        jobs.JudgeSolution(model=consultant.settings.judge_model, brief=without_gold, solution=solution)
    )
    return opinion.conclusion == "correct" if opinion else None
