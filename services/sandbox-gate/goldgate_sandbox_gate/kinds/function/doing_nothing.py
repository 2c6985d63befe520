"""Makes the solution that does nothing, which a task's tests must reject."""

import ast

from goldgate_contracts.syntax import definitions, parse_module
from goldgate_contracts.tasks import Problem, Solution
from goldgate_infra.scenarios.interface import Interface

_NOTHING = "lambda *arguments, **keywords: None"


def doing_nothing(problem: Problem) -> Solution:
    """Return gold with functions and public methods that only return None. Its classes stay, for the tests to use."""
    interface = Interface(problem)
    functions = [
        f"{owner}.{function.name}" if owner else function.name
        for owner, function in definitions(parse_module(problem.gold) or ast.Module([], []))
        if (owner in interface.classes and not function.name.startswith("_"))
        or (not owner and function.name in interface.names)
    ]
    if not functions and not interface.entry_name:  # Gold holds only data, which would otherwise stay as it is.
        return Solution()
    if not functions or interface.entry_name in interface.names - interface.classes:
        functions.append(interface.entry_name)
    return Solution(
        source="\n".join([problem.gold, *(f"{name} = {_NOTHING}" for name in dict.fromkeys(functions)), ""])
    )
