"""How each kind of task is run."""

from goldgate_contracts.kinds import KindName, kind_of
from goldgate_contracts.tasks import Task
from goldgate_sandbox_gate.kinds.function.rewarding import FunctionRewarder
from goldgate_sandbox_gate.kinds.function.runner import FunctionRunner
from goldgate_sandbox_gate.kinds.machine.runner import MachineRunner
from goldgate_sandbox_gate.kinds.program.rewarding import ProgramRewarder
from goldgate_sandbox_gate.kinds.program.runner import ProgramRunner
from goldgate_sandbox_gate.kinds.protocol import TaskRunner
from goldgate_sandbox_gate.kinds.repository.rewarding import RepositoryRewarder
from goldgate_sandbox_gate.kinds.repository.runner import RepositoryRunner
from goldgate_sandbox_gate.kinds.rewarding import Rewarder
from goldgate_sandbox_gate.kinds.terminal import TerminalRewarder

KINDS: dict[KindName, type[TaskRunner]] = {
    "function": FunctionRunner,
    "program": ProgramRunner,
    "repository": RepositoryRunner,
    "terminal": MachineRunner,
}
REWARDERS: dict[KindName, type[Rewarder]] = {
    "function": FunctionRewarder,
    "program": ProgramRewarder,
    "repository": RepositoryRewarder,
    "terminal": TerminalRewarder,
}


def runner_class(task: Task) -> type[TaskRunner]:
    return KINDS[kind_of(task)]


def rewarder_class(task: Task) -> type[Rewarder]:
    return REWARDERS[kind_of(task)]
