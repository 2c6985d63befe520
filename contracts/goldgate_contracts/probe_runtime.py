"""Records what a test's assertions see, without stopping at one that fails. It runs on Python 3.5 and later."""

import json
import os
import re
import signal
import sys
from collections import Counter
from inspect import CO_GENERATOR
from typing import Any

_visits = Counter()  # type: Counter[tuple[str, str]]
_watched = json.loads(os.environ.get("GOLDGATE_WATCHED", "[]"))
_budget = float(os.environ.get("GOLDGATE_BUDGET", "inf"))
_started = []  # type: list[float]


class Overrun(BaseException):
    pass


class Probe:
    def __init__(
        self, name: str, expect: "tuple[str, int, str] | None" = None, returns: "tuple[str, ...]" = ()
    ) -> None:
        """With `expect`, which is a site, a visit and a text, the test fails if that visit sees anything else.

        `returns` names the functions whose results to record, as `path:name`.
        """
        self._name, self._expect, self._returns = name, expect, returns
        self._wrong = ""
        self._is_watched = {}  # type: dict[Any, bool]
        self._values = []  # type: Any

    def check(self, site: int) -> "Check":
        self._values = []
        return Check(self, str(site))

    def step(self, site: int) -> "Check":
        """Surround a statement that asserts nothing. What is recorded is its value, if it has one."""
        self._values = []
        return Check(self, str(site), shows_value=True)

    def see(self, value: Any) -> Any:
        self._values.append(value)
        return value

    def __enter__(self) -> "Probe":
        _started.append(sum(os.times()[:4]))
        if _started[-1] - _started[0] > _budget:
            os._exit(0)
        signal.signal(signal.SIGPROF, _interrupt)
        signal.setitimer(signal.ITIMER_PROF, 3)
        if _watched or self._returns:
            sys.settrace(self._trace)
        return self

    def __exit__(self, kind: Any, error: Any, _: Any) -> bool:
        sys.settrace(None)
        signal.setitimer(signal.ITIMER_PROF, 0)
        if kind is None:
            self.record("end", "runs to its end")
        elif _is_result(kind):
            self.record("end", kind.__name__, "raised")
        if self._expect and (self._wrong or (kind and not _visits[self._name, self._expect[0]])):
            raise AssertionError(self._wrong or repr(error))
        return True

    def record(self, site: str, text: str, how: str = "returned") -> None:
        visit = _visits[self._name, site]
        _visits[self._name, site] += 1
        if self._expect and self._expect[:2] == (site, visit) and self._expect[2] != text:
            self._wrong = "expected {}, and got {}".format(self._expect[2], text)
        if visit < 30 and "GOLDGATE_OBSERVED" in os.environ:
            with open(os.environ["GOLDGATE_OBSERVED"], "a") as observed:
                seen = [os.environ.get("GOLDGATE_VARIANT", ""), "|".join([self._name, site, str(visit)]), how, text]
                observed.write(json.dumps(seen) + "\n")

    def shown(self, otherwise: str = "fails") -> str:
        return _text(self._values[0]) if self._values else otherwise

    def _trace(self, frame: Any, event: str, value: Any) -> Any:
        code = frame.f_code
        # A generator "returns" each item that it yields, and their order is seldom promised.
        is_result = event == "return" and not code.co_flags & CO_GENERATOR
        if is_result and isinstance(value, (str, bytes, int, float, list, tuple, dict)):
            self.record("return " + code.co_name, _text(value))
        if event != "call":
            return self._trace
        if code not in self._is_watched:
            names = code.co_filename + ":" + code.co_name, code.co_filename + ":"
            self._is_watched[code] = any(name.endswith(tuple(self._returns or _watched)) for name in names)
        if not self._is_watched[code]:
            return None
        if self._returns:
            return self._trace
        self.record("reached", "")
        sys.settrace(None)
        return None


class Check:
    def __init__(self, probe: Probe, site: str, shows_value: bool = False) -> None:
        self._probe, self._site, self._shows_value = probe, site, shows_value

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: Any, error: Any, _: Any) -> bool:
        if kind is None:
            self._probe.record(self._site, self._probe.shown("holds") if self._shows_value else "holds")
        elif not _is_result(kind):
            return False
        elif issubclass(kind, AssertionError) or kind.__name__ == "Failed":
            self._probe.record(self._site, self._probe.shown())
        else:
            self._probe.record(self._site, kind.__name__, "raised")
        return True


def _is_result(kind: type) -> bool:
    """A skip, and a limit of the machine, say nothing about the code."""
    return not issubclass(kind, (Overrun, MemoryError, KeyboardInterrupt)) and "Skip" not in kind.__name__


def _text(value: Any) -> str:
    try:
        return re.sub(r"0x[0-9a-f]{6,}", "0x", ascii(value))[:1000]
    except Exception as error:
        return "a value whose repr raises " + type(error).__name__


def _interrupt(*_: Any) -> None:
    raise Overrun
