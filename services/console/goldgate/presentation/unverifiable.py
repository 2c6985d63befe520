"""Groups an audit's unverifiable tasks by their cause, so that one missing library reads as one problem."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from goldgate.presentation.wording import counted
from goldgate_contracts.reports import TaskReport
from goldgate_contracts.text import shortened

NOTHING_VERIFIED = "No task could be verified, so this audit says nothing about any task's tests."
CAUSES_LISTED = 10
_IDS_LISTED = 3
_MAX_REASON_LENGTH = 400


class Cause(NamedTuple):
    reason: str
    task_ids: Sequence[str]

    @property
    def tasks(self) -> str:
        """Names the tasks, as in "12 tasks (a, b, c, …)"."""
        if len(self.task_ids) == 1:
            return self.task_ids[0]
        listed = [*self.task_ids[:_IDS_LISTED], *(["…"] if len(self.task_ids) > _IDS_LISTED else [])]
        return f"{counted(len(self.task_ids), 'task')} ({', '.join(listed)})"


def causes_in(reports: Iterable[TaskReport]) -> list[Cause]:
    return causes_of([(report.id, report.reason) for report in reports if report.verdict == "unverifiable"])


def causes_of(reasons: Sequence[tuple[str, str]]) -> list[Cause]:
    """Group pairs of a task's id and its reason, the largest group first.

    If there are too many to list, the reasons that occur only once are grouped by their words before the first colon.
    """
    counts = Counter(reason for _, reason in reasons)
    groups = defaultdict[str, list[tuple[str, str]]](list)
    for task_id, reason in reasons:
        is_merged = counts[reason] == 1 and len(counts) > CAUSES_LISTED
        groups[reason.partition(": ")[0] if is_merged else reason].append((task_id, reason))
    causes = []
    for opening, members in groups.items():
        reason = members[0][1]
        if any(other != reason for _, other in members):
            reason = f"{opening}, in several ways, such as{reason.removeprefix(opening)}"
        causes.append(Cause(shortened(reason, _MAX_REASON_LENGTH), [task_id for task_id, _ in members]))
    return sorted(causes, key=lambda cause: -len(cause.task_ids))
