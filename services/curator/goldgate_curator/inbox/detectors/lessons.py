"""A card for each lesson that the owner asked for and has not decided on."""

from collections.abc import Iterator, Sequence

from goldgate_contracts.agents import Memory, PartEdit, Skill
from goldgate_contracts.base import digest
from goldgate_contracts.inbox import Card, Change, Comparison, VersionWritten
from goldgate_contracts.lessons import LessonLearned, Trial
from goldgate_infra.agents import agent_histories
from goldgate_infra.facts import Facts

_RESULTS = {True: "right", False: "wrong", None: "no result"}
_QUESTION_LENGTH = 80


def lesson_cards(facts: Facts) -> Iterator[Card]:
    applied = {version.evidence for version in facts.events(VersionWritten)}
    latest = {fact.event.conversation: fact for fact in facts.of(LessonLearned)}
    for learned, key, _, _ in latest.values():
        if (
            (edits := learned.lesson.edits)
            and key not in applied
            and (agent_history := agent_histories(facts).get(learned.agent))
        ):
            agent, part = agent_history.agent, edits[0].after
            assert isinstance(part, Skill | Memory)
            rule = part.summary if isinstance(part, Skill) else part.text
            obstacles = {
                f"the {part.label} has changed since this was proposed: learn again": agent.has_changed_under(
                    edits[:1]
                ),
                f"the {part.label} is protected": part.name in agent.protected,
                "learning is off for this agent": not agent.learning,
            }
            edits = edits[0], *(edit for edit in edits[1:] if not agent.has_changed_under([edit]))
            decided = [trial for trial in learned.trials if None not in (trial.before, trial.after)]
            is_worse = sum(bool(trial.after) - bool(trial.before) for trial in decided) < 0
            yield Card(
                kind="lesson",
                subject=agent.name,
                detail=f"{part.label} {digest(rule)[:12]}",
                title=f"{'Adjust' if edits[0].before else 'Add'} the {part.label}",
                impact=_impact(learned, edits),
                action="teach",
                change=Change.of_agent(agent.name, edits),
                blockers=tuple(obstacle for obstacle, holds in obstacles.items() if holds),
                caution="the copy did worse in the rehearsal" * is_worse,
                rehearsal=tuple(_rehearsal(learned, decided)),
                preview=f"{rule}\n\n{part.body if isinstance(part, Skill) else ''}".strip(),
                evidence=key,
                conversations={learned.conversation_id: learned.conversation},
            )


def _impact(learned: LessonLearned, edits: Sequence[PartEdit]) -> str:
    old = edits[0].before
    sentences = [
        learned.lesson.reason,
        *learned.lesson.notes,
        "Applying puts it in the agent's instructions"
        + (f", in place of “{old.summary}”" if isinstance(old, Skill) else ""),
        *(f"It archives the {edit.label}, which repeats it" for edit in edits[1:]),
    ]
    return " ".join(f"{each[0].upper()}{each[1:].rstrip('.')}." for each in map(str.strip, sentences) if each)


def _rehearsal(learned: LessonLearned, decided: Sequence[Trial]) -> Iterator[Comparison]:
    if not learned.trials:
        yield Comparison(
            measure=f"the battery for {learned.task_type}", before="", after="none is declared: not rehearsed"
        )
        return
    before, after = (sum(getattr(trial, side) for trial in decided) for side in ("before", "after"))
    measure = f"right answers, where {len(decided)} of {len(learned.trials)} questions gave a result"
    yield Comparison(measure=measure, before=f"{before}", after=f"{after}")
    for trial in learned.trials:
        problem = f" ({trial.problem})" * bool(trial.problem)
        question = trial.question[:_QUESTION_LENGTH]
        yield Comparison(measure=question, before=_RESULTS[trial.before], after=_RESULTS[trial.after] + problem)
