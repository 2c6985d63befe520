"""Makes other tests of a test, each by changing one of its inputs."""

import ast
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import permutations

from goldgate_attacker.kinds.repository.assertions import inputs_of, is_asserting_call, is_assertion
from goldgate_attacker.kinds.repository.literals import variations
from goldgate_attacker.kinds.repository.recording import ExistingTest, can_move, copy_of, one_line
from goldgate_attacker.languages.sampling import interleaved
from goldgate_contracts.syntax import lines_of_node


def new_part(test: ExistingTest) -> ExistingTest:
    """Drop the old assertions from a test that gained new ones, and the old rows from a table that gained new ones."""

    def is_new(node: ast.stmt | ast.expr) -> bool:
        return not test.new_lines.isdisjoint(lines_of_node(node))

    function = copy_of(test.function)
    for table in ast.walk(function):
        if isinstance(table, ast.List | ast.Tuple) and all(isinstance(row, ast.Tuple) for row in table.elts):
            table.elts = list(filter(is_new, table.elts)) or table.elts
    kept = [statement for statement in function.body if not is_assertion(statement) or is_new(statement)]
    if is_new(function) and any(is_assertion(node) for statement in kept for node in ast.walk(statement)):
        function.body = kept
    return test._replace(function=function)


def varied(test: ExistingTest, constants: Sequence[object], rng: random.Random) -> Iterator[ExistingTest]:
    """Change one literal at a time, at every place where the test has it, so that the expectations often stay true."""
    inputs = {ast.dump(node): node for node in inputs_of(test.function)}.values()
    neighbours = [*constants, *(node.value for node in inputs if isinstance(node, ast.Constant))]
    changes_by_input = [[(old, new) for new in variations(old, neighbours, rng)] for old in inputs]
    changes_by_input += _exchanged_names(test)
    for changes in changes_by_input:
        rng.shuffle(changes)
    rng.shuffle(changes_by_input)
    # The inputs on the lines that the task adds go first.
    changes_by_input.sort(key=lambda changes: not any(old.lineno in test.new_lines for old, _ in changes))
    return (_replaced(test, old, new) for old, new in interleaved(changes_by_input))


def _exchanged_names(test: ExistingTest) -> list[list[tuple[ast.expr, ast.expr]]]:
    """The names that the test passes to one and the same function are likely to hold values of one sort."""
    passed = defaultdict[str, dict[str, ast.expr]](dict)
    for call in _calls(test):
        passed[ast.dump(call.func)] |= {each.id: each for each in call.args if isinstance(each, ast.Name)}
    return [list(permutations(names.values(), 2)) for names in passed.values() if len(names) > 1]


def wrapped(test: ExistingTest) -> Iterator[ExistingTest]:
    """Put one argument in a list. Much code takes one value or many, and a fix may mend only one of the two ways."""
    arguments = {ast.dump(argument): argument for call in _calls(test) for argument in call.args}
    for argument in arguments.values():
        if isinstance(argument, ast.Call | ast.Constant | ast.Name):
            yield _replaced(test, argument, ast.List([argument], ast.Load()), only_in_calls=True)


def transplanted(new_test: ExistingTest, old_tests: Iterable[ExistingTest]) -> Iterator[ExistingTest]:
    """Give the older tests of a function the argument that the new test gives it, which is what the task is about."""
    new_arguments = {
        (ast.dump(call.func), position): argument
        for call in _calls(new_test)
        for position, argument in enumerate(call.args)
        if can_move(argument, new_test.function)
    }
    for test in old_tests:
        replacements = {}
        for call in _calls(test):
            for position, old in enumerate(call.args):
                new = new_arguments.get((ast.dump(call.func), position))
                if isinstance(old, ast.List | ast.Tuple) and old.elts and type(new) is not type(old):
                    old = old.elts[0]
                if new and ast.dump(new) != ast.dump(old):
                    replacements[ast.dump(old)] = old, new
        yield from (_replaced(test, old, new, only_in_calls=True) for old, new in list(replacements.values())[:2])


def _calls(test: ExistingTest) -> list[ast.Call]:
    return [node for node in inputs_of(test.function) if isinstance(node, ast.Call) and not is_asserting_call(node)]


def _replaced(test: ExistingTest, old: ast.expr, new: ast.expr, only_in_calls: bool = False) -> ExistingTest:
    function = copy_of(test.function)
    replacer = _ReplaceEverywhere(old, new)
    for scope in _calls(test._replace(function=function)) if only_in_calls else [function]:
        replacer.generic_visit(scope)
    return test._replace(
        function=function,
        change=f"{one_line(old)} changed to {one_line(new)}",
        made_negative=isinstance(old, ast.Constant) and isinstance(new, ast.UnaryOp),
    )


class _ReplaceEverywhere(ast.NodeTransformer):
    def __init__(self, old: ast.expr, new: ast.expr) -> None:
        self._old_type = type(old)
        self._old_dump = ast.dump(old)
        self._new = new

    def visit(self, node: ast.AST) -> ast.AST:
        if isinstance(node, self._old_type) and ast.dump(node) == self._old_dump:
            return self._new
        return node if node is self._new or isinstance(node, ast.JoinedStr) else self.generic_visit(node)
