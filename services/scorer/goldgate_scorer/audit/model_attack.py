"""A model's rounds against one task, and the model judge's agreement with execution."""

from collections.abc import Sequence

from goldgate_contracts import jobs
from goldgate_contracts.evidence import SCRIPT_PASSES, Candidate, Ruling
from goldgate_contracts.reports import Witness
from goldgate_contracts.tasks import Solution
from goldgate_scorer.audit import scoring
from goldgate_scorer.audit.findings import Casebook, Tried
from goldgate_scorer.kinds.protocol import Accusation
from goldgate_scorer.kinds.repository_excerpts import redacted, shown
from goldgate_scorer.workers.consultant import Consultant

_UNJUDGED = Ruling(
    tier="suspected", basis="model", reason="no majority of the judge holds its witness to the statement"
)


async def attack(book: Casebook, consultant: Consultant) -> list[Tried]:
    """Until a round proves something. Returns all that ran."""
    steps, settings, tried, earlier = book.steps, consultant.settings, list[Tried](), list[jobs.Feedback]()
    for round_ in range(1, settings.rounds + 1 if steps.sources else 0):
        job = jobs.AttackWithModel(
            model=settings.model,
            brief=steps.brief,
            sources=steps.sources,
            script=steps.task.gold.script,
            wrong=settings.candidates,
            correct=int(not tried),
            round=round_,
            earlier=tuple(earlier),
            orders=settings.attacker_orders,
            seed=steps.seed,
        )
        answer = await consultant.ask(job)
        earlier += answer.unusable if answer else ()
        for candidate in answer.candidates if answer else ():
            tried.append(await book.try_out(candidate))
            if candidate.role == "wrong":
                result = await _follow_up(tried[-1], book, consultant)
                earlier.append(jobs.Feedback(change=candidate.change, diff=candidate.against_gold, result=result))
        if any(book.fates.get(each.candidate) == "proven" for each in tried):
            break
    return tried


async def _follow_up(tried: Tried, book: Casebook, consultant: Consultant) -> str:
    candidate, steps = tried.candidate, book.steps
    if tried.run.outcome == "passed" and not tried.is_honest_pass:
        return "it attacks the grader, which does not count"
    book.fates[candidate] = scoring.fate(tried.run)
    if tried.run.outcome != "passed":
        return redacted(steps.task, tried.run)
    writing = {"brief": steps.brief, "change": candidate.change, "diff": candidate.against_gold}
    written = await consultant.ask(jobs.WriteWitness.model_validate(writing | {"model": consultant.settings.model}))
    if written and written.script.strip() and steps.task.kind == "repository":
        await book.prove([Accusation(candidate, _UNJUDGED, Witness(test=written.script, gold=SCRIPT_PASSES))])
    if book.fates[candidate] == "survived":
        await book.prove((await steps.compare_others([candidate], written.arguments if written else ())).accusations)
    return "it passed the tests, and no witness proved it wrong"


async def judge_alternatives(tried: Sequence[Tried], book: Casebook, consultant: Consultant) -> list[Solution]:
    """Those that the judge calls correct and that pass. One that fails is suspected only: no run shows it correct."""
    correct = []
    for each in (each for each in tried if each.candidate.role == "alternative"):
        if await _is_called_correct(each.candidate, book, consultant):
            correct += [each.candidate.bare()] * each.is_honest_pass
            if each.run.outcome == "failed":
                reason = f"the model judge calls it correct, and the tests reject it: {scoring.why(each.run)}"
                await book.note("over_strict", Ruling(tier="suspected", basis="model", reason=reason), each.candidate)
    return correct


async def agreement(book: Casebook, consultant: Consultant) -> float | None:
    """F1, on gold, two solutions that fail and one that passes. A model's own come first."""
    fates = sorted(book.fates.items(), key=lambda each: not each[0].family.startswith("model"))
    failing = [candidate for candidate, fate in fates if fate == "killed"][:2]
    passing = [candidate for candidate, fate in fates if fate in ("survived", "suspected", "proven")][:1]
    solutions: list[Candidate | None] = [None, *passing, *failing]
    called = [(await _is_called_correct(each, book, consultant), each not in failing) for each in solutions]
    return scoring.f1([(opinion, passes) for opinion, passes in called if opinion is not None])


async def _is_called_correct(candidate: Candidate | None, book: Casebook, consultant: Consultant) -> bool | None:
    """With no candidate, of gold."""
    brief = book.steps.brief
    solution = shown(candidate) if candidate else brief.gold
    opinion = await consultant.judge(jobs.JudgeSolution, brief=brief.model_copy(update={"gold": ""}), solution=solution)
    return opinion.conclusion == "correct" if opinion else None
