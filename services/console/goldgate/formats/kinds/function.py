"""Function tasks, whose solutions are Python source."""

from goldgate.formats.kinds.function_formats import EvalPlus, HumanEval, Mbpp, Plain, SanitizedMbpp
from goldgate.formats.kinds.protocol import KindFiles, RolloutTexts
from goldgate_contracts.diffs import unified
from goldgate_contracts.reports import Exhibit
from goldgate_contracts.syntax import functions_of
from goldgate_contracts.tasks import SOLUTION_FILE, FunctionTask


class FunctionFiles(KindFiles[FunctionTask]):
    row_formats = HumanEval, EvalPlus, Mbpp, SanitizedMbpp, Plain
    folder_formats = ()
    rollout_fields = "completion", "solution"

    def source_of_completion(self, task: FunctionTask, code: str) -> str:
        starter = task.problem.starter
        if task.problem.entry_point not in functions_of(code):
            return starter + code  # A function's body continues the prompt.
        # A whole function may still need the starter's imports and helpers, if the starter is valid on its own.
        return f"{starter}\n{code}" if functions_of(starter) else code

    def source_of_rollout(self, task: FunctionTask, texts: RolloutTexts) -> str:
        return texts.solution or task.problem.starter + texts.completion

    def diff_against_gold(self, task: FunctionTask, exhibit: Exhibit) -> str:
        return unified(SOLUTION_FILE, f"{task.problem.gold.rstrip()}\n", f"{exhibit.candidate.rstrip()}\n")
