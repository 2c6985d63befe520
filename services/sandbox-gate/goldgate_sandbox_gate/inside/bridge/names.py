"""Finds the classes and functions of libraries, which both processes know by the same name."""

from __future__ import annotations

import sys
import types

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    Origin = tuple[str, str]

GIVEN = ""
"""In an origin, this stands for the module of a class that the task gives to the solver."""
_NAMED_IN_TYPES = {types.GeneratorType: "GeneratorType", types.AsyncGeneratorType: "AsyncGeneratorType"}


def is_library(module: object) -> bool:
    """Say whether the module of this name was imported. The solution and the tests are only executed."""
    return isinstance(module, str) and getattr(sys.modules.get(module), "__spec__", None) is not None


def loaded(module: str, path: str) -> Any:
    """Return what a module that is already imported has at a dotted path, or None. This runs no code."""
    found = sys.modules.get(module)
    for name in filter(None, path.split(".")):
        found = vars(found).get(name) if isinstance(found, (type, type(sys))) else None
    return found


def library_origin(thing: Any) -> Origin | None:
    """Return the module and the path at which a library has this module, class or function."""
    if isinstance(thing, type) and thing in _NAMED_IN_TYPES:
        return "types", _NAMED_IN_TYPES[thing]
    if isinstance(thing, type(sys)):
        module, path = thing.__name__, ""
    else:
        module = getattr(getattr(thing, "__objclass__", thing), "__module__", "")
        path = getattr(thing, "__qualname__", "")
    return (module, path) if is_library(module) and loaded(module, path) is thing else None
