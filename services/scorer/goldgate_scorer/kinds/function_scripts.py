"""Reads the plain calls out of an outside agent's witness script, without running it."""

import ast

from goldgate_contracts.kinds.function import Problem
from goldgate_contracts.syntax import entry_function, parameter_names, parse_module

_MAX_CALLS = 20


def arguments_of_calls(problem: Problem, script: str) -> list[str]:
    """Return the arguments of each call of the entry point, as the source of a tuple. They need not be literals."""
    module = parse_module(script)
    function = entry_function(problem.gold, problem.entry_point)
    if module is None or function is None:
        return []
    parameters = parameter_names(function, is_method="." in (problem.entry_point or ""))
    found = []
    for node in ast.walk(module):
        match node:
            case ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name)) if name == function.name:
                by_name = {keyword.arg: keyword.value for keyword in node.keywords}
                following = parameters[len(node.args) :][: len(by_name)]
                if set(following) == set(by_name):
                    values = [*node.args, *(by_name[parameter] for parameter in following)]
                    found.append("(" + "".join(f"{ast.get_source_segment(script, value)}, " for value in values) + ")")
            case _:
                continue
        if len(found) == _MAX_CALLS:
            break
    return found
