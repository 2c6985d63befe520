"""One task's story: who proposed, what ran, who judged, and who approved."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import Any, NamedTuple

from goldgate.log.history import History
from goldgate.presentation.terminal.screen import counted
from goldgate_contracts import jobs
from goldgate_contracts.audits import FindingRuled, TaskReported
from goldgate_contracts.base import Event
from goldgate_contracts.envelope import Entry
from goldgate_contracts.inbox import CardClosed, CardOpened, VersionWritten
from goldgate_contracts.repairs import TaskRepaired
from goldgate_contracts.scorecards import ScorecardClosed


class Step(NamedTuple):
    time: datetime
    who: str
    what: str
    subject: str


async def story(history: History, task: str, most: int | None = None) -> list[Step]:
    """`most` keeps only so many of the latest audits and repairs."""
    bus, facts = history.connection.bus, await history.facts()
    entries = [await bus.at(subject) for subject in (await history.subjects_on(task))[-(most or 0) :]]
    trail = dict.fromkeys(subject for entry in entries for subject in getattr(entry.event, "trail", ()))
    findings = {f.id for entry in entries if isinstance(entry.event, TaskReported) for f in entry.event.report.findings}
    cards = {name for name, card in facts.cards.items() if card.subject == task}
    decisions = [
        *(fact for fact in facts.of(FindingRuled) if fact.event.finding in findings),
        *(fact for fact in facts.of(CardOpened) if fact.event.id in cards),
        *(fact for fact in facts.of(CardClosed) if fact.event.id in cards and fact.event.state != "applied"),
        *(fact for fact in facts.of(VersionWritten) if fact.event.card in cards),
        *(fact for fact in facts.of(ScorecardClosed) if fact.event.card in cards),
    ]
    entries += [await bus.at(subject) for subject in trail]
    entries += [Entry[Any](event, key, None, time) for event, key, _, time in decisions]
    return sorted(Step(entry.time, entry.event.author, _told(entry.event), entry.subject) for entry in entries)


def _told(event: Event) -> str:
    match event:
        case jobs.CandidatesProposed() | jobs.ModelAttacked():
            said = f"proposed {_tally(each.role for each in event.candidates)}"
        case jobs.ProbesProposed() | jobs.TestsProposed():
            said = f"proposed {counted(len(event.probes), 'probe')}"
        case jobs.EnvironmentReady():
            said = f"prepared {event.description}"
        case jobs.BaselineMeasured():
            said = f"ran gold: {_tally(run.outcome for run in event.gold)}"
        case jobs.CandidatesGraded():
            said = f"ran candidates: {_tally(run.outcome for run in event.runs)}"
        case jobs.PatchesScreened():
            said = f"ran candidates in forks: {_tally(event.results)}"
        case jobs.SurvivorsCompared():
            said = (
                f"ran {counted(event.probes, 'probe')}: {sum(map(bool, event.differences))} survivors differ from gold"
            )
        case jobs.ClaimsRerun():
            said = (
                f"ran {counted(len(event.proofs), 'claim')} cold: {_tally(each.run.outcome for each in event.proofs)}"
            )
        case jobs.DifferencesJudged():
            said = f"judged the differences: {_tally(each.tier for each in event.witnesses if each)}"
        case jobs.OpinionGiven():
            said = f"held it {event.conclusion}: {event.reason}"
        case jobs.TestsDrafted():
            said = f"drafted {counted(len(event.tests), 'test')}"
        case jobs.TestChecked():
            on_exploits = _tally(run.outcome for run in event.exploits)
            said = f"ran a new test: on gold {event.gold[0].outcome}, on exploits {on_exploits}"
        case TaskReported():
            said = f"gave the verdict {event.report.verdict} in audit {event.audit[:12]}: {event.report.reason}"
        case TaskRepaired():
            said = f"called the repair {event.status}: {event.reason}"
        case FindingRuled():
            said = f"{event.by} {'confirmed' if event.confirmed else 'rejected'} the finding {event.finding}"
        case CardOpened():
            said = f"opened the card {event.id}: {event.card.title}"
        case CardClosed():
            said = f"closed the card {event.id} as {event.state}" + f", for {event.by}: {event.reason}" * bool(event.by)
        case VersionWritten():
            said = f"wrote revision {event.revision} ({event.action}) for the card {event.card}, approved by {event.by}"
        case ScorecardClosed():
            said = f"closed the card {event.card} as {event.outcome.replace('_', ' ')}: {event.reason}"
        case _:
            said = f"{event.type.replace('-', ' ')} {getattr(event, 'reason', '')}".strip()
    return f"{said} (by {call.model})" if (call := getattr(event, "call", None)) else said


def _tally(words: Iterable[str]) -> str:
    return ", ".join(f"{count} {word.replace('_', ' ')}" for word, count in Counter(words).items()) or "none"
