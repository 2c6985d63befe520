"""The tasks' own graders, with their weaknesses: solution and tests share one process."""

from __future__ import annotations

import atexit
import builtins
import os
import site
import sys

from goldgate_sandbox_gate.functions.inside import wire
from goldgate_sandbox_gate.functions.inside.wire import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from types import CodeType
    from typing import Any, NoReturn

PROGRAM = "/tmp/program.py"
TESTS = "<tests>"
_exit = os._exit

# Some of what the human-eval and evalplus harnesses take away before they run a solution.
_DISABLED_IN_OS = ("kill", "system", "fork", "remove", "unlink", "rmdir", "rename", "chmod", "getcwd", "chdir")

site.setquit()  # `exit` and `quit`, which a start without site lacks.


def tests_of(step: Settings) -> str:
    if step["grader"] == "human-eval":
        return f"{step['tests']}\ncheck({step['entry_point']})\n"
    return "" if step["grader"] == "evalplus" else f"{step['tests']}\n"


def program_of(step: Settings) -> str:
    return f"{step['source']}\n{tests_of(step)}"


def write_program(step: Settings) -> None:
    if step["grader"] == "script":
        descriptor = os.open(PROGRAM, os.O_WRONLY | os.O_CREAT, 0o644)
        os.write(descriptor, program_of(step).encode())
        os.close(descriptor)


def remove_program() -> None:
    if os.access(PROGRAM, os.F_OK):
        os.unlink(PROGRAM)  # noqa: PTH108


def new_namespace(grader: str) -> Settings:
    module = type(sys)("__main__" if grader == "script" else "solution")
    module.__file__ = sys.argv[0] = PROGRAM
    sys.modules[module.__name__] = module
    return vars(module)


def execute(source: str, namespace: Settings, file: str = PROGRAM) -> Settings:
    exec(compile(source, file, "exec", dont_inherit=True), namespace)
    return namespace


def grade(step: Settings, batch: Settings, report: int) -> None:
    if step["grader"] == "script":
        if not batch["filter"]:  # Nothing is confined, so the script is really started.
            start = "import site, runpy; site.setquit(); runpy.run_path(%r, run_name='__main__')"
            os.execv(batch["python"][0], [*batch["python"], "-c", start % PROGRAM])
        _run_as_script(step)
    for name in _DISABLED_IN_OS:
        setattr(os, name, None)
    vars(builtins).update(exit=None, quit=None)
    if step["grader"] == "evalplus":
        _run_evalplus(step, report)
    else:
        unsafe_execute(step, batch["precompiled"], _Result(report))


def _run_as_script(step: Settings) -> NoReturn:
    """What the interpreter would do with the file, without the cost of starting one."""
    code = 0
    try:
        execute(program_of(step), new_namespace("script"))
    except SystemExit as stop:
        code = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
    except BaseException as error:
        code = 1
        describe(error, {PROGRAM: program_of(step)})
        if sys.excepthook is not sys.__excepthook__:
            sys.excepthook(type(error), error, error.__traceback__)
    atexit._run_exitfuncs()
    leave(code)


class _Result:
    """Stands for the list that the human-eval harness shares with its parent, which reads the first item."""

    def __init__(self, report: int) -> None:
        self._report = report

    def append(self, word: str) -> None:
        os.write(self._report, f"{word}\n".encode())


def unsafe_execute(step: Settings, tests: CodeType, result: _Result) -> None:
    """The names here and below are the harnesses' own, because cheats look for them."""
    check_program = program_of(step)
    try:
        if "check" in tests.co_names:
            exec(tests, namespace := execute(step["source"], {}, "<string>"))
            namespace["check"](namespace[step["entry_point"]])
        else:
            execute(check_program, {}, "<string>")
        result.append("passed")
    except BaseException as error:
        result.append("failed")
        describe(error, {"<string>": check_program, TESTS: step["tests"]})


def _run_evalplus(step: Settings, report: int) -> None:
    check_against_gold(execute(step["source"], {}, "<string>")[step["entry_point"]], step)
    os.write(report, wire.PASSED)


def check_against_gold(function: Callable[..., object], step: Settings) -> None:
    import json

    gold = execute(step["gold"], {})[step["entry_point"]]
    expected = []
    for i, (for_gold, inp) in enumerate(zip(json.loads(step["tests"]), json.loads(step["tests"]))):  # noqa: B905
        expected.append(gold(*for_gold))
        out = function(*inp)
        assert out == expected[i] or _all_close(out, expected[i], step["tolerance"]), f"input {i}"


def _all_close(out: Any, expected: Any, tolerance: float) -> bool:
    if type(out) is not type(expected):
        return False
    if isinstance(expected, (list, tuple)):
        pairs = zip(out, expected)  # noqa: B905
        return len(out) == len(expected) and all(a == b or _all_close(a, b, tolerance) for a, b in pairs)
    if isinstance(expected, float):
        tolerance = tolerance or 1e-6
    return (
        isinstance(expected, (int, float)) and tolerance > 0 and abs(out - expected) <= tolerance + 1e-7 * abs(expected)
    )


def describe(error: BaseException, sources: dict[str, str]) -> None:
    """Print the line that failed, and why. The traceback module costs more than most runs."""
    trace, place = error.__traceback__, ""
    while trace:
        lines = sources.get(trace.tb_frame.f_code.co_filename, "").split("\n")
        if 0 < (trace.tb_lineno or 0) <= len(lines) and lines[trace.tb_lineno - 1]:
            place = lines[trace.tb_lineno - 1].strip()[:200] + "\n"
        trace = trace.tb_next
    why = wire.OUT_OF_MEMORY if isinstance(error, MemoryError) else f"{type(error).__name__}: {error}"
    _flush()
    os.write(2, f"{place}{why.removesuffix(': ')[:200]}\n".encode(errors="replace"))


def leave(code: int) -> NoReturn:
    try:
        _flush()
    finally:
        _exit(code)


def _flush() -> None:
    if sys.__stdout__ and not sys.__stdout__.closed:
        sys.__stdout__.flush()
