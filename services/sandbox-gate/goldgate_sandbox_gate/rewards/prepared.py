"""Keeps tasks prepared, and grades attempts at them. All of this runs in the lane's threads."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from typing import NamedTuple

from cachetools import LRUCache, cached

from goldgate_contracts.jobs import sandbox_for
from goldgate_contracts.kinds import with_gold
from goldgate_contracts.rewards import Attempt, Grade, NoGrade, RewardTerms
from goldgate_contracts.tasks import SandboxName, Solution, Task
from goldgate_infra.errors import GoldgateError
from goldgate_sandbox_gate.environments.sites import Sites
from goldgate_sandbox_gate.kinds import rewarder_class
from goldgate_sandbox_gate.kinds.rewarding import Rewarder
from goldgate_sandbox_gate.running.workspace import Workspace

SLOW = NoGrade(why="slow")
_IDLE_SECONDS = 900
"""A trainer may spend minutes between two batches, and should then find the sandboxes warm."""
_MAX_BYTES = 2**30
_BYTES_BESIDE_TEXT = 16 * 1024

log = logging.getLogger(__name__)


class _RefusalError(Exception):
    """The task gives no reward. The message follows the task's name in a sentence."""


class _Prepared(NamedTuple):
    rewarder: Rewarder
    size: int


class PreparedTasks:
    def __init__(self, sites: Sites, task_of: Callable[[str], Task], solution_of: Callable[[str], Solution]) -> None:
        self._sites = sites
        self._task_of = task_of
        self._solution_of = solution_of
        kept = LRUCache[object, _Prepared](_MAX_BYTES, getsizeof=lambda prepared: prepared.size)
        self._prepared = cached(kept, condition=threading.Condition())(self._prepare)

    def grade(self, attempts: Sequence[Attempt], terms: RewardTerms, quick: bool) -> list[Grade | NoGrade]:
        """After a failure in a quick round, each attempt comes again alone. So it fails only the one that caused it."""
        try:
            return self._grade(attempts, terms, quick)
        except Exception as error:
            log.exception("A reward could not be graded.")
            return [SLOW if quick else NoGrade(why="failed", message=str(error) or repr(error))] * len(attempts)

    def _grade(self, attempts: Sequence[Attempt], terms: RewardTerms, quick: bool) -> list[Grade | NoGrade]:
        results: list[Grade | NoGrade] = [SLOW] * len(attempts)
        by_kind = defaultdict[type[Rewarder], dict[int, tuple[Rewarder, Solution]]](dict)
        refusals: dict[str, NoGrade] = {}
        for at, attempt in enumerate(attempts):
            try:
                if attempt.task not in refusals:
                    rewarder = self._prepared(attempt.task, terms.sandbox).rewarder
                    by_kind[type(rewarder)][at] = rewarder, self._solution_in(attempt)
            except _RefusalError as refusal:
                refusals[attempt.task] = NoGrade(why="refused", message=str(refusal))
            results[at] = refusals.get(attempt.task, SLOW)
        for kind, pairs in by_kind.items():
            if quick:
                grades = kind.grade_quickly(list(pairs.values()), terms)
            else:
                grades = [rewarder.grade(solution, terms) for rewarder, solution in pairs.values()]
            for at, grade in zip(pairs, grades, strict=True):
                results[at] = grade or SLOW
        return results

    def _solution_in(self, attempt: Attempt) -> Solution:
        return self._solution_of(attempt.solution) if isinstance(attempt.solution, str) else attempt.solution

    def _prepare(self, task_hash: str, sandbox: SandboxName | None) -> _Prepared:
        """A refusal is not kept, so the owner can mend its cause without a restart."""
        task = self._task_of(task_hash)
        if missing := with_gold(task, Solution(source="pass")).missing_requirement:
            raise _RefusalError(f"gives no reward. {missing} Leave the task out.")
        try:
            site = self._sites.site(sandbox_for(task, sandbox), task.environment)._replace(idle_seconds=_IDLE_SECONDS)
        except GoldgateError as error:
            raise _RefusalError(f"cannot be graded here. {error}") from error
        workspace = Workspace(site, self._sites.limits(task.environment), self._sites.archives)
        try:
            rewarder = rewarder_class(task)(task, workspace)
        except GoldgateError as error:
            raise _RefusalError(f"gives no reward, because {error}") from error
        return _Prepared(rewarder, 2 * len(task.model_dump_json()) + _BYTES_BESIDE_TEXT)
