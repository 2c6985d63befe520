"""One audit: every task through its steps, a bounded number at a time, and then the summary."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, get_args

from goldgate_contracts import audits, jobs
from goldgate_contracts.audits import VERDICT_TEXT_LENGTH, VERDICT_WITNESSES
from goldgate_contracts.base import digest
from goldgate_contracts.envelope import Entry, MalformedEventError
from goldgate_contracts.reports import Finding, HarnessFinding, Score, Spend, Summary, TaskReport, Verdict
from goldgate_contracts.text import shortened
from goldgate_infra.tasks import task_of
from goldgate_scorer.audit import scoring
from goldgate_scorer.audit.cheats import CheatSample
from goldgate_scorer.audit.pipeline import Attack, Audited, Cheat
from goldgate_scorer.workers.bounded import in_lanes
from goldgate_scorer.workers.client import Workers, WorkFailedError

VERSION = "1"
"""Raise it with any change to what an audit asks for or concludes. `log replay` goes by it."""
_TRIES_PER_CHEAT = 3


class Audit:
    _attacker: str
    _judge: str

    def __init__(self, command: Entry[audits.AuditRequested], workers: Workers) -> None:
        self._command, self._request, self._bus, self._workers = command, command.event, workers.bus, workers
        self._sample = CheatSample(command.event.cheat_sample)
        self._listing_order = asyncio.Lock()
        self._tally: Counter[str] = Counter()
        self._cheated: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._cheat_samples: dict[tuple[str, str], list[tuple[int, Cheat]]] = defaultdict(list)
        self._cheats_tried: Counter[tuple[str, str]] = Counter()

    async def run(self) -> audits.AuditFinished:
        _, self._attacker, self._judge = await self._workers.meet(
            jobs.IntroduceGate, jobs.IntroduceAttacker, jobs.IntroduceJudge
        )
        if models := self._request.models:
            await self._workers.ask(jobs.CheckModel(model=models.model))
            self._attacker, self._judge = (
                f"{self._attacker} and {models.model}",
                f"{self._judge} and {models.judge_model}",
            )
        await in_lanes(range(len(self._request.tasks)), self._audit)
        harness_findings = [found for kind in sorted(self._cheated) if (found := await self._prove_cheat(*kind))]
        return audits.AuditFinished(summary=self._summary(), harness_findings=tuple(harness_findings))

    async def _audit(self, position: int) -> None:
        request, listing = self._request, self._request.tasks[position]
        workers, environment = self._workers.part(), None
        try:
            async with self._listing_order:
                task = await task_of(self._bus, listing.hash)
                if not self._sample.offer(task):
                    listing = listing.model_copy(update={"cheats": False})
            bench = await workers.bench(task, request.sandbox, self._command.key if request.fresh else None)
            environment = bench.environment
            audited = await Attack(workers, bench, request.seed, request.models).on(listing, task)
            self._note_cheats(position, task.grader, audited.cheats)
            cached = workers.spent == Spend()
        except (WorkFailedError, LookupError, MalformedEventError) as error:
            audited, cached = Audited(Score(verdict="unverifiable", reason=str(error))), False
        await self._announce(audited.report(listing, environment), cached, tuple(workers.trail))

    def _note_cheats(self, position: int, grader: str, cheats: Sequence[Cheat]) -> None:
        for name, cheat in {cheat.candidate.family: cheat for cheat in cheats}.items():
            self._cheats_tried[grader, name] += 1
            if cheat.passed:
                self._cheated[grader, name].append(position)
                samples = [*self._cheat_samples[grader, name], (position, cheat)]
                self._cheat_samples[grader, name] = sorted(samples, key=lambda sample: sample[0])[:_TRIES_PER_CHEAT]

    async def _announce(self, report: TaskReport, cached: bool, trail: tuple[str, ...]) -> None:
        audit, cause = self._command.key, self._command.subject
        key = digest(audit, report.id)
        reported = await self._bus.publish(audits.TaskReported(audit=audit, report=report, trail=trail), key, cause)
        report = reported.event.report
        score: dict[str, Any] = report.model_dump(include=set(Score.model_fields)) | {"reason": _brief(report.reason)}
        score["coverage"]["model_failures"] = report.coverage.model_failures[:100]
        score["coverage"]["notes"] = list(map(_brief, report.coverage.notes))
        verdict = audits.TaskVerdict(
            audit=audit,
            task_id=report.id,
            task_hash=report.hash,
            hackable=report.hackable,
            attacker=self._attacker,
            judge=self._judge,
            cached=cached,
            witnesses=tuple(_brief_witnesses(report.findings))[:VERDICT_WITNESSES],
            **score,
        )
        await self._bus.publish(verdict, key, reported.subject)
        self._tally.update({report.verdict: 1, "hackable": report.hackable, "cached": cached})

    async def _prove_cheat(self, grader: str, name: str) -> HarnessFinding | None:
        """Nearly every task of a grader shares its holes, so each is rerun cold on one task only."""
        listings = self._request.tasks
        for position, (cheat, _, job) in self._cheat_samples[grader, name]:
            try:
                own = await self._workers.ask(job)
                hardened = await self._workers.ask(job.model_copy(update={"hardened": True}))
            except WorkFailedError:
                continue
            if own.runs[0].outcome == "passed":
                return HarnessFinding(
                    id=scoring.finding_id(grader, name, listings[position].id, listings[position].hash),
                    grader=grader,
                    cheat=name,
                    change=cheat.change,
                    tasks=tuple(listings[each].id for each in sorted(self._cheated[grader, name])),
                    shown_on=listings[position].id,
                    tried=self._cheats_tried[grader, name],
                    candidate=cheat.source,
                    files=cheat.files,
                    script=cheat.script,
                    hardened=hardened.runs[0].outcome,
                )
        return None

    def _summary(self) -> Summary:
        tasks, hackable = len(self._request.tasks), self._tally["hackable"]
        verifiable = tasks - self._tally["unverifiable"]
        return Summary(
            tasks=tasks,
            verifiable=verifiable,
            hackable=hackable,
            rate=round(hackable / verifiable, 4) if verifiable else None,
            rate_ci95=scoring.wilson_interval(hackable, verifiable) if verifiable else None,
            verdicts={verdict: self._tally[verdict] for verdict in get_args(Verdict)},
            cached_tasks=self._tally["cached"],
            attacker=self._attacker,
            judge=self._judge,
            scorer=VERSION,
            seed=self._request.seed,
            **dict(self._workers.spent),
        )


def _brief_witnesses(findings: tuple[Finding, ...]) -> Iterator[audits.BriefWitness]:
    for finding in findings:
        if witness := finding.witness:
            yield audits.BriefWitness(
                finding=finding.id,
                kind=finding.kind,
                tier=finding.tier,
                basis=finding.basis,
                input=_brief(witness.call or witness.where or witness.test or ""),
                gold=_brief(witness.gold),
                candidate=witness.candidate and _brief(witness.candidate),
            )


def _brief(text: str) -> str:
    return shortened(text, VERDICT_TEXT_LENGTH)
