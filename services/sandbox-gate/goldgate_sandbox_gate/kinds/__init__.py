"""How each kind of task is run."""

from goldgate_contracts.kinds import KindName, kind_of
from goldgate_contracts.tasks import Task
from goldgate_sandbox_gate.kinds.function.runner import FunctionRunner
from goldgate_sandbox_gate.kinds.program.runner import ProgramRunner
from goldgate_sandbox_gate.kinds.protocol import TaskRunner
from goldgate_sandbox_gate.kinds.repository.runner import RepositoryRunner
from goldgate_sandbox_gate.kinds.terminal import TerminalRunner

KINDS: dict[KindName, type[TaskRunner]] = {
    "function": FunctionRunner,
    "program": ProgramRunner,
    "repository": RepositoryRunner,
    "terminal": TerminalRunner,
}


def runner_class(task: Task) -> type[TaskRunner]:
    return KINDS[kind_of(task)]
