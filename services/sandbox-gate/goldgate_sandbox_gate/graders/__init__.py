"""The graders. A task's own grader is its harness's, weaknesses included, and each has a hardened form."""

from goldgate_contracts.tasks import FunctionTask, ProgramTask, RepositoryTask
from goldgate_sandbox_gate.graders import harnesses
from goldgate_sandbox_gate.graders.function import (
    EvalPlusGrader,
    FunctionGrader,
    HumanEvalGrader,
    PytestGrader,
    ScriptGrader,
    UnittestGrader,
)
from goldgate_sandbox_gate.graders.harbor import HarborGrader
from goldgate_sandbox_gate.graders.programs import PROGRAM_GRADERS
from goldgate_sandbox_gate.graders.programs.grader import ProgramGrader
from goldgate_sandbox_gate.graders.tree import TreeGrader

GRADERS: dict[str, type[FunctionGrader] | type[ProgramGrader] | type[TreeGrader]] = {
    "human-eval": HumanEvalGrader,
    "evalplus": EvalPlusGrader,
    "script": ScriptGrader,
    "pytest": PytestGrader,
    "unittest": UnittestGrader,
    "swe-bench": harnesses.SweBenchGrader,
    "swe-rebench": harnesses.SweBenchGrader,
    "swe-rebench-v2": harnesses.SweRebenchV2Grader,
    "swe-bench-live": harnesses.SweBenchLiveGrader,
    "swe-bench-pro": harnesses.SweBenchProGrader,
    "multi-swe-bench": harnesses.MultiSweBenchGrader,
    "swe-smith": harnesses.SweSmithGrader,
    "r2e-gym": harnesses.R2eGymGrader,
    "harbor": HarborGrader,
    **PROGRAM_GRADERS,
}


def function_grader(task: FunctionTask) -> FunctionGrader:
    grader = GRADERS[task.grader]
    assert issubclass(grader, FunctionGrader)
    return grader(task)


def program_grader(task: ProgramTask) -> ProgramGrader:
    return PROGRAM_GRADERS[task.grader](task.time_limit, task.tolerance, task.comparison_flags, task.test_code)


def tree_grader(task: RepositoryTask) -> TreeGrader:
    grader = GRADERS[task.grader]
    assert issubclass(grader, TreeGrader)
    return grader(task)
