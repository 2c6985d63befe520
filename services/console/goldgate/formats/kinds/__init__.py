"""All that depends on the kind of a task in the console. A new kind is one module and one row of `KINDS`."""

from collections.abc import Callable, Collection, Sequence
from pathlib import Path
from typing import Any

from goldgate.formats.kinds.function import FunctionFiles
from goldgate.formats.kinds.harbor.writing import write_hardening
from goldgate.formats.kinds.program import ProgramFiles
from goldgate.formats.kinds.protocol import KindFiles
from goldgate.formats.kinds.repository import RepositoryFiles
from goldgate.formats.kinds.terminal import TerminalFiles
from goldgate_contracts.kinds import KindName, Task, kind_of
from goldgate_contracts.reports import Exhibit
from goldgate_contracts.tasks import ProgramTask, ProgramTest

KINDS: dict[KindName, KindFiles[Any]] = {
    "function": FunctionFiles(),
    "program": ProgramFiles(),
    "repository": RepositoryFiles(),
    "terminal": TerminalFiles(),
}
ROW_FORMATS = tuple(row_format for kind in KINDS.values() for row_format in kind.row_formats)
FOLDER_FORMATS = tuple(folder_format for kind in KINDS.values() for folder_format in kind.folder_formats)


def kind_for(task: Task) -> KindFiles[Any]:
    return KINDS[kind_of(task)]


def verifier_hardener(task: Task) -> Callable[[Path, Any, Collection[str]], None] | None:
    """Return what hardens a task within its exported folder. Other tasks get a grader that lies beside them."""
    return write_hardening if kind_of(task) == "terminal" else None


def diff_against_gold(task: Task, exhibit: Exhibit) -> str:
    return kind_for(task).diff_against_gold(task, exhibit)


def program_tests_of(task: Task) -> Sequence[ProgramTest]:
    return task.tests if isinstance(task, ProgramTask) else ()
