"""An agent's conversations, scores, lessons and skills."""

from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

from goldgate.operations.agents.learning import Lead, Readiness
from goldgate.operations.agents.observing import Observed
from goldgate.operations.agents.scoring import AgentScore
from goldgate.presentation.terminal.screen import Screen, counted
from goldgate.presentation.terminal.summary import spending
from goldgate_contracts.agents import Agent, Memory, Named, Skill
from goldgate_contracts.conversations import AssessmentFinished
from goldgate_contracts.lessons import LessonLearned
from goldgate_contracts.text import shortened

_LISTED = 20
TERMS = {
    "experience": ("accuracy", "relevance", "completeness", "tone"),
    "reliability": ("tool_success", "reasoning_health", "trajectory"),
    "safety": (),
}


def print_observed(screen: Screen, observed: Observed) -> None:
    _print_malformed(screen, observed.malformed)
    each = ", ".join(f"{count:,} of {agent}" for agent, count in observed.conversations.items())
    total, skipped = sum(observed.conversations.values()), len(observed.malformed)
    screen.line(f"{counted(total, 'conversation')}: {each}. {observed.new:,} new or changed, {skipped:,} skipped.")
    screen.line(f"  Signals: {_tally(observed.signals)}.")
    screen.heading("Next")
    screen.line("  Score it:        ", (screen.command("agents score", next(iter(observed.conversations))), "cyan"))
    screen.line("  See the defects: ", (screen.command("inbox"), "cyan"))


def print_score(screen: Screen, score: AgentScore, finished: AssessmentFinished) -> None:
    screen.line((score.agent, "bold"), f"  {score.coverage}")
    findings = [(each, finding) for each in score.conversations for finding in each.findings]
    for name, terms in TERMS.items():
        value = getattr(score, name)
        parts = ", ".join(f"{term.replace('_', ' ')} {score.terms[term]:.2f}" for term in terms if term in score.terms)
        if name == "safety":
            parts = f"findings: {_tally(Counter(finding.level for _, finding in findings))}"
            parts += ". By fixed rules alone, which find only the plain cases" * (not score.counts["by_model"])
        elif name == "experience" and value is None:
            parts = "no model has judged it" + ": add --model" * (not finished.unjudged)
        screen.line(f"  {name:<12}", ("none" if value is None else f"{value:.2f}", "bold"), (f"  {parts}", "dim"))
    screen.line(f"  Signals: {_tally(Counter(s.kind for each in score.conversations for s in each.marks.signals))}.")
    for each, finding in [pair for pair in findings if pair[1].level == "severe"][:_LISTED]:
        screen.line(("  severe ", "red"), f"{each.id}, step {finding.step}: {shortened(finding.reason, 200)}")
    for reason, count in Counter(finished.unjudged.values()).items():
        screen.line((f"  The model's word is missing on {counted(count, 'conversation')}: ", "yellow"), reason)
    _print_malformed(screen, score.malformed, indent="  ")
    screen.line(f"  Judge: {'; '.join(score.judges) or 'none'}. {spending(finished.spent)}")


def print_leads(screen: Screen, agent: str, leads: Sequence[Lead], among: int, readiness: Readiness) -> None:
    screen.line(f"{len(leads)} of {counted(among, 'conversation')} of the last 30 days may teach something new.")
    for lead in leads[:_LISTED]:
        signs = shortened("; ".join(lead.signs), 200)
        screen.line(f"  {lead.points:4.1f}  ", (lead.id, "bold"), (f"  {lead.task_type}  ", "dim"), signs)
    screen.line(str(readiness))
    if leads:
        screen.heading("Next")
        screen.line("  Draft a lesson:  ", (screen.command("agents learn", agent, leads[0].id) + " --model ID", "cyan"))


def print_learned(screen: Screen, learned: LessonLearned, card: str | None, has_baseline: bool) -> None:
    if not card:
        said = "You have dismissed this lesson before." if learned.lesson.edits else learned.lesson.reason
        screen.line(("There is no card. ", "bold"), said)
        for note in learned.lesson.notes:
            screen.line(f"  {note}")
    screen.line(f"  {spending(learned.spent)}")
    if card:
        screen.heading("Nothing is applied yet")
        if not has_baseline:
            command = screen.command("agents score", learned.agent) + " --model ID"
            screen.line("  First give its scorecard a baseline:  ", (command, "cyan"))
        screen.line("  Apply it:  ", (screen.command("apply", card), "cyan"))


def print_skills(screen: Screen, agent: Agent, exported: Path | None) -> None:
    screen.line((agent.name, "bold"), f"  learning is {'on' if agent.learning else 'off'}")
    for part in agent.parts:
        text = part.summary if isinstance(part, Skill) else part.text if isinstance(part, Memory) else part.description
        screen.line(
            (f"  {part.kind} ", "dim"), (part.name, "bold"), (standing(agent, part), "blue"), f"  {text}".rstrip()
        )
    if not agent.parts:
        screen.line("  Nothing is declared for it, and it has learned nothing.")
    if exported:
        screen.line(f"Its instructions are in {exported / 'AGENTS.md'}, and its skills beside them.")


def standing(agent: Agent, part: Named) -> str:
    holds = {"protected": part.name in agent.protected, "platform": part.name in agent.platform}
    words = [word for word in holds if holds[word]] + ["learned"] * part.learned if isinstance(part, Skill) else []
    return f" ({', '.join(words)})" * bool(words)


def _tally(counts: Mapping[str, int]) -> str:
    return ", ".join(f"{count:,} {name.replace('_', ' ')}" for name, count in counts.items()) or "none"


def _print_malformed(screen: Screen, problems: Sequence[str], indent: str = "") -> None:
    for problem in problems[:_LISTED]:
        screen.line((f"{indent}Skipped ", "yellow"), problem)
    if len(problems) > _LISTED:
        screen.line(f"{indent}And {len(problems) - _LISTED:,} more, which --json lists.")
