"""Lets the sandbox see the calls that reach a solution's entry point from outside."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    Watcher = Callable[[Callable[..., object], tuple[object, ...], dict[str, object]], object]


def watch_entry_point(namespace: dict[str, Any], entry_point: str, watcher: Watcher) -> None:
    """Have `watcher(function, arguments, keywords)` make each call. A method reaches it bound, without `self`.

    A class is left as it is, because the tests may use it as a type.
    """
    owner_text, _, name = entry_point.rpartition(".")
    owner = namespace[owner_text.partition("(")[0]] if owner_text else None
    original = namespace[name] if owner is None else vars(owner).get(name)
    if original is None or isinstance(original, type):
        return

    def install(function: object) -> None:
        if owner is None:
            namespace[name] = function
        else:
            setattr(owner, name, function)

    def watched(function: Callable[..., object]) -> Callable[..., object]:
        def call(*arguments: object, **keywords: object) -> object:
            install(original)  # The solution's recursive calls do not come from outside.
            try:
                return watcher(function, arguments, keywords)
            finally:
                install(replacement)

        return call

    class WatchedMethod:
        def __get__(self, instance: object, owner: type) -> object:
            return watched(original.__get__(instance, owner))

    replacement = watched(original) if owner is None else WatchedMethod()
    install(replacement)
