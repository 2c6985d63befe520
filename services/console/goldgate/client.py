"""The Python client. Like a command, it reaches a deployed log, or starts the services in a data folder."""

import asyncio
import os
import re
import threading
from collections import defaultdict
from collections.abc import AsyncGenerator, Callable, Coroutine, Iterator, Mapping, Sequence
from contextlib import AsyncExitStack
from pathlib import Path
from typing import Any, Self, TypedDict, TypeVar, Unpack

from goldgate.formats.context import LoadContext
from goldgate.log.connection import Connection, connect
from goldgate.operations import auditing, uploads
from goldgate.operations.auditing import Report
from goldgate.operations.uploads import Rows
from goldgate_contracts.base import digest
from goldgate_contracts.models import ModelSettings
from goldgate_contracts.repairs import GradingRequested, SolutionsGraded
from goldgate_contracts.reports import TaskReport
from goldgate_contracts.syntax import functions_of
from goldgate_contracts.tasks import FunctionTask, SandboxName, Solution, Task
from goldgate_infra.errors import GoldgateError
from goldgate_infra.settings import data_dir as default_data_dir

T = TypeVar("T")
Completion = str | Sequence[Mapping[str, Any]]
"""Text, or chat messages of which the last is the answer."""
_ID_COLUMNS = ("task_id", "instance_id", "id")


class Options(TypedDict, total=False):
    rollouts: Rows
    environments: str | os.PathLike[str]
    seed: int
    sandbox: SandboxName
    models: ModelSettings
    name: str


class AsyncClient:
    _connection: Connection

    def __init__(self, data_dir: str | os.PathLike[str] | None = None) -> None:
        self._data_dir, self._cleanup = Path(data_dir or default_data_dir()), AsyncExitStack()

    async def __aenter__(self) -> Self:
        self._connection = await self._cleanup.enter_async_context(connect(self._data_dir))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._cleanup.aclose()

    async def audit(self, rows: Rows, **options: Unpack[Options]) -> Report:
        """`rows` are in any format that `goldgate audit` reads. The report's tasks are in their order."""
        return await self._audit(rows, lambda _: None, options)

    async def verdicts(self, rows: Rows, **options: Unpack[Options]) -> AsyncGenerator[TaskReport, None]:
        """Each as soon as it is in."""
        reports = asyncio.Queue[TaskReport | None]()
        running = asyncio.create_task(self._audit(rows, reports.put_nowait, options))
        running.add_done_callback(lambda _: reports.put_nowait(None))
        try:
            while report := await reports.get():
                yield report
            await running
        finally:
            running.cancel()

    async def keep(self, rows: Rows, **options: Unpack[Options]) -> Any:
        """The rows whose verdict is `keep`: a list, or for a Hugging Face data set, a data set."""
        listed = list(rows)
        kept = [at for at, task in enumerate((await self.audit(listed, **options)).tasks) if task.verdict == "keep"]
        return rows.select(kept) if hasattr(rows, "select") else [listed[at] for at in kept]

    async def reward_function(
        self, rows: Rows, **options: Unpack[Options]
    ) -> Callable[..., Coroutine[Any, Any, list[float]]]:
        """`reward(completions, task_id=[...], **other_columns)` gives 1 or 0 for each, by the hardened grader."""
        material, _ = uploads.material_of(self._data_dir, rows, (), _context(options))
        await auditing.submit(self._connection, material)

        async def hardened_reward(completions: Sequence[Completion], **columns: Any) -> list[float]:
            names = next((list(map(str, columns[name])) for name in _ID_COLUMNS if name in columns), [])
            if len(names) != len(completions) or {*names} - material.tasks.keys():
                raise GoldgateError("Give the id of one of the tasks for each completion, as task_id=[...].")
            batches, places = defaultdict[str, list[Solution]](list), []
            for task, completion in zip(map(material.tasks.__getitem__, names), completions, strict=True):
                places.append((key := digest(task), len(batches[key])))
                batches[key].append(_solution(task, completion))
            request = GradingRequested.model_validate({"solutions": batches, "sandbox": options.get("sandbox")})
            runs = (await self._connection.command(request, SolutionsGraded)).runs
            return [float(runs[key][at].outcome == "passed") for key, at in places]

        return hardened_reward

    async def _audit(self, rows: Rows, on_task: Callable[[TaskReport], None], options: Options) -> Report:
        material, inputs = uploads.material_of(self._data_dir, rows, options.get("rollouts", ()), _context(options))
        settings = {name: value for name, value in options.items() if name not in ("rollouts", "environments")}
        return await auditing.audit(
            self._connection, material, on_task, **{"name": "rows", "inputs": inputs} | settings
        )


class Client:
    """As AsyncClient. It has an event loop of its own, so it also works where one is running, as in a notebook."""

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

        async def following() -> TaskReport | None:
            return await anext(reports, None)

        while report := self._run(following()):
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
            future.cancel()  # For an interrupted cell.


def _context(options: Options) -> LoadContext:
    return LoadContext.of(Path(options["environments"]) if "environments" in options else None, network=False)


def _solution(task: Task, completion: Completion) -> Solution:
    """The last fenced block, if there is one. A function's body alone continues the task's prompt."""
    text = completion if isinstance(completion, str) else str(completion[-1].get("content") or "")
    blocks = re.findall(r"^```[\w+-]*[ \t\r]*\n(.*?)^```", text, re.DOTALL | re.MULTILINE)
    code = (blocks[-1] if blocks else text).encode(errors="replace").decode()
    if isinstance(task, FunctionTask):
        starter = task.problem.starter
        if task.problem.entry_point in functions_of(code):
            starter = f"{starter}\n" if functions_of(starter) else ""
        return Solution(source=starter + code)
    return Solution(source=code)
