"""Runs one session of pytest in this process.

Setting pytest up costs several times as much as running a few tests. So it is done when this module is imported,
and a fork server that has imported it gives each of its children a session that is ready to start.
"""

from __future__ import annotations

import os
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

import pytest
from _pytest.config import _prepareconfig

from goldgate_sandbox_gate.inside import programs
from goldgate_sandbox_gate.inside.graders.pytest_harness import FOLDER, TEST_FILE

# These report, debug or remember. None of them changes the exit code.
_UNUSED_PLUGINS = (
    *("cacheprovider", "doctest", "faulthandler", "junitxml", "pastebin", "setuponly", "setupplan", "stepwise"),
    *("threadexception", "unraisableexception"),
)
_ARGUMENTS = (
    *("--exitfirst", "--assert=plain", "--capture=no", "--tb=no", "--noconftest"),
    *("-c", os.devnull, f"--rootdir={FOLDER}", f"--confcutdir={FOLDER}"),
    *(f"-pno:{plugin}" for plugin in _UNUSED_PLUGINS),
)


class Ending(NamedTuple):
    code: int
    passed: int
    """How many tests passed."""
    error: BaseException
    """Why the session failed, if it did."""


class _Watcher:
    """A plug-in that counts the tests that pass, and keeps the first error."""

    def __init__(self) -> None:
        self.passed = 0
        self.errors: list[BaseException] = []

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if report.when == "call" and report.passed:
            self.passed += 1

    def pytest_exception_interact(self, call: pytest.CallInfo[Any]) -> None:
        if call.excinfo:
            error = call.excinfo.value
            is_wrapped = isinstance(error, pytest.Collector.CollectError)
            self.errors.append((is_wrapped and error.__cause__) or error)

    def pytest_internalerror(self, excinfo: pytest.ExceptionInfo[BaseException]) -> bool:
        self.errors.append(excinfo.value)
        return True


class _TestsInMemory:
    """A plug-in that collects the tests from their source, and looks at no file."""

    def __init__(self, source: str) -> None:
        self._source = source

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> bool:
        collector = pytest.Module.from_parent(session, path=Path(TEST_FILE))
        collector.obj = self._module()
        session.items = list(session.genitems(collector))
        session.ihook.pytest_collection_modifyitems(session=session, config=session.config, items=session.items)
        session.testscollected = len(session.items)
        return True

    def _module(self) -> ModuleType:
        namespace = programs.new_module(Path(TEST_FILE).stem)
        programs.execute(self._source, namespace, TEST_FILE)
        return __import__(namespace["__name__"])


def run_file() -> Ending:
    return _run()


def run_source(source: str) -> Ending:
    return _run(_TestsInMemory(source))


def _run(*plugins: object) -> Ending:
    config, watcher = _ready.pop() if _ready else _set_up()
    for plugin in plugins:
        config.pluginmanager.register(plugin)
    code = int(config.hook.pytest_cmdline_main(config=config))
    no_error = AssertionError(f"pytest exited with {code}, and {watcher.passed} tests passed")
    return Ending(code, watcher.passed, watcher.errors[0] if watcher.errors else no_error)


def _set_up() -> tuple[pytest.Config, _Watcher]:
    """Do what `pytest.main` does before it starts a session. pytest has no public way to stop half way."""
    watcher = _Watcher()
    config = _prepareconfig([*_ARGUMENTS, TEST_FILE], [watcher])
    config._do_configure()
    config._do_configure = lambda: None  # type: ignore[method-assign]
    config.pluginmanager.unregister(name="terminalreporter")
    return config, watcher


_ready = [_set_up()]
