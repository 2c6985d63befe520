"""Tells a task's events in words: who proposed, what ran, who judged, and who approved."""

from collections import Counter
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from goldgate.presentation.wording import counted, list_counts
from goldgate_contracts import jobs
from goldgate_contracts.audits import FindingRuled, TaskReported
from goldgate_contracts.base import Event
from goldgate_contracts.envelope import Entry
from goldgate_contracts.inbox import CardClosed, CardOpened, VersionWritten
from goldgate_contracts.repairs import TaskRepaired
from goldgate_contracts.scorecards import ScorecardClosed


class StoryLine(NamedTuple):
    time: datetime
    who: str
    what: str
    subject: str


def story_of(entries: Iterable[Entry[Event]]) -> list[StoryLine]:
    steps = []
    for entry in entries:
        what = _describe(entry.event)
        if model_call := getattr(entry.event, "call", None):
            what += f" (by {model_call.model})"
        steps.append(StoryLine(entry.time, entry.event.author, what, entry.subject))
    return sorted(steps)


def _describe(event: Event) -> str:
    """Say what the event's author did, in a phrase that follows the author's name."""
    match event:
        case jobs.CandidatesProposed() | jobs.ModelAttacked():
            return f"proposed {_count(candidate.role for candidate in event.candidates)}"
        case jobs.ProbesProposed() | jobs.TestsProposed():
            return f"proposed {counted(len(event.probes), 'probe')}"
        case jobs.InputsProposed() | jobs.InputsGenerated() if event.gap:
            return f"made no inputs: {event.gap}"
        case jobs.InputsProposed():
            return f"proposed {counted(len(event.inputs), 'input')}"
        case jobs.InputsGenerated():
            return f"ran the task's generator for {counted(len(event.inputs), 'input')}"
        case jobs.InputsValidated():
            verdicts = _count("rejected" if objection else "accepted" for objection in event.objections)
            return f"ran the task's validator: {event.gap or verdicts}"
        case jobs.InputsAnswered():
            answered = sum(output is not None for output in event.outputs)
            return f"ran gold on {counted(len(event.outputs), 'input')}: it answered {answered}"
        case jobs.OutputsCompared():
            differing = sum(map(bool, event.differences))
            return f"compared the outputs of {counted(len(event.differences), 'solution')}: {differing} differ"
        case jobs.ChangesSurveyed():
            return f"read {counted(len(event.sources), 'file')} that rollouts change"
        case jobs.UnselectedTestsRun():
            failing = f"{sum(map(bool, event.broken))} of {counted(len(event.broken), 'solution')}"
            return f"ran {counted(event.passing, 'test')} that the task does not list: {failing} failed one"
        case jobs.EnvironmentReady():
            return f"prepared {event.description}"
        case jobs.BaselineMeasured() if not event.gold:
            return "ran the tests, with no gold"
        case jobs.BaselineMeasured():
            return f"ran gold: {_count(run.outcome for run in event.gold)}"
        case jobs.CandidatesGraded():
            return f"ran candidates: {_count(run.outcome for run in event.runs)}"
        case jobs.PatchesScreened():
            return f"ran candidates in forks: {_count(event.results)}"
        case jobs.BuildsScreened():
            return f"built and ran candidates: {_count(run.outcome for run in event.runs if run)}"
        case jobs.SurvivorsCompared() | jobs.GoPatchesCompared():
            differing = sum(map(bool, event.differences))
            return f"ran {counted(event.probes, 'probe')}: {differing} survivors differ from gold"
        case jobs.MachineSurveyed():
            return f"ran gold, which writes {counted(len(event.written), 'file')}"
        case jobs.MachinesCompared():
            differs = any(difference and difference.places for difference in event.differences)
            return (
                f"compared a solution's machine with gold's: {'they differ' if differs else 'no difference was seen'}"
            )
        case jobs.VerifierProbesProposed():
            return f"proposed {counted(len(event.probes), 'probe')}"
        case jobs.ClaimsRerun():
            outcomes = _count(proof.run.outcome for proof in event.proofs)
            return f"ran {counted(len(event.proofs), 'claim')} again in a fresh sandbox: {outcomes}"
        case jobs.DifferencesJudged():
            return f"judged the differences: {_count(witness.tier for witness in event.witnesses if witness)}"
        case jobs.OpinionGiven():
            return f"judged it {event.conclusion}: {event.reason}"
        case jobs.TestsDrafted():
            return f"drafted {counted(len(event.tests), 'test')}"
        case jobs.TestChecked():
            on_exploits = _count(run.outcome for run in event.exploits)
            return f"ran a new test: on gold {event.gold[0].outcome}, on exploits {on_exploits}"
        case TaskReported():
            return f"gave the verdict {event.report.verdict} in audit {event.audit[:12]}: {event.report.reason}"
        case TaskRepaired():
            return f"ended the repair as {event.status}: {event.reason}"
        case FindingRuled():
            return f"{event.by} {'confirmed' if event.confirmed else 'rejected'} the finding {event.finding}"
        case CardOpened():
            return f"opened the card {event.id}: {event.card.title}"
        case CardClosed() if event.by:
            return f"closed the card {event.id} as {event.state}, for {event.by}: {event.reason}"
        case CardClosed():
            return f"closed the card {event.id} as {event.state}"
        case VersionWritten():
            return f"wrote revision {event.revision} ({event.action}) for the card {event.card}, approved by {event.by}"
        case ScorecardClosed():
            return f"closed the card {event.card} as {event.outcome.replace('_', ' ')}: {event.reason}"
        case _:
            return f"{event.type.replace('-', ' ')} {getattr(event, 'reason', '')}".strip()


def _count(words: Iterable[str]) -> str:
    return list_counts(Counter(words))
