"""The hardened grader as a trainer's reward function. `docs/rewards.md` shows it with TRL, verl and verifiers."""

import asyncio
import os
import secrets
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Future
from pathlib import Path
from typing import Any, Self, TypeVar, get_args

from pydantic import ValidationError

from goldgate.formats.completions import Completion
from goldgate.formats.context import LoadContext
from goldgate.formats.fields import first_problem
from goldgate.formats.loading import load_tasks
from goldgate.formats.trainer_columns import id_for_verl, id_in_fields, ids_in_columns
from goldgate.operations import uploads
from goldgate.operations.auditing import AuditInput
from goldgate.operations.rewards.grading import Grader, RewardPolicy, TaskSet
from goldgate.operations.uploads import Rows
from goldgate.shared_session import LogPlace, session_for
from goldgate_contracts.rewards import Grade, Reason, RewardTerms
from goldgate_contracts.tasks import SandboxName
from goldgate_infra.errors import GoldgateError
from goldgate_infra.settings import NatsSettings
from goldgate_infra.settings import data_dir as default_data_dir

T = TypeVar("T")
Location = str | os.PathLike[str]


class Reward:
    """Grades completions in the sandbox, with the repairs that the owner has applied.

    Any thread, event loop or process can call it. Its pickle holds no task, and is a few hundred bytes.
    A completion that goldgate cannot grade raises `GoldgateError`, and never gets a zero for it.
    """

    def __init__(
        self,
        rows: Rows | Location,
        *,
        partial: bool = False,
        seconds: float | None = None,
        keep_samples: bool = False,
        data_dir: Location | None = None,
        environments: Location | None = None,
        requirements: Location | None = None,
        fields: Mapping[str, str] | None = None,
        grader: str | None = None,
        sandbox: SandboxName | None = None,
    ) -> None:
        """`rows` are tasks in any format that `goldgate audit` reads, or the path of a file or a folder of them.

        With `partial`, a solution that fails earns the share of the tests that it passes. `seconds` replaces the usual
        limit on its time. With `keep_samples`, the latest completions that passed are kept for the next audit.
        The other arguments mean what the same options of `goldgate audit` do.
        """
        try:
            terms = RewardTerms(partial=partial, seconds=seconds, sandbox=sandbox)
        except ValidationError as error:
            raise GoldgateError(first_problem(error)) from None
        self.__name__ = "goldgate"  # Trainers log a reward under its function's name.
        self._policy = RewardPolicy(terms, keep_samples=keep_samples)
        self._place = LogPlace(Path(data_dir or default_data_dir()).absolute(), NatsSettings.load().url)
        self._user = secrets.token_hex(8)
        context = LoadContext.from_file(
            Path(environments) if environments else None,
            network=False,
            requirements=Path(requirements) if requirements else None,
            field_map=fields,
            grader=grader,
        )
        if isinstance(rows, str | os.PathLike):
            tasks = AuditInput(load_tasks([Path(rows)], context), context.archives)
        else:
            tasks = uploads.load_rows_once(rows, context)
        submitting = session_for(self._place).start(self._user, lambda to: to.submit(tasks, context.by_ground_truth))
        self._tasks_key = _result(submitting).key

    @property
    def task_ids(self) -> list[str]:
        """The id of each task, in the order of the rows. A row that has none gets one from its content."""

        async def listed(grader: Grader) -> list[str]:
            return list((await grader.task_set(self._tasks_key)).listings)

        return _result(session_for(self._place).start(self._user, listed))

    def prepare(self) -> dict[str, str]:
        """Prepare every task now, and not at its first completion. Return why, for each that gives no reward."""

        async def refusals(grader: Grader) -> dict[str, str]:
            return await grader.refusals(await grader.task_set(self._tasks_key), self._policy)

        return _result(session_for(self._place).start(self._user, refusals))

    def __call__(self, completions: Sequence[Completion], **columns: Any) -> list[float]:
        """Return a reward for each completion, as TRL expects. Name their tasks with `task_id=[...]`."""
        return _for_trl(self.grade(completions, **columns), columns)

    async def acall(self, completions: Sequence[Completion], **columns: Any) -> list[float]:
        """Do the same without blocking the event loop."""
        return _for_trl(await self.agrade(completions, **columns), columns)

    def grade(self, completions: Sequence[Completion], **columns: Any) -> list[Grade]:
        """Return the `reward`, the `reason` and a `detail` for each completion."""
        task_ids = _ids_for(completions, columns)
        return _result(self._start(completions, lambda _: task_ids))

    async def agrade(self, completions: Sequence[Completion], **columns: Any) -> list[Grade]:
        task_ids = _ids_for(completions, columns)
        return await asyncio.wrap_future(self._start(completions, lambda _: task_ids))

    def compute_score(
        self, data_source: object, solution_str: str, ground_truth: object, extra_info: object = None, **_: object
    ) -> float:
        """Return one reward, as verl expects."""
        return self._grade_for_verl([solution_str], [ground_truth], [extra_info])[0].reward

    def compute_score_with_reason(
        self, data_source: object, solution_str: str, ground_truth: object, extra_info: object = None, **_: object
    ) -> dict[str, float | str]:
        """verl logs the reason beside the score. Its `prime` reward manager takes only a number."""
        (grade,) = self._grade_for_verl([solution_str], [ground_truth], [extra_info])
        return {"score": grade.reward, "reason": grade.reason}

    def compute_scores(
        self,
        data_sources: object,
        solution_strs: Sequence[str],
        ground_truths: Iterable[object],
        extra_infos: Iterable[object],
        **_: object,
    ) -> list[float]:
        """Return the rewards of a batch, as verl's `batch` reward manager expects."""
        return [grade.reward for grade in self._grade_for_verl(solution_strs, ground_truths, extra_infos)]

    async def score_trace(self, task: object, trace: Any) -> float:
        """Reward a trace's last reply, as verifiers expects from version 0.2. The task's data must hold its id."""
        return (await self.acall([trace.last_reply], task_id=id_in_fields(task)))[0]

    async def score_rollout(self, completion: Completion, info: object, **_: object) -> float:
        """Reward one rollout, as a `Rubric` of verifiers' earlier versions expects. `info` must hold the task's id."""
        return (await self.acall([completion], task_id=id_in_fields(info)))[0]

    def close(self) -> None:
        """Let go of the services, which stop when no process uses them. The end of the process does this too."""
        session_for(self._place).leave(self._user)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _grade_for_verl(
        self, replies: Sequence[str], ground_truths: Iterable[object], extra_infos: Iterable[object]
    ) -> list[Grade]:
        def task_ids(tasks: TaskSet) -> list[str]:
            pairs = zip(ground_truths, extra_infos, strict=True)
            return [id_for_verl(truth, extra, tasks.listings, tasks.by_ground_truth) for truth, extra in pairs]

        return _result(self._start(replies, task_ids))

    def _start(
        self, completions: Sequence[Completion], task_ids: Callable[[TaskSet], Sequence[str]]
    ) -> Future[list[Grade]]:
        async def work(grader: Grader) -> list[Grade]:
            tasks = await grader.task_set(self._tasks_key)
            grades = await grader.grade(tasks, task_ids(tasks), list(completions), self._policy)
            for detail in {grade.detail for grade in grades if grade.reason == "unsupported"}:
                warnings.warn(f"A completion got no reward, because it could not be run: {detail}", stacklevel=1)
            return grades

        return session_for(self._place).start(self._user, work)


def _ids_for(completions: Sequence[Completion], columns: Mapping[str, Any]) -> list[str]:
    if isinstance(completions, str):
        raise GoldgateError("Give a list of completions, even if there is only one.")
    return ids_in_columns(columns, len(completions))


def _for_trl(grades: Sequence[Grade], columns: Mapping[str, Any]) -> list[float]:
    """TRL gathers a metric from all its processes, so each must log every reason, even one that did not occur."""
    if callable(log_metric := columns.get("log_metric")) and grades:
        for reason in get_args(Reason):
            log_metric(f"goldgate/{reason}", sum(grade.reason == reason for grade in grades) / len(grades))
    return [grade.reward for grade in grades]


def _result(future: Future[T]) -> T:
    try:
        return future.result()
    finally:
        future.cancel()  # This stops the work if the wait was interrupted.
