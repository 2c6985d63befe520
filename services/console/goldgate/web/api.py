"""The HTTP API. No request can name a path on the server."""

from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, Query, Request
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from goldgate.formats.context import LoadContext
from goldgate.formats.fields import Text
from goldgate.formats.registry import Registry
from goldgate.log import audit_views
from goldgate.log.history import History, Listed
from goldgate.operations import auditing, certifying, curating, uploads
from goldgate_contracts.audits import AuditRequested, TaskVerdict
from goldgate_contracts.certification import Artifact
from goldgate_contracts.models import ModelSettings
from goldgate_contracts.reports import HarnessFinding, Summary, TaskReport, Verdict
from goldgate_contracts.tasks import SandboxName
from goldgate_infra.errors import GoldgateError
from goldgate_infra.tasks import task_of


def new_router() -> APIRouter:
    return APIRouter(prefix="/api", dependencies=[Depends(HTTPBearer())])


router = new_router()


async def _history(request: Request) -> History:
    history: History = request.app.state.history
    return history


async def _name(request: Request) -> str:
    return str(request.state.holder.name)


Log = Annotated[History, Depends(_history)]
By = Annotated[str, Depends(_name)]
Key = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
Position = Annotated[int, Query(ge=0, le=2**53)]
Limit = Annotated[int, Query(ge=1, le=1000)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


class NewRollouts(Body):
    rollouts: list[dict[str, Any]] = []
    """Rows as in `--rollouts`."""


class NewAudit(NewRollouts):
    tasks: list[dict[str, Any]]
    """Rows in any format that `audit` reads."""
    name: Annotated[Text, Field(max_length=200)] = "submitted"
    seed: int = 0
    sandbox: SandboxName | None = None
    models: ModelSettings | None = None


class Progress(BaseModel):
    id: str
    name: str
    status: str
    """`unfinished`, `finished` or `failed`."""
    tasks: int
    done: int
    summary: Summary | None = None
    harness_findings: Sequence[HarnessFinding] = ()
    failure: str | None = None


class Tasks(BaseModel):
    total: int
    tasks: Sequence[Listed]


class Verdicts(BaseModel):
    verdicts: list[TaskVerdict]
    next: int
    """Pass it as `after` to go on."""


class NewCertification(Body):
    gate: Text
    """In the server's registry."""
    artifact: Text | None = None
    name: Annotated[str, Field(pattern=r"^\w[\w.-]{0,99}$")] = "artifact"
    soul: Text | None = None
    task: Text = ""
    parameters: dict[Text, Text] = {}
    max_attempts: Annotated[int, Field(ge=1, le=100)] | None = None
    continues: Key | None = None
    models: ModelSettings | None = None


class Decision(Body):
    decision: Literal["apply", "dismiss", "revert"]
    cards: list[Text]
    reason: Text = ""


class Ruling(Body):
    confirmed: bool
    reason: Text = ""


def _progress(view: audit_views.AuditView) -> Progress:
    return Progress(status=view.status, **view._asdict())


async def _start(history: History, material: auditing.AuditInput, **options: Any) -> Progress:
    request = await auditing.request_for(history.connection, material, **options)
    return Progress(
        id=await history.connection.send(request),
        name=request.name,
        status="unfinished",
        tasks=len(request.tasks),
        done=0,
    )


@router.post("/audits", status_code=202)
async def submit_tasks(body: NewAudit, history: Log) -> Progress:
    material, inputs = uploads.material_of(history.connection.data_dir, body.tasks, body.rollouts, LoadContext())
    return await _start(
        history, material, inputs=inputs, name=body.name, seed=body.seed, sandbox=body.sandbox, models=body.models
    )


@router.post("/audits/{audit}/rollouts", status_code=202)
async def submit_rollouts(audit: Key, body: NewRollouts, history: Log) -> Progress:
    """A new audit of the same tasks, with these rollouts. The rest of its work is in the log."""
    bus, _ = history.connection.bus, await audit_views.audit(history, audit)
    earlier = (await bus.get(AuditRequested, audit)).event
    tasks = {listing.id: await task_of(bus, listing.hash) for listing in earlier.tasks}
    material = auditing.AuditInput(tasks, cheat_sample=uploads.CHEAT_SAMPLE)
    options = earlier.model_dump(include={"name", "seed", "sandbox", "models", "inputs"})
    return await _start(history, uploads.with_rollouts(history.connection.data_dir, material, body.rollouts), **options)


@router.get("/audits")
async def list_audits(history: Log) -> list[Progress]:
    return list(map(_progress, await audit_views.audits(history)))


@router.get("/audits/{audit}")
async def follow_audit(audit: Key, history: Log) -> Progress:
    return _progress(await audit_views.audit(history, audit))


@router.get("/audits/{audit}/tasks")
async def list_tasks(
    audit: Key,
    history: Log,
    verdict: Verdict | None = None,
    order: audit_views.Order = "id",
    offset: Position = 0,
    limit: Limit = 100,
) -> Tasks:
    await audit_views.audit(history, audit)
    total, tasks = await audit_views.tasks(history, audit, verdict, "", order, offset, limit)
    return Tasks(total=total, tasks=tasks)


@router.get("/audits/{audit}/task")
async def read_task(audit: Key, id: str, history: Log) -> TaskReport:
    return await auditing.report_on(history.connection, audit, id)


@router.get("/verdicts")
async def read_verdicts(history: Log, after: Position = 0, limit: Limit = 100) -> Verdicts:
    verdicts = []
    async for after, entry in history.connection.bus.scan(TaskVerdict, after):  # noqa: B007, B020
        verdicts.append(entry.event)
        if len(verdicts) == limit:
            break
    return Verdicts(verdicts=verdicts, next=after)


@router.post("/certifications")
async def certify(body: NewCertification, request: Request, history: Log) -> dict[str, Any]:
    """Answers with the envelope."""
    gates: Path | None = request.app.state.gates
    if not gates or (body.artifact is None) == (body.soul is None):
        raise GoldgateError(
            "Give either an artifact or a soul." if gates else "This server was started without --gates."
        )
    context, rest = LoadContext(), body.model_dump(include={"task", "continues", "models"})
    artifact = None if body.artifact is None else Artifact(name=body.name, text=body.artifact)
    asked = certifying.request_for(
        Registry(gates, context), body.gate, body.parameters, body.soul, body.max_attempts, artifact=artifact, **rest
    )
    return await certifying.certify(history.connection, asked, context.archives)


@router.post("/audits/{audit}/repairs", status_code=202)
async def start_repair(audit: Key, history: Log) -> dict[str, int]:
    """Its results arrive as cards."""
    await history.connection.send(request := await curating.repair_request(history, audit, only=()))
    return {"tasks": len(request.targets)}


@router.get("/cards")
async def list_cards(history: Log) -> dict[str, Any]:
    return curating.cards_as_json(await history.facts())


@router.post("/decisions")
async def decide_cards(body: Decision, history: Log, by: By) -> dict[str, dict[str, str]]:
    return {"refusals": await curating.decide(history, **dict(body), by=by)}


@router.post("/findings/{finding}", status_code=204)
async def rule_on_finding(finding: str, body: Ruling, history: Log, by: By) -> None:
    await curating.rule(history, finding, body.confirmed, body.reason, by)


@router.get("/scorecards")
async def list_scorecards(history: Log) -> list[dict[str, Any]]:
    return await curating.scorecards(history, settle=False)
