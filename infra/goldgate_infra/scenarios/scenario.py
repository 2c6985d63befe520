"""A scenario, and the text in which it travels between services."""

import ast
from collections.abc import Iterator, Mapping
from itertools import zip_longest
from typing import Any, Literal, NamedTuple, Self

from goldgate_contracts.values import OpaqueError, parse, render

HOLE = "__input__"
OBSERVED, EXPECTED = "__observed__", "__expected__"
_PREFIX = "scenario "


class Step(NamedTuple):
    code: str
    """One statement, with `HOLE` in place of each input."""
    inputs: tuple[Any, ...] = ()

    @property
    def source(self) -> str:
        pieces = zip_longest(self.code.split(HOLE), map(render, self.inputs), fillvalue="")
        return "".join(code + value for code, value in pieces)


class Check(NamedTuple):
    """What the task's test does with the value that a scenario observes."""

    kind: Literal["equal", "truth", "condition", "choice", "bound", "raises", "helper"]
    """A `condition` is about the result, such as a call to a checker. A `choice` accepts one of several values.

    A `helper` of the tests takes the inputs, calls the solution, and makes its own assertions.
    """
    form: str = ""
    """For `equal`, the test's assertion with `OBSERVED` and `EXPECTED` in it. For `raises`, the error's name."""

    @property
    def is_checker(self) -> bool:
        """Whether it holds of every right answer, so that a test needs no result of gold's."""
        return self.kind in ("condition", "helper")


class Scenario(NamedTuple):
    steps: tuple[Step, ...]
    """The last line of the last step is the expression that is observed."""
    check: Check
    test_class: str = ""
    """The class of the test that it came from, if that has one."""
    needs_instance: bool = False
    """Whether it runs as a method of that class, between its set-up and its tear-down."""

    @property
    def source(self) -> str:
        return "\n".join(step.source for step in self.steps)

    @property
    def text(self) -> str:
        return _PREFIX + render(self)

    @classmethod
    def from_text(cls, text: str) -> Self | None:
        """Return None for any other text, such as the arguments of a plain call."""
        if not text.startswith(_PREFIX):
            return None
        try:
            fields: Any = parse(text.removeprefix(_PREFIX))
            steps, check, test_class, needs_instance = fields
            scenario = cls(tuple(Step(*step) for step in steps), Check(*check), test_class, needs_instance)
            fills_its_holes = all(step.code.count(HOLE) == len(step.inputs) for step in scenario.steps)
            hash(scenario.ending)
        except (OpaqueError, TypeError, ValueError, AttributeError, IndexError):
            return None
        return scenario if fills_its_holes else None

    @property
    def ending(self) -> tuple[object, ...]:
        """All that the attacker must take unchanged from one of the task's own scenarios."""
        return self.steps[-1].code, self.check, self.test_class, self.needs_instance

    def split(self) -> tuple[str, str]:
        """Return the source up to the observed expression, with the indentation of its line, and that expression."""
        source = self.source
        observed = source.rpartition("\n")[2].lstrip()
        return source.removesuffix(observed), observed


def names_in(node: ast.AST) -> Iterator[str]:
    return (part.id for part in ast.walk(node) if isinstance(part, ast.Name))


def bound_by(statement: ast.AST) -> set[str]:
    """Return the names that a statement assigns, imports or defines."""
    if isinstance(statement, ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef):
        return {statement.name}
    if isinstance(statement, ast.Name):
        return {statement.id} if isinstance(statement.ctx, ast.Store) else set()
    if isinstance(statement, ast.alias):
        return {(statement.asname or statement.name).partition(".")[0]}
    if isinstance(statement, ast.comprehension):
        return set()
    return {name for child in ast.iter_child_nodes(statement) for name in bound_by(child)}


def last_name(node: ast.AST) -> str:
    """Return `c` for `c`, `a.b.c`, `a.c()` and `a.c[0]`."""
    match node:
        case ast.Name(id=name) | ast.Attribute(attr=name):
            return name
        case ast.Call(func=inner) | ast.Subscript(value=inner):
            return last_name(inner)
    return ""


def is_literal(node: ast.AST) -> bool:
    try:
        ast.literal_eval(node)
    except (ValueError, TypeError, RecursionError):
        return False
    return True


def substituted(node: ast.AST, replacements: Mapping[str, ast.expr]) -> Any:
    """Return a copy in which each of these names, and each of these `self.name`, is replaced where it is used."""
    if isinstance(node, ast.Name) and node.id in replacements:
        return replacements[node.id]
    if isinstance(node, ast.Attribute) and last_name(node.value) == "self" and f"self.{node.attr}" in replacements:
        return ast.Name(last_name(replacements[f"self.{node.attr}"]), node.ctx)

    def copied(value: Any) -> Any:
        if isinstance(value, list):
            return [copied(item) for item in value]
        return substituted(value, replacements) if isinstance(value, ast.AST) else value

    return ast.copy_location(type(node)(**{name: copied(value) for name, value in ast.iter_fields(node)}), node)
