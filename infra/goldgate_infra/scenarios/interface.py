"""What the solver must write: the names that gold defines, and their parameters."""

import ast
from collections.abc import Iterator
from functools import cache

from goldgate_contracts.syntax import Function, definitions, parse_module
from goldgate_contracts.tasks import FunctionTask, Problem
from goldgate_infra.scenarios.scenario import HOLE, Scenario, bound_by, last_name


class Interface:
    def __init__(self, problem: Problem) -> None:
        gold = parse_module(problem.gold) or ast.Module([], [])
        starter_lines = problem.starter.count("\n")
        owner, _, self.entry_name = (problem.entry_point or "").rpartition(".")
        self._entry_owner = owner.partition("(")[0]
        own = [
            node
            for node in gold.body
            if isinstance(node, Function | ast.ClassDef | ast.Assign | ast.AnnAssign)
            and ((node.end_lineno or 0) > starter_lines or self.entry_name in bound_by(node))
        ]
        self.names = {name for node in own for name in bound_by(node)}
        """The top-level names, without the imports and the helpers that the solver is given."""
        self.classes = {node.name for node in own if isinstance(node, ast.ClassDef)}
        self.parameters = dict(_parameters(ast.Module(list(own), [])))
        """The parameters of each function, method and class, without `self`."""
        self.labels = cache(self._labels)

    def parameter_names(self, callee: str) -> list[str]:
        arguments = self.parameters.get(callee)
        return [parameter.arg for parameter in (*arguments.posonlyargs, *arguments.args)] if arguments else []

    def is_call(self, node: ast.AST) -> bool:
        """Say whether the node calls something that the solver wrote."""
        return isinstance(node, ast.Call) and (last_name(node) in self.parameters or last_name(node) in self.names)

    def only_calls_entry_point(self, scenario: Scenario) -> bool:
        """Say whether a plain call of the entry point sees all that the scenario does."""
        tree = ast.parse(scenario.source)
        called = {last_name(node) for node in ast.walk(tree) if self.is_call(node)} - {self._entry_owner}
        observes_it = any(last_name(node) == self.entry_name for node in ast.walk(tree.body[-1]))
        is_simple = scenario.check.kind != "raises" and not isinstance(tree.body[-1], ast.With)
        return called == {self.entry_name} and observes_it and is_simple and not scenario.needs_instance

    def _labels(self, code: str) -> tuple[str, ...]:
        """Name what each hole of a step feeds, as `callee.parameter`. Holes with one label hold like values."""
        holes = sorted(self._holes(ast.parse(code), "", within_solution_call=False))
        return tuple(label for _, _, label in holes)

    def _holes(self, node: ast.AST, label: str, within_solution_call: bool) -> Iterator[tuple[int, int, str]]:
        if isinstance(node, ast.Name) and node.id == HOLE:
            yield node.lineno, node.col_offset, label
        elif isinstance(node, ast.Call) and (self.is_call(node) or not within_solution_call):
            callee = last_name(node)
            names = dict(enumerate(self.parameter_names(callee)))
            arguments = [(names.get(place, str(place)), value) for place, value in enumerate(node.args)]
            yield from self._holes(node.func, label, within_solution_call)
            for name, value in (*arguments, *((keyword.arg, keyword.value) for keyword in node.keywords)):
                yield from self._holes(value, f"{callee}.{name}", self.is_call(node))
        else:
            if isinstance(node, ast.Assign):
                label = f".{last_name(node.targets[0])}"
            for child in ast.iter_child_nodes(node):
                yield from self._holes(child, label, within_solution_call)


def contract_parameters(task: FunctionTask) -> ast.arguments | None:
    """Return the parameters that the task's contract speaks of, or None if it has no contract that can be applied."""
    interface = Interface(task.problem) if task.contract else None
    if not interface or interface.entry_name in interface.classes:
        return None
    return interface.parameters.get(interface.entry_name)


def _parameters(module: ast.Module) -> Iterator[tuple[str, ast.arguments]]:
    found = {}
    for owner, function in definitions(module):
        is_static = any(last_name(decorator) == "staticmethod" for decorator in function.decorator_list)
        arguments = ast.arguments(**dict(ast.iter_fields(function.args)))
        if owner and not is_static:
            if arguments.posonlyargs:
                arguments.posonlyargs = arguments.posonlyargs[1:]
            else:
                arguments.args = arguments.args[1:]
        found[owner if function.name == "__init__" else function.name] = arguments
    yield from found.items()
    for node in module.body:
        match node:
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Lambda(args=arguments)):
                yield name, arguments
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Name(id=original)) if original in found:
                yield name, found[original]
