"""Runs one session of pytest in this process.

Setting pytest up costs several times as much as running a few tests. So it is done when this module is imported,
and a fork server that has imported it gives each of its children a session that is ready to start.
"""

from __future__ import annotations

import os
import sys
from pathlib import Path
from typing import Any, NamedTuple

import pytest
from _pytest.config import _prepareconfig
from _pytest.main import _main

from goldgate_sandbox_gate.inside import programs
from goldgate_sandbox_gate.inside.graders.pytest_harness import FOLDER, TEST_FILE

# These report, debug or remember. None of them changes the exit code.
_UNUSED_PLUGINS = (
    *("cacheprovider", "doctest", "faulthandler", "junitxml", "pastebin", "setuponly", "setupplan", "stepwise"),
    *("threadexception", "unraisableexception"),
)
_ARGUMENTS = (
    *("--assert=plain", "--capture=no", "--tb=native", "--noconftest"),
    *("-c", os.devnull, f"--rootdir={FOLDER}", f"--confcutdir={FOLDER}"),
    *(f"-pno:{plugin}" for plugin in _UNUSED_PLUGINS),
)


class Ending(NamedTuple):
    code: int
    passed: int
    failed: int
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
            cause = error.__cause__ if isinstance(error, pytest.Collector.CollectError) else None
            self.errors.append(cause or error)


class _ModuleFromSource(pytest.Module):
    source = ""

    def _getobj(self) -> object:
        namespace = programs.new_module(self.path.stem)
        namespace["__file__"] = TEST_FILE
        try:
            programs.execute(self.source, namespace, TEST_FILE)
        except Exception as error:
            raise self.CollectError("The tests could not be imported.") from error
        module = sys.modules[self.path.stem]
        self.config.pluginmanager.consider_module(module)
        return module


class _Session:
    """Does what `pytest.main` does, in two halves. pytest has no public way to stop between them."""

    def __init__(self) -> None:
        self._watcher = _Watcher()
        self._config = _prepareconfig([*_ARGUMENTS, TEST_FILE], [self._watcher, self])
        self._config._do_configure()
        self._config.pluginmanager.unregister(name="terminalreporter")
        self._session = pytest.Session.from_config(self._config)
        self._config.hook.pytest_sessionstart(session=self._session)
        self._collector = _ModuleFromSource.from_parent(self._session, path=Path(TEST_FILE))

    def run(self, source: str, stop_at_failure: bool = True) -> Ending:
        self._collector.source = source
        self._config.option.maxfail = int(stop_at_failure)
        code = self._exit_code()
        self._session.exitstatus = code
        self._config.hook.pytest_sessionfinish(session=self._session, exitstatus=code)
        code, passed, errors = int(self._session.exitstatus), self._watcher.passed, self._watcher.errors
        no_error = AssertionError(f"pytest exited with {code}, and {passed} tests passed")
        return Ending(code, passed, len(errors), errors[0] if errors else no_error)

    def close(self) -> None:
        self._config._ensure_unconfigure()

    @pytest.hookimpl(tryfirst=True)
    def pytest_collection(self, session: pytest.Session) -> bool:
        """Collect the one module from its source, and search no folder."""
        session.items = list(session.genitems(self._collector))
        session.ihook.pytest_collection_modifyitems(session=session, config=session.config, items=session.items)
        session.ihook.pytest_collection_finish(session=session)
        session.testscollected = len(session.items)
        return True

    def _exit_code(self) -> int:
        try:
            return _main(self._config, self._session) or pytest.ExitCode.OK
        except BaseException as error:
            self._watcher.errors.append(error)
            if isinstance(error, pytest.exit.Exception) and error.returncode is not None:
                return error.returncode
            return pytest.ExitCode.TESTS_FAILED


def run(source: str, stop_at_failure: bool = True) -> Ending:
    """Run the tests in this source, as if it were the test file."""
    return (_ready.pop() if _ready else _Session()).run(source, stop_at_failure)


def _rehearse() -> None:
    """Run a session, so that no fork has to import, compile or look up what pytest needs only once it runs tests."""
    session = _Session()
    session.run("def test_passes(): pass\ndef test_fails(): assert False")
    session.close()
    del sys.modules[Path(TEST_FILE).stem]


_rehearse()
_ready = [_Session()]
