"""Holds all that the scorer does differently for each kind of task. To add a kind, write a `Kind` and list it here."""

from typing import Any

from goldgate_contracts.kinds import KindName, kind_of
from goldgate_contracts.tasks import Task
from goldgate_scorer.kinds.function import FunctionKind
from goldgate_scorer.kinds.program import ProgramKind
from goldgate_scorer.kinds.protocol import Kind
from goldgate_scorer.kinds.repository import RepositoryKind
from goldgate_scorer.kinds.terminal import TerminalKind

KINDS: dict[KindName, Kind[Any]] = {
    "function": FunctionKind(),
    "program": ProgramKind(),
    "repository": RepositoryKind(),
    "terminal": TerminalKind(),
}


def kind_for(task: Task) -> Kind[Task]:
    return KINDS[kind_of(task)]
