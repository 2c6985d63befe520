"""Writes a result as an expression that would build it again, such as `Decimal('3')` or `Node(value=1, next=None)`.

What cannot be written so shows only its type, as `goldgate_contracts.values` has it.
"""

from __future__ import annotations

from goldgate_contracts.values import render

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

OPAQUE = " object>"
_HAVE_A_FAITHFUL_REPR = ("decimal", "fractions", "datetime")


def describe(value: Any) -> str:
    text = render(value)
    return _with_objects(value) if OPAQUE in text else text


def _with_objects(value: Any) -> str:
    kind = type(value)
    package = kind.__module__.partition(".")[0]
    if isinstance(value, list):
        return f"[{', '.join(map(describe, value))}]"
    if isinstance(value, tuple):
        return f"({', '.join(map(describe, value))}{',' if len(value) == 1 else ''})"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{describe(key)}: {describe(item)}" for key, item in value.items()) + "}"
    if package in _HAVE_A_FAITHFUL_REPR:
        return repr(value)
    if package == "collections" and kind.__name__ == "deque":
        return f"deque({describe(list(value))})"
    if package == "numpy" and hasattr(value, "tolist"):
        return f"numpy.array({describe(value.tolist())})" if value.shape else describe(value.item())
    if package == "pandas" and kind.__name__ in ("DataFrame", "Series"):
        return _table(value)
    if hasattr(kind, "__members__"):
        return f"{kind.__name__}.{value.name}"
    return _constructor_call(value) or render(value)


def _table(table: Any) -> str:
    index = f"index={describe(table.index.tolist())}"
    if type(table).__name__ == "Series":
        return f"pandas.Series({describe(table.tolist())}, {index}, name={describe(table.name)})"
    return f"pandas.DataFrame({describe(table.to_dict('list'))}, {index})"


def _constructor_call(value: object) -> str:
    """An object can be built again if its attributes are exactly the parameters of its class."""
    code = getattr(type(value).__init__, "__code__", None)
    parameters = code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount] if code else ()
    attributes = getattr(value, "__dict__", None) or getattr(value, "__slots__", ())
    if not parameters or set(parameters) != set(attributes):
        return ""
    return f"{type(value).__name__}({', '.join(f'{name}={describe(getattr(value, name))}' for name in parameters)})"
