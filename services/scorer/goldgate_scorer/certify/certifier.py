"""The certify loop: a draft, the blind gate, the blind judge, and back to the builder or on to the envelope."""

import asyncio
import re
import urllib.request
from datetime import UTC, datetime
from typing import NamedTuple

from goldgate_contracts import jobs
from goldgate_contracts.base import digest
from goldgate_contracts.certification import (
    Artifact,
    AuditTrail,
    CertificationFinished,
    CertificationRequested,
    FixRequired,
    Status,
)
from goldgate_contracts.envelope import Entry
from goldgate_infra.errors import GoldgateError
from goldgate_scorer.workers.client import Workers
from goldgate_scorer.workers.consultant import Consultant

_FIX_LOG_LENGTH = 4000
_WEBHOOK_TRIES = 3
_SOUL_ATTEMPTS = 3


def max_attempts(request: CertificationRequested) -> int:
    if not request.default_attempts:
        return request.max_attempts
    return _SOUL_ATTEMPTS if request.soul else 1


class Attempt(NamedTuple):
    reason: str
    status: Status | None = None
    """None while another attempt could mend it."""
    required_fix: str | None = None
    gate: jobs.GateRan | None = None
    judge_pass: bool | None = None
    rules_applied: tuple[str, ...] = ()
    hedge_warning: bool = False


class Certifier:
    def __init__(self, command: Entry[CertificationRequested], workers: Workers, webhook: str | None) -> None:
        self._command, self._request, self._workers, self._webhook = command, command.event, workers, webhook
        self._consultant = Consultant(workers.ask, command.event.models) if command.event.models else None

    async def run(self) -> FixRequired | CertificationFinished:
        request, artifact = self._request, self._request.artifact
        await self._workers.meet(jobs.IntroduceGate, jobs.IntroduceJudge, jobs.IntroduceCurator)
        number, attempt = await self._earlier_attempts(), Attempt("")
        while True:
            number += 1
            try:
                if request.soul:
                    artifact = await self._draft(number, artifact, attempt.required_fix or "")
                assert artifact
                attempt = await self._try(number, artifact)
            except GoldgateError as error:
                attempt = Attempt(str(error), "TOOL_FAILURE")
            status = attempt.status or ("ESCALATED_TO_DM" if number >= max_attempts(request) else None)
            if status or not request.soul:
                break
        fields = self._fields(number, attempt)
        if not status:
            return FixRequired.model_validate(fields)
        payload = artifact.text if artifact and status == "SUCCESS" else None
        envelope = CertificationFinished.model_validate(fields | {"status": status, "payload": payload})
        if status == "ESCALATED_TO_DM" and self._webhook:
            return envelope.model_copy(update={"webhook": await _post(self._webhook, envelope)})
        return envelope

    async def _earlier_attempts(self) -> int:
        if not (key := self._request.continues):
            return 0
        bus = self._workers.bus
        unfinished, finished = await bus.find(FixRequired, key), await bus.find(CertificationFinished, key)
        earlier = unfinished or finished
        if not earlier or (await bus.get(CertificationRequested, key)).event.gate.name != self._request.gate.name:
            raise GoldgateError(f"This log has no certification {key} by the gate {self._request.gate.name}.")
        return earlier.event.audit_trail.self_correction_count + 1

    async def _draft(self, number: int, previous: Artifact | None, required_fix: str) -> Artifact:
        request, consultant = self._request, self._consultant
        assert request.soul
        if not consultant:
            raise GoldgateError("A soul needs a model. Name one with --model.")
        job = jobs.WriteDraft(
            model=consultant.settings.model,
            attempt=digest(self._command.key, number),
            soul=request.soul,
            task=request.task,
            secrets=request.gate.secrets,
            previous=previous.text if previous else None,
            required_fix=required_fix,
        )
        if not (draft := await consultant.ask(job)):
            raise GoldgateError(f"The builder wrote nothing: {consultant.last_failure}")
        return Artifact(name=request.soul.artifact, text=draft.text)

    async def _try(self, number: int, artifact: Artifact) -> Attempt:
        request, ask = self._request, self._workers.ask
        attempt = digest(self._command.key, number)
        gate = await ask(jobs.RunGate(attempt=attempt, sandbox=request.sandbox, gate=request.gate, artifact=artifact))
        checked = await ask(jobs.CheckRules(draft=artifact.text, rules=request.rules))
        applied = tuple(result.rule for result in checked.results if result.passed is not None)
        seen = Attempt("", gate=gate, rules_applied=applied, hedge_warning=checked.hedge_warning)
        fixes = [f"The rule {each.rule} is broken: {each.reason}." for each in checked.results if each.passed is False]
        if not gate.passed:
            fixes.append(f"The gate {request.gate.name} failed. Its log ends:\n{gate.log[-_FIX_LOG_LENGTH:]}")
            return seen._replace(reason="the gate failed", required_fix="\n".join(fixes))
        if fixes:
            return seen._replace(reason="a rule is broken", required_fix="\n".join(fixes), judge_pass=False)
        undecided = [result for result in checked.results if result.passed is None]
        if self._consultant and artifact.text is not None and (undecided or request.task):
            return await self._ask_the_model(self._consultant, artifact.text, gate.log, seen)
        if undecided:
            reason = f"the rule {undecided[0].rule} is inconclusive: {undecided[0].reason}"
            return seen._replace(reason=reason, status="ESCALATED_TO_DM")
        return seen._replace(reason="the gate and the judge both passed it", status="SUCCESS", judge_pass=True)

    async def _ask_the_model(self, consultant: Consultant, draft: str, log: str, seen: Attempt) -> Attempt:
        rules = [rule for rule in self._request.rules if rule.text]
        timeless = re.sub(r"\b\d+\.\d+ ?m?s\b", "… s", log)  # Or else no draft would ever be judged only once.
        material = {"task": self._request.task, "draft": draft, "gate_log": timeless, "rules": rules}
        if not (opinion := await consultant.judge(jobs.JudgeDraft, **material)):
            return seen._replace(reason=f"the judge gave no word: {consultant.last_failure}", status="TOOL_FAILURE")
        seen = seen._replace(rules_applied=tuple(rule.name for rule in self._request.rules))
        if opinion.conclusion == "approve":
            return seen._replace(reason="the gate and the judge both passed it", status="SUCCESS", judge_pass=True)
        return seen._replace(reason="the judge rejected it", required_fix=opinion.reason, judge_pass=False)

    def _fields(self, number: int, attempt: Attempt) -> dict[str, object]:
        trail = AuditTrail(
            self_correction_count=number - 1,
            rules_applied=attempt.rules_applied,
            latency_ms=round((datetime.now(UTC) - self._command.time).total_seconds() * 1000),
            hedge_warning=attempt.hedge_warning,
            gate_log=attempt.gate.log if attempt.gate else "",
            gate_pass=attempt.gate.passed if attempt.gate else None,
            judge_pass=attempt.judge_pass,
        )
        soul = self._request.soul.name if self._request.soul else "caller"
        said = {"reason": attempt.reason, "required_fix": attempt.required_fix}
        return {"id": self._command.key, "soul_id": soul, "audit_trail": trail, **said}


async def _post(url: str, envelope: CertificationFinished) -> str:
    """At least once. The address may hold a token, so no message repeats it."""

    def post() -> None:
        body, headers = envelope.model_dump_json().encode(), {"Content-Type": "application/json"}
        urllib.request.urlopen(urllib.request.Request(url, body, headers), timeout=10).close()

    problem = ""
    for pause in range(_WEBHOOK_TRIES):
        await asyncio.sleep(pause)
        try:
            await asyncio.to_thread(post)
        except (OSError, ValueError) as error:
            problem = str(getattr(error, "code", type(error).__name__))
        else:
            return "delivered"
    return f"not delivered: {problem}"
