"""Turns this process into one run of a whole program, whose standard input and output are real files."""

from __future__ import annotations

import atexit
import os
import resource
import sys

from goldgate_sandbox_gate.inside import programs, wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

_STACK_BYTES = 256 * 2**20
_INPUT = ".input"
_NOT_FOUND = 127


def run(step: wire.Frame, output: int) -> NoReturn:
    """Write the step's files into the current folder, and start its program there."""
    for path, content in {**step["files"], _INPUT: step["stdin"]}.items():
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)  # noqa: PTH103, PTH120
        with open(os.open(path, os.O_WRONLY | os.O_CREAT, 0o700), "wb") as file:  # noqa: PTH123
            file.write(content)
    os.dup2(os.open(_INPUT, os.O_RDONLY), 0)
    os.dup2(output, 1)
    _, most = resource.getrlimit(resource.RLIMIT_STACK)
    resource.setrlimit(resource.RLIMIT_STACK, (most if 0 <= most < _STACK_BYTES else _STACK_BYTES, most))
    argv = step["argv"]
    if step["preamble"] is not None:
        _run_python(step["files"][argv[0]], step["preamble"], argv)
    os.environ.pop("LD_BIND_NOW", None)  # It helps a process that forks, and slows one that starts.
    try:
        os.execvp(argv[0], argv)
    except FileNotFoundError:
        programs.exit_process(_NOT_FOUND)


def _run_python(source: bytes, preamble: str, argv: list[str]) -> NoReturn:
    namespace = programs.new_module("__main__")
    namespace["__file__"] = file = os.path.abspath(argv[0])  # noqa: PTH100
    sys.argv[:] = argv
    sys.path.insert(0, os.path.dirname(file))  # noqa: PTH120
    sys.stdin = sys.__stdin__ = open(0, encoding="utf-8", closefd=False)  # type: ignore[misc]  # noqa: SIM115
    sys.stdout = sys.__stdout__ = open(1, "w", encoding="utf-8", closefd=False)  # type: ignore[misc]  # noqa: SIM115
    if hasattr(sys, "set_int_max_str_digits"):  # Most accepted programs are older than this limit.
        sys.set_int_max_str_digits(0)
    code, failure = 0, None
    try:
        exec(preamble, namespace)
        exec(compile(source, file, "exec", dont_inherit=True), namespace)
    except SystemExit as stop:
        code = stop.code & 255 if isinstance(stop.code, int) else int(stop.code is not None)
        if isinstance(stop.code, str):
            os.write(2, stop.code.encode(errors="replace"))
    except BaseException as error:
        code, failure = wire.UNCAUGHT_ERROR, error
    _shut_down(namespace)
    if failure:
        programs.print_error(failure, {file: source.decode(errors="replace")})
    programs.exit_process(code)


def _shut_down(namespace: dict[str, Any]) -> None:
    """Do what the interpreter does at its end, since many programs leave their output in a buffer of their own."""
    if threading := sys.modules.get("threading"):
        threading._shutdown()
    atexit._run_exitfuncs()
    for stream in sys.stdout, *(value for value in namespace.values() if type(value).__module__ == "_io"):
        try:  # noqa: SIM105
            stream.flush()
        except Exception:  # It is closed, or is no file.
            pass
