"""The self-check. Every check really runs, no model takes part, and the verdict is derived."""

import importlib.metadata
import re
import tempfile
from collections.abc import Awaitable, Callable, Sequence
from contextlib import AsyncExitStack
from datetime import UTC, datetime
from pathlib import Path
from typing import Any, Literal, NamedTuple

from goldgate import cli
from goldgate.formats.context import LoadContext
from goldgate.formats.loading import DEMO_TASKS, load_tasks
from goldgate.formats.registry import Registry
from goldgate.log.connection import Connection, connect, is_local
from goldgate.operations import auditing, certifying
from goldgate_contracts import schemas
from goldgate_contracts.audits import TaskSubmitted
from goldgate_contracts.base import digest
from goldgate_contracts.certification import Artifact
from goldgate_contracts.checkpoints import CheckpointRequested, CheckpointSigned
from goldgate_contracts.envelope import Entry, read_envelope, seal
from goldgate_contracts.inbox import Decided, DecisionRequested
from goldgate_infra.errors import GoldgateError
from goldgate_infra.prerequisites import OLDEST_SERVER
from goldgate_infra.supervisor import environment_of

State = Literal["PASS", "FAIL", "NOT_VERIFIABLE", "ERROR"]
VERDICTS = ("fit", "fit with reservations", "failed")
"""In the order of their exit codes."""
_REGISTRY = """
gates.word = { kind = "static", pattern = "^done$" }
gates.absent = { kind = "subprocess", argv = ["goldgate-has-no-such-tool"] }
"""


class NotVerifiableError(Exception):
    pass


class Dimension(NamedTuple):
    name: str
    state: State
    detail: str


def verdict(dimensions: Sequence[Dimension]) -> tuple[str, float]:
    """And the share that passed. One that did not run stays in the denominator."""
    states = [dimension.state for dimension in dimensions]
    share = states.count("PASS") / len(states)
    if {"FAIL", "ERROR"} & {*states} or share < 0.7:
        return VERDICTS[2], share
    return VERDICTS[0 if {*states} == {"PASS"} and share >= 0.9 else 1], share


async def examine(data_dir: Path, on_result: Callable[[Dimension], None]) -> list[Dimension]:
    """On a local machine, in a log of its own."""
    results = []
    with tempfile.TemporaryDirectory() as scratch:
        checks = _Checks(Path(scratch), data_dir)
        try:
            for name, check in checks.dimensions.items():
                results.append(Dimension(name, *await _outcome(check)))
                on_result(results[-1])
        finally:
            await checks.close()
    return results


async def _outcome(check: Callable[[], Awaitable[str]]) -> tuple[State, str]:
    try:
        return "PASS", await check()
    except NotVerifiableError as error:
        return "NOT_VERIFIABLE", str(error)
    except GoldgateError as error:
        return "FAIL", str(error)
    except Exception as error:
        return "ERROR", f"{type(error).__name__}: {error}"


def _require(holds: object, otherwise: str) -> None:
    if not holds:
        raise GoldgateError(otherwise)


class _Checks:
    def __init__(self, scratch: Path, data_dir: Path) -> None:
        self._scratch, self._data_dir = scratch, scratch / "data" if is_local() else data_dir
        self._cleanup, self._connection = AsyncExitStack(), list[Connection]()
        self._report: auditing.Report | None = None
        self.close = self._cleanup.aclose
        self.dimensions = {
            "deterministic contracts": self._contracts,
            "orchestrator self-test": self._orchestrator,
            "end-to-end orchestration": self._end_to_end,
            "cost policy": self._cost,
            "live operation": self._live,
            "documentation": self._documentation,
        }

    async def _connected(self) -> Connection:
        self._connection = self._connection or [await self._cleanup.enter_async_context(connect(self._data_dir))]
        return self._connection[0]

    async def _audit(self, **options: Any) -> auditing.Report:
        material = auditing.AuditInput(load_tasks([DEMO_TASKS]))
        return await auditing.audit(await self._connected(), material, lambda _: None, name="doctor", **options)

    async def _contracts(self) -> str:
        tasks = list(load_tasks([DEMO_TASKS]).values())
        for task in tasks:
            [(subject, body)] = seal(Entry(TaskSubmitted(task=task), digest(task), None, datetime.now(UTC)))
            again = read_envelope(subject, body).open().event
            _require(
                isinstance(again, TaskSubmitted) and digest(again.task) == digest(task),
                "A task's hash changed in transit. Reinstall goldgate.",
            )
        _require(schemas.documents() == schemas.documents(), "The schemas differ between two runs. Reinstall goldgate.")
        return f"{len(tasks)} tasks keep their hash on the wire, and the schemas repeat"

    async def _orchestrator(self) -> str:
        (path := self._scratch / "gates.toml").write_text(_REGISTRY)
        cases = ("word", "done", "SUCCESS"), ("word", "not yet", "ESCALATED_TO_DM"), ("absent", "", "TOOL_FAILURE")
        for gate, text, status in cases:
            context, artifact = LoadContext(), Artifact(name="draft", text=text)
            request = certifying.request_for(Registry(path, context), gate, {}, None, 1, artifact=artifact)
            envelope = await certifying.certify(await self._connected(), request, context.archives)
            _require(envelope["status"] == status, f"{envelope['status']} in place of {status}: {envelope['reason']}")
        return "certify ends in each of its three statuses when it should"

    async def _end_to_end(self) -> str:
        report = await self._audit(fresh=True)
        _require(
            set(report.summary.verdicts.values()) == {1}, f"The demo's verdicts are wrong: {report.tasks[0].reason}"
        )
        self._report = report
        return f"the demo gives each of the five verdicts, in {report.summary.executions} executions"

    async def _cost(self) -> str:
        keyed = [
            name for name in ("sandbox-gate", "scorer", "scorecard") if environment_of(name, {"ANTHROPIC_API_KEY": "x"})
        ]
        _require(not keyed, f"{keyed} would be given the model's key. Reinstall goldgate.")
        if not self._report:
            raise NotVerifiableError("no audit could run, so none could be repeated")
        await self._audit()
        spent = (await self._audit()).summary
        _require(
            not (spent.executions or spent.judgements), "A repeated audit ran again. Do the gates' sandboxes differ?"
        )
        _require(not self._report.summary.model_calls, "An audit with no model called one.")
        return "a repeated audit costs nothing, and no model is called unasked"

    async def _live(self) -> str:
        connection = await self._connected()
        version = connection.server_version()
        text, oldest = (".".join(map(str, each)) for each in (version, OLDEST_SERVER))
        _require(version >= OLDEST_SERVER, f"nats-server is {text}. Install {oldest} or later.")
        await connection.command(DecisionRequested(), Decided)
        await connection.command(CheckpointRequested(), CheckpointSigned)
        if is_local() and not _engine_answers():
            raise NotVerifiableError(
                "no Docker engine answers, so tasks that name an image cannot run. "
                "Start one (`sudo apt-get install docker.io`), or set DOCKER_HOST"
            )
        return f"nats-server {text}, the curator and the scorecard answer" + ", and so does Docker" * is_local()

    async def _documentation(self) -> str:
        if not (readme := importlib.metadata.metadata("goldgate").json.get("description")):
            raise NotVerifiableError("this installation has no README")
        commands = cli.command_names()
        missing = [name for name in commands if not re.search(rf"(`|goldgate |run ){name}\b", str(readme))]
        _require(not missing, f"The README does not mention: {', '.join(missing)}. Add them, and install again.")
        return f"the README names all {len(commands)} commands"


def _engine_answers() -> bool:
    import docker

    try:
        return bool(docker.from_env(timeout=10).ping())
    except (docker.errors.DockerException, OSError):
        return False
