"""Gives a scenario what a test framework gives a test: an instance of its class, and the commonest fixtures."""

from __future__ import annotations

import io
import sys

from goldgate_sandbox_gate.inside import programs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any

_SET_UP = ("setUpClass", "setup_class", "setUp", "setup_method")
_TEAR_DOWN = ("tearDown", "teardown_method", "doCleanups", "tearDownClass", "teardown_class")


def namespace_of_tests(solution: dict[str, Any], definitions: str) -> dict[str, Any]:
    """Return the solution's names, with the imports, helpers and classes of the tests."""
    return programs.execute(definitions, dict(solution), programs.TESTS)


def run(scenario: CodeType, namespace: dict[str, Any]) -> object:
    """The code defines the function `scenario`, and names its test class in `test_class` if it needs one."""
    defined: dict[str, Any] = {}
    exec(scenario, namespace, defined)
    function, test_class = defined["scenario"], defined["test_class"]
    instance = namespace[test_class]() if test_class else None
    output = sys.stdout
    try:
        _call_those_it_has(instance, _SET_UP)
        wanted = function.__code__.co_varnames[1 : function.__code__.co_argcount]
        return function(instance, *(_FIXTURES[name]() for name in wanted))
    finally:
        sys.stdout = output
        _call_those_it_has(instance, _TEAR_DOWN)


def _call_those_it_has(instance: object, names: tuple[str, ...]) -> None:
    for method in filter(None, (getattr(instance, name, None) for name in names)):
        # pytest lets a set-up or a tear-down take the test as one more argument.
        takes_the_test = "_" in method.__name__ and method.__code__.co_argcount > 1
        method(*([None] if takes_the_test else []))


class _CapturedOutput:
    """Stands for pytest's `capsys`."""

    def __init__(self) -> None:
        sys.stdout = self._stream = io.StringIO()

    def readouterr(self) -> object:
        from collections import namedtuple

        printed = self._stream.getvalue()
        sys.stdout = self._stream = io.StringIO()
        Captured = namedtuple("Captured", ("out", "err"))
        return Captured(printed, "")


def _temporary_folder() -> object:
    import pathlib
    import tempfile

    return pathlib.Path(tempfile.mkdtemp())


_FIXTURES = {"capsys": _CapturedOutput, "tmp_path": _temporary_folder}
