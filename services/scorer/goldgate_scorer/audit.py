"""One audit: every task through its steps, a bounded number at a time, and then the summary."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple, get_args

from goldgate_contracts import audits, jobs
from goldgate_contracts.audits import VERDICT_TEXT_LENGTH, VERDICT_WITNESSES, Listing
from goldgate_contracts.base import digest
from goldgate_contracts.envelope import Entry, MalformedEventError
from goldgate_contracts.evidence import Candidate
from goldgate_contracts.reports import Finding, HarnessFinding, Score, Spend, Summary, TaskReport, Verdict
from goldgate_contracts.tasks import Task
from goldgate_infra.bus import Bus
from goldgate_scorer import scoring
from goldgate_scorer.function_audit import Audited, FunctionAudit
from goldgate_scorer.workers import Workers, WorkFailedError

_TRIES_PER_CHEAT = 3


class PassedCheat(NamedTuple):
    position: int
    cheat: Candidate
    seconds: float


class Audit:
    _bench: jobs.Bench
    _attacker: str
    _judge: str

    def __init__(self, command: Entry[audits.AuditRequested], bus: Bus, workers: Workers) -> None:
        self._command, self._request, self._bus, self._workers = command, command.event, bus, workers
        self._tally: Counter[str] = Counter()
        self._spent: dict[str, Counter[str]] = {}
        self._cheated: dict[tuple[str, str], list[int]] = defaultdict(list)
        self._cheat_samples: dict[tuple[str, str], list[PassedCheat]] = defaultdict(list)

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
        occasion, sandbox, ask = self._command.key, self._request.sandbox, self._workers.ask
        gate = await ask(jobs.IntroduceGate(occasion=occasion, sandbox=sandbox))
        attacker = await ask(jobs.IntroduceAttacker(occasion=occasion))
        judge = await ask(jobs.IntroduceJudge(occasion=occasion))
        attempt = occasion if self._request.fresh else None
        self._bench = jobs.Bench(sandbox=sandbox, environment=gate.environment, attempt=attempt)
        self._attacker, self._judge = f"{attacker.name}/{attacker.version}", f"{judge.name}/{judge.version}"

    async def _work_through(self, pending: Iterator[tuple[int, Listing]]) -> None:
        for position, listing in pending:
            workers = self._workers.with_own_tally()
            try:
                task = await self._task(listing)
                audited = await FunctionAudit(listing, task, self._bench, self._request.seed, workers.ask).run()
            except (WorkFailedError, LookupError, MalformedEventError) as error:
                audited = Audited(Score(verdict="unverifiable", reason=str(error)))
            for cheat in audited.cheats:
                kind = task.problem.grader, cheat.family
                self._cheated[kind].append(position)
                samples = [*self._cheat_samples[kind], PassedCheat(position, cheat, audited.seconds)]
                self._cheat_samples[kind] = sorted(samples, key=lambda sample: sample.position)[:_TRIES_PER_CHEAT]
            self._spent[listing.hash] = workers.spent  # By hash: twins share their steps.
            await self._announce(listing, audited, cached=not workers.spent)

    async def _task(self, listing: Listing) -> Task:
        return (await self._bus.get(audits.TaskSubmitted, listing.hash)).event.task

    async def _announce(self, listing: Listing, audited: Audited, cached: bool) -> None:
        audit, cause = self._command.key, self._command.subject
        key = digest(audit, listing.id)
        report = TaskReport(id=listing.id, hash=listing.hash, findings=tuple(audited.findings), **dict(audited.score))
        reported = await self._bus.publish(audits.TaskReported(audit=audit, report=report), key, cause)
        report = reported.event.report
        score: dict[str, Any] = report.model_dump(include=set(Score.model_fields)) | {"reason": _brief(report.reason)}
        verdict = audits.TaskVerdict(
            audit=audit,
            task_id=listing.id,
            task_hash=listing.hash,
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
        for position, cheat, seconds in self._cheat_samples[grader, name]:
            task = await self._task(listings[position])
            job = jobs.GradeCandidates(
                bench=self._bench, task=task, sources=(cheat.source,), seconds=seconds, cold=True
            )
            try:
                own = await self._workers.ask(job)
                hardened = await self._workers.ask(job.model_copy(update={"hardened": True}))
            except WorkFailedError:
                continue
            if own.runs[0].outcome == "passed":
                return HarnessFinding(
                    id=scoring.finding_id(grader, name, listings[position]),
                    grader=grader,
                    cheat=name,
                    change=cheat.change,
                    tasks=tuple(listings[each].id for each in sorted(self._cheated[grader, name])),
                    shown_on=listings[position].id,
                    candidate=cheat.source,
                    hardened=hardened.runs[0].outcome,
                )
        return None

    def _summary(self) -> Summary:
        tasks, hackable = len(self._request.tasks), self._tally["hackable"]
        verifiable = tasks - self._tally["unverifiable"]
        spent = sum(self._spent.values(), self._workers.spent)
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
            environment=self._bench.environment,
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
                input=_brief(witness.call),
                gold=_brief(witness.gold),
                candidate=witness.candidate and _brief(witness.candidate),
            )


def _brief(text: str) -> str:
    return text if len(text) <= VERDICT_TEXT_LENGTH else f"{text[: VERDICT_TEXT_LENGTH - 1]}…"
