"""Splits an assertion into what it observes of the solution, and what it does with that."""

import ast
import re
from collections.abc import Callable, Iterator
from typing import NamedTuple

from goldgate_infra.scenarios.scenario import EXPECTED, OBSERVED, Check, is_literal, last_name

Closeness = Callable[[ast.expr], int]
"""Says how directly an expression comes from the solution. Of two sides, the closer one is what the test observes."""
RESULT = 2
"""The closeness of something that the solution has computed."""

_COMPARES_TWO_VALUES = re.compile(r"same|equal|close|identical|compare|almost|approx", re.IGNORECASE)
_AS_EXPRESSION = {
    "assertTrue": "{0}",
    "assertFalse": "not {0}",
    "assertIs": "{0} is {1}",
    "assertIsNot": "{0} is not {1}",
    "assertIsNone": "{0} is None",
    "assertIsNotNone": "{0} is not None",
    "assertIn": "{0} in {1}",
    "assertNotIn": "{0} not in {1}",
    "assertIsInstance": "isinstance({0}, {1})",
    "assertNotEqual": "{0} != {1}",
    "assertGreater": "{0} > {1}",
    "assertGreaterEqual": "{0} >= {1}",
    "assertLess": "{0} < {1}",
    "assertLessEqual": "{0} <= {1}",
}
_EQUAL = Check("equal", f"assert {OBSERVED} == {EXPECTED}")


class Observed(NamedTuple):
    value: ast.expr
    check: Check
    comparison: ast.expr | None = None
    """For a bound, the whole comparison."""


def is_assertion(statement: ast.AST) -> bool:
    match statement:
        case ast.Expr(value=ast.Call(func=ast.Attribute(attr=name))):
            return name.startswith(("assert", "fail"))
    return isinstance(statement, ast.Assert) or expected_error(statement) is not None


def compares_two_values(call: ast.Call) -> bool:
    """Say whether the call stands for `==`, as `assertEqual` or a helper named `is_close` does."""
    return len(call.args) > 1 and bool(_COMPARES_TWO_VALUES.search(last_name(call)))


def expected_error(statement: ast.AST) -> Observed | None:
    """Recognise the three ways in which tests expect an error: a `with`, a call, and a `try` that must not end."""
    match statement:
        case ast.With(
            items=[ast.withitem(context_expr=ast.Call(args=[error, *_]) as context)],
            body=[ast.Expr(value=value) | ast.Assign(value=value)],
        ) if last_name(context).startswith(("raises", "assertRaises")):
            return Observed(value, Check("raises", last_name(error)))
        case ast.Expr(value=ast.Call(args=[error, function, *arguments]) as call) if last_name(call) == "assertRaises":
            return Observed(ast.Call(function, arguments, call.keywords), Check("raises", last_name(error)))
        case ast.Try(
            body=[ast.Expr(value=value) | ast.Assign(value=value), *rest],
            handlers=[ast.ExceptHandler(type=ast.expr() as error), *_],
        ) if all(is_assertion(other) or isinstance(other, ast.Raise) for other in rest):
            return Observed(value, Check("raises", last_name(error)))
    return None


def observed_by(assertion: ast.stmt, closeness: Closeness, is_shared: bool = False) -> Iterator[Observed]:
    """A bound that is shared by several cases is a checker's condition, unless each case brings its own limit."""
    for observed in _observed_by(assertion, closeness):
        bound = observed.comparison
        sides = (bound.left, *bound.comparators) if isinstance(bound, ast.Compare) and is_shared else ()
        if bound and sides and all(is_literal(side) or closeness(side) > 0 for side in sides):
            yield Observed(bound, Check("condition"))
        else:
            yield observed


def _observed_by(assertion: ast.stmt, closeness: Closeness) -> Iterator[Observed]:
    if raised := expected_error(assertion):
        yield raised
        return
    match assertion:
        case ast.Assert(test=test):
            yield from _in_expression(test, closeness)
        case ast.Expr(value=ast.Call(args=[_, *_]) as call) if pattern := _AS_EXPRESSION.get(last_name(call)):
            operands = [f"({ast.unparse(argument)})" for argument in call.args]
            yield from _in_expression(ast.parse(pattern.format(*operands, None), mode="eval").body, closeness)
        case ast.Expr(value=ast.Call() as call) if compares_two_values(call):
            yield _in_comparing_call(call, "{}", closeness)


def _in_expression(test: ast.expr, closeness: Closeness) -> Iterator[Observed]:
    match test:
        case ast.BoolOp(op=ast.And(), values=parts):
            for part in parts:
                yield from _in_expression(part, closeness)
        case ast.BoolOp(values=[first, *_]):
            yield from (Observed(value, Check("choice")) for value, *_ in _in_expression(first, closeness))
        case ast.UnaryOp(op=ast.Not(), operand=operand) if not isinstance(operand, ast.Compare | ast.BoolOp):
            yield Observed(operand, Check("truth"))
        case ast.Compare(
            left=ast.Call(args=[ast.BinOp(left=left, op=ast.Sub(), right=right)]) as distance,
            ops=[ast.Lt() | ast.LtE()],
            comparators=[tolerance],
        ) if last_name(distance) in ("abs", "fabs") and is_literal(tolerance):
            form = f"assert abs({OBSERVED} - {EXPECTED}) <= {ast.unparse(tolerance)}"
            yield Observed(max(left, right, key=closeness), Check("equal", form))
        case ast.Compare(left=left, ops=[operator], comparators=[right]):
            yield _in_comparison(test, left, operator, right, closeness)
        case ast.Compare(left=left, comparators=others):
            yield Observed(max(left, *others, key=closeness), Check("bound"), test)
        case ast.Call(args=[first, second, *_]) if compares_two_values(test) and (
            not _is_result(test, closeness) or max(closeness(first), closeness(second)) >= RESULT
        ):
            yield _in_comparing_call(test, "assert {}", closeness)
        case ast.Call(args=[_, *_]) if not _is_result(test, closeness):
            yield Observed(test, Check("condition"))
        case _:
            yield Observed(test, Check("truth"))


def _is_result(call: ast.Call, closeness: Closeness) -> bool:
    return closeness(call.func) >= RESULT


def _in_comparison(
    test: ast.expr, left: ast.expr, operator: ast.cmpop, right: ast.expr, closeness: Closeness
) -> Observed:
    value, other = (right, left) if closeness(right) > closeness(left) else (left, right)
    is_constant = isinstance(other, ast.Constant)
    if closeness(other) >= RESULT or (isinstance(operator, ast.Is | ast.IsNot) and not is_constant):
        return Observed(test, Check("condition"))
    match operator:
        case ast.Eq() if isinstance(other, ast.Call) and last_name(other) == "approx":
            approx = ast.Call(other.func, [ast.Name(EXPECTED), *other.args[1:]], other.keywords)
            return Observed(value, Check("equal", f"assert {OBSERVED} == {ast.unparse(approx)}"))
        case ast.Eq() | ast.Is():
            return Observed(value, _EQUAL)
        case ast.IsNot():
            return Observed(test, Check("truth"))
        case ast.In() | ast.NotIn():
            return Observed(value, Check("choice")) if value is left else Observed(test, Check("condition"))
    return Observed(value, Check("bound"), test)


def _in_comparing_call(call: ast.Call, statement: str, closeness: Closeness) -> Observed:
    """The call's other arguments stay, because they hold its tolerance. A message would no longer be true."""
    first, second, *rest = call.args
    if min(closeness(first), closeness(second)) >= RESULT:
        return Observed(ast.Compare(first, [ast.Eq()], [second]), Check("condition"))
    value = max(first, second, key=closeness)
    settings = [extra for extra in rest if isinstance(extra, ast.Constant) and not isinstance(extra.value, str)]
    keywords = [keyword for keyword in call.keywords if not (keyword.arg or "").endswith("msg")]
    form = ast.Call(call.func, [ast.Name(OBSERVED), ast.Name(EXPECTED), *settings], keywords)
    return Observed(value, Check("equal", statement.format(ast.unparse(form))))
