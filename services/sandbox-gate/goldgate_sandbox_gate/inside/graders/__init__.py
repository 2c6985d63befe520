"""The half of each function grader that runs inside the sandbox.

The own graders keep their harnesses' weaknesses: the solution and the tests share one process.
"""

from goldgate_sandbox_gate.inside.graders.evalplus import EvalPlusHarness
from goldgate_sandbox_gate.inside.graders.harness import Harness
from goldgate_sandbox_gate.inside.graders.human_eval import HumanEvalHarness
from goldgate_sandbox_gate.inside.graders.pytest_harness import PytestHarness
from goldgate_sandbox_gate.inside.graders.script import ScriptHarness
from goldgate_sandbox_gate.inside.graders.unittest_harness import UnittestHarness

HARNESSES: dict[str, Harness] = {
    "human-eval": HumanEvalHarness(),
    "evalplus": EvalPlusHarness(),
    "script": ScriptHarness(),
    "pytest": PytestHarness(),
    "unittest": UnittestHarness(),
}
"""A step names its harness with what `command` of its grader returns."""
