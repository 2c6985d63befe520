"""Chooses the tasks of an audit on which the cheats are tried."""

from collections import Counter

from goldgate_contracts.tasks import RepositoryTask, Task


class CheatSample:
    def __init__(self, size: int | None) -> None:
        self._size = size
        self._seen: Counter[tuple[str, str]] = Counter()

    def always_includes(self, task: Task) -> bool:
        return self._size is None or not isinstance(task, RepositoryTask)

    def offer(self, task: Task) -> bool:
        if self._size is None or not isinstance(task, RepositoryTask):
            return True
        self._seen[task.grader, task.log_format] += 1
        return self._seen[task.grader, task.log_format] <= self._size
