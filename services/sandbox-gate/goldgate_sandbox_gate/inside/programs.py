"""Executes Python source in this process, and ends the process without the interpreter's slow shutdown."""

from __future__ import annotations

import atexit
import os
import site
import sys

from goldgate_sandbox_gate.inside import wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from types import CodeType
    from typing import Any, NoReturn

PROGRAM = "/tmp/program.py"
TESTS = "<tests>"
_MAX_CAUSES = 10
_exit = os._exit
_precompiled: dict[tuple[str, str], CodeType] = {}

site.setquit()  # This defines `exit` and `quit`, which an interpreter that is started with -S lacks.


def new_module(name: str) -> dict[str, Any]:
    """Register an empty module that stands for the program, and return its namespace."""
    module = type(sys)(name)
    module.__file__ = sys.argv[0] = PROGRAM
    sys.modules[name] = module
    return vars(module)


def make_importable(namespace: dict[str, Any]) -> None:
    """Let tests import the names in a namespace from `solution`, and patch them there."""
    module = sys.modules.get(namespace.get("__name__", ""))
    if module is None or vars(module) is not namespace:
        module = type(sys)("solution")
        vars(module).update(namespace)
    sys.modules["solution"] = module


def write_file(path: str, text: str) -> None:
    with open(path, "wb") as file:  # noqa: PTH123
        file.write(text.encode(errors="surrogatepass"))


def precompile(source: str) -> None:
    """Compile a program that this process may execute several times."""
    _precompiled[source, PROGRAM] = compile(source, PROGRAM, "exec", dont_inherit=True)


def execute(source: str, namespace: dict[str, Any], file: str = PROGRAM) -> dict[str, Any]:
    exec(_precompiled.get((source, file)) or compile(source, file, "exec", dont_inherit=True), namespace)
    return namespace


def print_error(error: BaseException, sources: dict[str, str]) -> None:
    """Print the line that failed, and the error. Importing the traceback module would cost more than most runs."""
    trace, failed_line = error.__traceback__, ""
    while trace:
        lines = sources.get(trace.tb_frame.f_code.co_filename, "").split("\n")
        if 0 < (trace.tb_lineno or 0) <= len(lines) and lines[trace.tb_lineno - 1]:
            failed_line = lines[trace.tb_lineno - 1].strip()[:200] + "\n"
        trace = trace.tb_next
    message = wire.OUT_OF_MEMORY if isinstance(error, MemoryError) else f"{type(error).__name__}: {error}"
    _flush()
    text = f"{_missing_module_behind(error)}{failed_line}{message.removesuffix(': ')[:200]}\n"
    os.write(2, text.encode(errors="replace"))


def _missing_module_behind(error: BaseException) -> str:
    """Return a line for the missing module that a library has turned into this error of its own."""
    for _ in range(_MAX_CAUSES):
        if not (cause := error.__cause__ or error.__context__):
            break
        error = cause
        if isinstance(error, ModuleNotFoundError):
            return f"ModuleNotFoundError: {error}\n"
    return ""


def exit_as_interpreter(code: int) -> NoReturn:
    """Wait for the threads and call the exit handlers first, since either can change the exit code."""
    if threading := sys.modules.get("threading"):
        threading._shutdown()
    atexit._run_exitfuncs()
    exit_process(code)


def exit_process(code: int) -> NoReturn:
    try:
        _flush()
    finally:
        _exit(code)


def _flush() -> None:
    if sys.__stdout__ and not sys.__stdout__.closed:
        sys.__stdout__.flush()
