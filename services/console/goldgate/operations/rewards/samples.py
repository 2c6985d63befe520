"""Keeps the latest completions that earned a reward, and hands them to an audit as rollouts."""

from collections.abc import Mapping, Sequence
from contextlib import suppress

import nats.errors
from nats.js.errors import NotFoundError, ServiceUnavailableError

from goldgate.log.connection import Connection
from goldgate.operations.auditing import AuditInput
from goldgate_contracts.access import API_PREFIX, SAMPLE_STREAM
from goldgate_contracts.base import digest
from goldgate_contracts.rewards import MAX_SAMPLE_BYTES, SAMPLES
from goldgate_contracts.tasks import Rollout, Solution, Task
from goldgate_infra.errors import GoldgateError

MODEL = "training run"
"""Reports show this as the model of a sample."""


async def keep(connection: Connection, task_id: str, task: Task, solution: Solution) -> None:
    """Nothing waits for the server to store it, because a lost sample must not cost a reward."""
    body = Rollout(**dict(solution), model=MODEL, reward=1).model_dump_json(exclude_defaults=True).encode()
    if len(body) <= MAX_SAMPLE_BYTES:
        subject = _subject(task_id, task)
        with suppress(nats.errors.Error):
            await connection.live_bus.connection.publish(
                subject, body, headers={"Nats-Msg-Id": digest(subject, solution)}
            )


async def added_to(connection: Connection, audit_input: AuditInput) -> AuditInput:
    """Return the input with each task's samples after its rollouts."""
    rollouts = dict(audit_input.rollouts)
    for task_id, kept in (await _kept_for(connection, audit_input.tasks)).items():
        rollouts[task_id] = [*rollouts.get(task_id, ()), *kept]
    return audit_input._replace(rollouts=rollouts)


async def _kept_for(connection: Connection, tasks: Mapping[str, Task]) -> dict[str, Sequence[Rollout]]:
    """Return the distinct samples of each task that has any."""
    if connection.is_read_only:
        return {}
    jetstream = connection.live_bus.connection.jetstream(prefix=API_PREFIX)

    async def kept_at(subject: str) -> list[Rollout]:
        rollouts, after = [], 0
        with suppress(NotFoundError):
            while True:
                message = await jetstream.get_msg(SAMPLE_STREAM, after + 1, subject, next=True)
                rollouts.append(Rollout.model_validate_json(message.data or b""))
                after = message.seq or 0
        return list(dict.fromkeys(rollouts))

    try:
        if not (await jetstream.stream_info(SAMPLE_STREAM)).state.messages:
            return {}
        return {task_id: kept for task_id, task in tasks.items() if (kept := await kept_at(_subject(task_id, task)))}
    except (NotFoundError, ServiceUnavailableError):
        return {}  # This server was set up by a release that kept no samples.
    except nats.errors.Error as error:
        raise GoldgateError(f"Cannot read the samples of the training run: {error}.") from error


def _subject(task_id: str, task: Task) -> str:
    """A repair changes neither the id nor the statement, and two data sets seldom share both."""
    return f"{SAMPLES}.{digest(task_id, task.statement)}"
