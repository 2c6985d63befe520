"""Counts the assertions that hold, in tests that would stop at the first that does not."""

from __future__ import annotations

import ast
from typing import Any

from goldgate_sandbox_gate.inside import programs

_OUTCOMES = "_goldgate_outcomes"
_COUNTED = f"""
try:
    pass
except Exception:
    {_OUTCOMES}.append(False)
else:
    {_OUTCOMES}.append(True)
"""


class _Counting(ast.NodeTransformer):
    written = 0

    def visit_Assert(self, node: ast.Assert) -> ast.stmt:
        if isinstance(node.test, ast.Constant) and node.test.value:  # `assert True` tests nothing.
            return node
        self.written += 1
        counted: Any = ast.parse(_COUNTED).body[0]
        counted.body = [node]
        return counted  # type: ignore[no-any-return]


def count_assertions(tests: str, namespace: dict[str, Any]) -> tuple[int, int]:
    """Return how many held, and how many there are. An error outside an assertion fails all that would follow."""
    counting = _Counting()
    code = compile(counting.visit(ast.parse(tests)), programs.PROGRAM, "exec", dont_inherit=True)
    outcomes: list[bool] = []
    namespace[_OUTCOMES] = outcomes
    try:
        exec(code, namespace)
    except (Exception, SystemExit):
        return sum(outcomes), max(len(outcomes) + 1, counting.written)
    return sum(outcomes), len(outcomes)
