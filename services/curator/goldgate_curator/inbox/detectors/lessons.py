"""The detector that opens a card for each drafted lesson that the owner has not applied."""

from collections.abc import Iterator, Sequence

from goldgate_contracts.agents import Agent, Memory, PartEdit, Skill
from goldgate_contracts.base import digest
from goldgate_contracts.inbox import Card, Change, Comparison, VersionWritten
from goldgate_contracts.lessons import LessonLearned, Trial
from goldgate_infra.agents import agent_histories
from goldgate_infra.facts import Facts

_RESULTS = {True: "right", False: "wrong", None: "no result"}
_QUESTION_LENGTH = 80


def lesson_cards(facts: Facts) -> Iterator[Card]:
    applied = {version.evidence for version in facts.events(VersionWritten)}
    latest_by_conversation = {fact.event.conversation: fact for fact in facts.of(LessonLearned)}
    for fact in latest_by_conversation.values():
        history = agent_histories(facts).get(fact.event.agent)
        if history and fact.event.lesson.edits and fact.key not in applied:
            yield _lesson_card(history.agent, fact.event, fact.key)


def _lesson_card(agent: Agent, learned: LessonLearned, lesson_key: str) -> Card:
    """The first edit teaches the lesson. The others archive the memories that repeat it."""
    teaching, *archivings = learned.lesson.edits
    edits = [teaching, *(edit for edit in archivings if not agent.has_changed_under([edit]))]
    part = teaching.after
    assert isinstance(part, Skill | Memory)
    rule = part.summary if isinstance(part, Skill) else part.text
    body = part.body if isinstance(part, Skill) else ""
    blockers = []
    if agent.has_changed_under([teaching]):
        blockers.append(f"the {part.label} has changed since this was proposed: learn again")
    if part.name in agent.protected:
        blockers.append(f"the {part.label} is protected")
    if not agent.learning:
        blockers.append("learning is off for this agent")
    right_before, right_after = _right_answers(learned.trials)
    return Card(
        kind="lesson",
        subject=agent.name,
        detail=f"{part.label} {digest(rule)[:12]}",
        title=f"{'Adjust' if teaching.before else 'Add'} the {part.label}",
        impact=_impact(learned, edits),
        action="teach",
        change=Change.of_agent(agent.name, edits),
        blockers=tuple(blockers),
        caution="the copy did worse in the rehearsal" if right_after < right_before else "",
        rehearsal=tuple(_rehearsal(learned)),
        preview=f"{rule}\n\n{body}".strip(),
        evidence=lesson_key,
        conversations={learned.conversation_id: learned.conversation},
    )


def _impact(learned: LessonLearned, edits: Sequence[PartEdit]) -> str:
    effect = "Applying puts it in the agent's instructions"
    if isinstance(edits[0].before, Skill):
        effect += f", in place of “{edits[0].before.summary}”"
    archivings = [f"It archives the {edit.label}, which repeats it" for edit in edits[1:]]
    texts = [text.strip() for text in (learned.lesson.reason, *learned.lesson.notes, effect, *archivings)]
    return " ".join(f"{text[0].upper()}{text[1:].rstrip('.')}." for text in texts if text)


def _conclusive(trials: Sequence[Trial]) -> list[Trial]:
    return [trial for trial in trials if trial.before is not None and trial.after is not None]


def _right_answers(trials: Sequence[Trial]) -> tuple[int, int]:
    """Count the right answers without the lesson and with it, on the questions where both gave a result."""
    conclusive = _conclusive(trials)
    return sum(1 for trial in conclusive if trial.before), sum(1 for trial in conclusive if trial.after)


def _rehearsal(learned: LessonLearned) -> Iterator[Comparison]:
    trials = learned.trials
    if not trials:
        measure = f"the battery for {learned.task_type}"
        yield Comparison(measure=measure, before="", after="none is declared: not rehearsed")
        return
    right_before, right_after = _right_answers(trials)
    measure = f"right answers, where {len(_conclusive(trials))} of {len(trials)} questions gave a result"
    yield Comparison(measure=measure, before=str(right_before), after=str(right_after))
    for trial in trials:
        after = _RESULTS[trial.after]
        if trial.problem:
            after += f" ({trial.problem})"
        yield Comparison(measure=trial.question[:_QUESTION_LENGTH], before=_RESULTS[trial.before], after=after)
