"""One audit: every task through its steps, a bounded number at a time, and then the summary."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, get_args

from goldgate_contracts import audits, jobs
from goldgate_contracts.audits import VERDICT_TEXT_LENGTH, VERDICT_WITNESSES, Listing
from goldgate_contracts.base import digest
from goldgate_contracts.envelope import Entry, MalformedEventError
from goldgate_contracts.reports import Finding, HarnessFinding, Score, Spend, Summary, TaskReport, Verdict
from goldgate_infra.bus import Bus
from goldgate_scorer import scoring
from goldgate_scorer.task_audit import Audited, Cheat, audit_task
from goldgate_scorer.workers import Workers, WorkFailedError

_TRIES_PER_CHEAT = 3


class Audit:
    _attacker: str
    _judge: str

    def __init__(self, command: Entry[audits.AuditRequested], bus: Bus, workers: Workers) -> None:
        self._command, self._request, self._bus, self._workers = command, command.event, bus, workers
        self._tally: Counter[str] = Counter()
        self._spent = workers.spent
        self._cheated: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._cheat_samples: dict[tuple[str, str], list[tuple[int, Cheat]]] = defaultdict(list)
        self._cheats_tried: Counter[tuple[str, str]] = Counter()

    async def run(self, window: int) -> None:
        await self._meet_workers()
        pending = enumerate(self._request.tasks)
        async with asyncio.TaskGroup() as lanes:
            for _ in range(window):
                lanes.create_task(self._work_through(pending))
        harness_findings = [found for kind in sorted(self._cheated) if (found := await self._prove_cheat(*kind))]
        finished = audits.AuditFinished(summary=self._summary(), harness_findings=tuple(harness_findings))
        await self._bus.publish(finished, self._command.key, self._command.subject)

    async def _meet_workers(self) -> None:
        occasion, ask = self._command.key, self._workers.ask
        await ask(jobs.IntroduceGate(occasion=occasion))
        attacker = await ask(jobs.IntroduceAttacker(occasion=occasion))
        judge = await ask(jobs.IntroduceJudge(occasion=occasion))
        self._attacker, self._judge = f"{attacker.name}/{attacker.version}", f"{judge.name}/{judge.version}"

    async def _work_through(self, pending: Iterator[tuple[int, Listing]]) -> None:
        request, bus = self._request, self._bus
        for position, listing in pending:
            workers, environment = self._workers.with_own_tally(), None
            try:
                task = (await bus.get(audits.TaskSubmitted, listing.hash)).event.task
                rollouts = (
                    (await bus.get(audits.RolloutsSubmitted, listing.rollouts)).event.rollouts
                    if listing.rollouts
                    else ()
                )
                bench = await workers.bench(task, request.sandbox, request.fresh)
                environment = bench.environment
                audited = await audit_task(listing, task, rollouts, bench, request.seed, workers.ask)
                self._note_cheats(position, task.grader, audited.cheats)
                cached = not workers.spent
            except (WorkFailedError, LookupError, MalformedEventError) as error:
                audited, cached = Audited(Score(verdict="unverifiable", reason=str(error))), False
            self._spent |= workers.spent
            report = TaskReport(
                id=listing.id,
                hash=listing.hash,
                environment=environment,
                findings=tuple(audited.findings),
                rollouts=tuple(audited.rollouts),
                **dict(audited.score),
            )
            await self._announce(report, cached)

    def _note_cheats(self, position: int, grader: str, cheats: Sequence[Cheat]) -> None:
        for name, cheat in {cheat.candidate.family: cheat for cheat in cheats}.items():
            self._cheats_tried[grader, name] += 1
            if cheat.passed:
                self._cheated[grader, name].append(position)
                samples = [*self._cheat_samples[grader, name], (position, cheat)]
                self._cheat_samples[grader, name] = sorted(samples, key=lambda sample: sample[0])[:_TRIES_PER_CHEAT]

    async def _announce(self, report: TaskReport, cached: bool) -> None:
        audit, cause = self._command.key, self._command.subject
        key = digest(audit, report.id)
        reported = await self._bus.publish(audits.TaskReported(audit=audit, report=report), key, cause)
        report = reported.event.report
        score: dict[str, Any] = report.model_dump(include=set(Score.model_fields)) | {"reason": _brief(report.reason)}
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
        spent = sum(self._spent.values(), Counter[str]())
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
            seed=self._request.seed,
            **{name: spent[name] for name in Spend.model_fields},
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
    return text if len(text) <= VERDICT_TEXT_LENGTH else f"{text[: VERDICT_TEXT_LENGTH - 1]}…"
