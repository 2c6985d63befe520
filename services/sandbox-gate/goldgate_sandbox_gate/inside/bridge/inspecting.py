"""Gives `inspect` the signature of the other process's function, and its kind. The function's code stays there."""

from __future__ import annotations

import inspect
from typing import Any

_KIND_FLAGS = inspect.CO_GENERATOR | inspect.CO_COROUTINE | inspect.CO_ASYNC_GENERATOR
_EMPTY_CODE = (lambda: None).__code__


def described(function: Any, name: str) -> Any:
    if name == "__code__":
        return function.__code__.co_flags & _KIND_FLAGS
    try:
        signature = inspect.signature(function)
    except (TypeError, ValueError):
        raise AttributeError(name) from None
    parameters = (
        (each.name, int(each.kind), _present(default=each.default, annotation=each.annotation))
        for each in signature.parameters.values()
    )
    return tuple(parameters), _present(return_annotation=signature.return_annotation)


def rebuilt(name: str, description: Any) -> Any:
    if name == "__code__":
        return _EMPTY_CODE.replace(co_flags=_EMPTY_CODE.co_flags | description & _KIND_FLAGS)
    parameters, returned = description
    return inspect.Signature([inspect.Parameter(name, kind, **rest) for name, kind, rest in parameters], **returned)


def _present(**details: object) -> dict[str, object]:
    return {name: detail for name, detail in details.items() if detail is not inspect.Parameter.empty}
