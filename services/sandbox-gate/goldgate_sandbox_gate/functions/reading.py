"""What the gate needs to read from a task's code. It parses here, and runs only in the sandbox."""

import ast
import re
import textwrap

from goldgate_contracts.syntax import functions_of
from goldgate_contracts.tasks import FunctionTask, Problem

_IMPORT = re.compile(r"^[ \t]*(?:from|import)[ \t]+([A-Za-z]\w*)", re.MULTILINE)


def imported_modules(task: FunctionTask) -> list[str]:
    if task.problem.grader == "evalplus":
        return sorted({"json", *_IMPORT.findall(task.problem.gold)})
    return sorted(set(_IMPORT.findall(f"{task.problem.gold}\n{task.tests}")))


def functions_to_write(problem: Problem) -> list[str]:
    given = set(functions_of(problem.starter)) - {problem.entry_point}
    return [name for name in functions_of(problem.gold) if name not in given]


def doing_nothing(problem: Problem) -> str:
    return f"{problem.gold}\n\ndef {problem.entry_point}(*arguments, **keywords):\n    pass\n"


def contract_source(task: FunctionTask) -> str:
    """The contract as a function with the entry point's parameters."""
    function = functions_of(task.problem.gold).get(task.problem.entry_point or "")
    if not task.contract or not function:
        return ""
    return f"def contract({ast.unparse(function.args)}):\n{textwrap.indent(textwrap.dedent(task.contract), '    ')}\n"
