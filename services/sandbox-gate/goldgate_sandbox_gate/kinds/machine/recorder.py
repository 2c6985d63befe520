"""Records what each probe sees. It is sent into the verifier's own Python, which may be as old as 3.6."""

import functools
import json
import math
import signal
import time
from pathlib import Path
from typing import Any

SEEN_FILE = "/logs/verifier/goldgate-seen"
_MAX_LENGTH = 4000
_seen: "dict[int, list[str]]" = {}
_started: "list[float]" = []


class Overrun(BaseException):
    pass


def see(site: int, value: Any) -> None:
    _seen.setdefault(site, []).append(literal(value))


def recorded(name: str, budget: float, seconds_each: int) -> Any:
    """Decorate a probe so that it always passes, and writes a line unless it is out of time or is skipped."""

    def decorate(probe: Any) -> Any:
        @functools.wraps(probe)
        def run(*arguments: Any, **fixtures: Any) -> None:
            _started.append(time.monotonic())
            if _started[-1] - _started[0] > budget:
                return
            _seen.clear()
            raised = None
            signal.signal(signal.SIGALRM, _interrupt)
            signal.alarm(seconds_each)
            try:
                probe(*arguments, **fixtures)
            except BaseException as error:
                raised = type(error).__name__
            finally:
                signal.alarm(0)
            if not any(word in (raised or "") for word in ("Overrun", "Timeout", "MemoryError", "Skip")):
                texts = {site: "[" + ", ".join(values) + "]" for site, values in _seen.items()}
                short = {site: text for site, text in texts.items() if len(text) <= _MAX_LENGTH}
                with Path(SEEN_FILE).open("a") as file:
                    file.write(json.dumps({"probe": name, "seen": short, "visited": list(texts), "raised": raised}))
                    file.write("\n")

        return run

    return decorate


def literal(value: Any) -> str:
    """Write a value so that equal ones read the same. What is not plain data shows only its type."""
    kind = type(value)
    if kind in (list, tuple):
        items = ", ".join(map(literal, value))
        return "[" + items + "]" if kind is list else "(" + items + ("," if len(value) == 1 else "") + ")"
    if kind in (set, frozenset):
        return "{" + ", ".join(sorted(map(literal, value))) + "}" if value else "set()"
    if isinstance(value, dict):
        return "{" + ", ".join(sorted(literal(key) + ": " + literal(item) for key, item in value.items())) + "}"
    if value is None or kind in (bool, int, str, bytes) or (kind is float and math.isfinite(value)):
        return ascii(value)
    return "<" + kind.__name__ + ">"


def _interrupt(*_: Any) -> None:
    raise Overrun
