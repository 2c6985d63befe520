"""Reads the sandbox-gate's survey of a repository task's tree."""

from collections.abc import Sequence

from goldgate_contracts import jobs
from goldgate_contracts.evidence import FileChange
from goldgate_contracts.tasks import File


def files_after(changes: Sequence[FileChange]) -> tuple[File, ...]:
    return tuple(File(path=change.path, text=change.after) for change in changes)


def ordered_test_files(survey: jobs.TreeSurveyed, related_to_others: Sequence[File] = ()) -> tuple[File, ...]:
    """Return the task's files that define tests, then its other test files, and then the related ones."""
    own = sorted(files_after(survey.tests), key=lambda file: "def test" not in (file.text or ""))
    return tuple(dict.fromkeys([*own, *related_to_others, *survey.related]))
