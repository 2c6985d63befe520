"""The Python client. Like a command, it reaches a deployed log, or starts the services in a data folder."""

import asyncio
import os
import threading
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, Self, TypedDict, TypeVar, Unpack

from goldgate.formats.completions import Completion
from goldgate.formats.context import LoadContext
from goldgate.formats.trainer_columns import ids_in_columns
from goldgate.log.connection import Connection, connect
from goldgate.operations import auditing, uploads
from goldgate.operations.auditing import AuditOptions, Report
from goldgate.operations.rewards import samples
from goldgate.operations.rewards.grading import Grader, RewardPolicy
from goldgate.operations.uploads import Rows
from goldgate_contracts.models import ModelSettings
from goldgate_contracts.reports import TaskReport
from goldgate_contracts.rewards import RewardTerms
from goldgate_contracts.tasks import SandboxName
from goldgate_infra.errors import GoldgateError as GoldgateError
from goldgate_infra.settings import data_dir as default_data_dir

T = TypeVar("T")


class Options(TypedDict, total=False):
    """The keyword arguments of the clients' methods. Each means what the same option of `goldgate audit` does."""

    rollouts: Rows
    environments: str | os.PathLike[str]
    requirements: str | os.PathLike[str]
    fields: Mapping[str, str]
    grader: str
    seed: int
    fresh: bool
    sandbox: SandboxName
    models: ModelSettings
    name: str
    samples: bool


class AsyncClient:
    _connection: Connection

    def __init__(self, data_dir: str | os.PathLike[str] | None = None) -> None:
        self._data_dir = Path(data_dir or default_data_dir())
        self._cleanup = AsyncExitStack()

    async def __aenter__(self) -> Self:
        self._connection = await self._cleanup.enter_async_context(connect(self._data_dir))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._cleanup.aclose()

    async def audit(self, rows: Rows, **options: Unpack[Options]) -> Report:
        """Audit rows in any format that `goldgate audit` reads. The report's tasks are in the order of the rows."""
        return await self._audit(rows, options, on_task=lambda report: None)

    async def verdicts(self, rows: Rows, **options: Unpack[Options]) -> AsyncGenerator[TaskReport, None]:
        """Audit the rows, and yield each task's report as soon as it is ready."""
        reports = asyncio.Queue[TaskReport | None]()
        running = asyncio.create_task(self._audit(rows, options, on_task=reports.put_nowait))
        running.add_done_callback(lambda _: reports.put_nowait(None))
        try:
            while report := await reports.get():
                yield report
            await running
        finally:
            running.cancel()

    async def keep(self, rows: Rows, **options: Unpack[Options]) -> Any:
        """Return the rows whose verdict is `keep`, as a list. A Hugging Face data set stays a data set."""
        all_rows = list(rows)
        report = await self.audit(all_rows, **options)
        kept = [index for index, task in enumerate(report.tasks) if task.verdict == "keep"]
        return rows.select(kept) if hasattr(rows, "select") else [all_rows[index] for index in kept]

    async def reward_function(
        self, rows: Rows, **options: Unpack[Options]
    ) -> Callable[..., Coroutine[Any, Any, list[float]]]:
        """Return `reward(completions, task_id=[...], **other_columns)`, which gives 1 or 0 by the hardened grader.

        Unlike `Reward`, it grades the rows as they are given, whatever repairs have been applied.
        """
        grader = Grader(self._connection)
        self._cleanup.callback(grader.close)
        tasks = await grader.submit(uploads.load_rows_once(rows, _load_context(options)))
        policy = RewardPolicy(RewardTerms(sandbox=options.get("sandbox")), with_repairs=False)

        async def hardened_reward(completions: Sequence[Completion], **columns: Any) -> list[float]:
            grades = await grader.grade(tasks, ids_in_columns(columns, len(completions)), list(completions), policy)
            return [grade.reward for grade in grades]

        return hardened_reward

    async def _audit(self, rows: Rows, options: Options, on_task: Callable[[TaskReport], None]) -> Report:
        audit_input = uploads.load_rows(self._data_dir, rows, options.get("rollouts", ()), _load_context(options))
        if options.get("samples", True):
            audit_input = await samples.added_to(self._connection, audit_input)
        audit_options = AuditOptions(
            name=options.get("name", "rows"),
            sandbox=options.get("sandbox"),
            seed=options.get("seed", 0),
            fresh=options.get("fresh", False),
            models=options.get("models"),
            cheat_sample=uploads.CHEAT_SAMPLE,
        )
        return await auditing.audit(self._connection, audit_input, audit_options, on_task)


class Client:
    """A blocking `AsyncClient`. It has its own event loop, so it also works where one is running, as in a notebook."""

    def __init__(self, data_dir: str | os.PathLike[str] | None = None) -> None:
        self._loop = asyncio.new_event_loop()
        threading.Thread(target=self._loop.run_forever, daemon=True).start()
        self._client = self._run(AsyncClient(data_dir).__aenter__())

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._run(self._client.__aexit__())
        self._loop.call_soon_threadsafe(self._loop.stop)

    def audit(self, rows: Rows, **options: Unpack[Options]) -> Report:
        return self._run(self._client.audit(rows, **options))

    def verdicts(self, rows: Rows, **options: Unpack[Options]) -> Iterator[TaskReport]:
        reports = self._client.verdicts(rows, **options)

        async def next_report() -> TaskReport | None:
            return await anext(reports, None)

        while report := self._run(next_report()):
            yield report

    def keep(self, rows: Rows, **options: Unpack[Options]) -> Any:
        return self._run(self._client.keep(rows, **options))

    def reward_function(self, rows: Rows, **options: Unpack[Options]) -> Callable[..., list[float]]:
        reward = self._run(self._client.reward_function(rows, **options))

        def hardened_reward(completions: Sequence[Completion], **columns: Any) -> list[float]:
            return self._run(reward(completions, **columns))

        return hardened_reward

    def _run(self, work: Coroutine[Any, Any, T]) -> T:
        future = asyncio.run_coroutine_threadsafe(work, self._loop)
        try:
            return future.result()
        finally:
            future.cancel()  # Stops the work if the wait was interrupted.


def _load_context(options: Options) -> LoadContext:
    environments = Path(options["environments"]) if "environments" in options else None
    requirements = Path(options["requirements"]) if "requirements" in options else None
    return LoadContext.from_file(
        environments,
        network=False,
        requirements=requirements,
        field_map=options.get("fields"),
        grader=options.get("grader"),
    )
