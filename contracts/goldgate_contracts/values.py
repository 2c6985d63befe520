"""Plain values: the text in which arguments and results travel.

The text is a Python literal, the same for equal values of one type. Anything else is opaque: it shows only its type.
This module also runs inside the sandbox, where every import is paid for at each start.
"""

from __future__ import annotations

MAX_LENGTH = 2000

_SCALARS = (type(None), bool, int, str, bytes, complex)


class OpaqueError(ValueError):
    """The text stands for something that is not a plain value."""


def render(value: object) -> str:
    """Write a value as text. A subclass counts as its base type, so a solution's own methods cannot disguise it."""
    kind = type(value)
    if kind in _SCALARS:
        return repr(value)
    if isinstance(value, float):
        return float.__repr__(value).replace("inf", "1e999")
    if isinstance(value, list):
        return "[" + ", ".join(map(render, list.__iter__(value))) + "]"
    if isinstance(value, tuple):
        items = list(map(render, tuple.__iter__(value)))
        return "(" + ", ".join(items) + (",)" if len(items) == 1 else ")")
    if isinstance(value, dict):
        return "{" + ", ".join(f"{render(key)}: {render(item)}" for key, item in dict.items(value)) + "}"
    if isinstance(value, (set, frozenset)):
        return "{" + ", ".join(sorted(map(render, value))) + "}" if value else "set()"
    return f"<{kind.__name__} object>"


def parse(text: str) -> object:
    import ast

    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError) as error:
        raise OpaqueError(text) from error


def parse_arguments(text: str) -> tuple[object, ...]:
    arguments = parse(text)
    if not isinstance(arguments, tuple):
        raise OpaqueError(text)
    return arguments


def call_text(function: str, arguments: str) -> str:
    """Write a call as source, such as `f(1)` for the arguments `(1,)`."""
    return f"{function}({arguments[1:-1].removesuffix(',')})"
