"""Runs a solution and its tests as one script, whose exit code is the verdict."""

from __future__ import annotations

import os
import sys

from goldgate_sandbox_gate.inside import programs
from goldgate_sandbox_gate.inside.graders.harness import Harness
from goldgate_sandbox_gate.inside.wire import Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

_START = """
import site, sys
site.setquit()
sys.path += {libraries!r}
sys.modules["solution"] = sys.modules["__main__"] = type(sys)("__main__")
sys.modules["__main__"].__file__ = sys.argv[0] = {program!r}
with open({program!r}, encoding="utf-8") as file:
    code = compile(file.read(), file.name, "exec")
exec(code, vars(sys.modules["__main__"]))
"""


class ScriptHarness(Harness):
    module_name = "__main__"
    passes_on_exit = True

    def write_files(self, step: Frame) -> None:
        programs.write_file(programs.PROGRAM, _program(step))

    def grade(self, step: Frame, batch: Frame, report: int) -> None:
        if batch["filter"]:
            self._imitate_interpreter(_program(step))
        start = _START.format(libraries=batch["libraries"], program=programs.PROGRAM)
        os.execv(batch["python"][0], [*batch["python"], "-c", start])

    def run_tests(self, step: Frame, namespace: dict[str, Any]) -> None:
        programs.make_importable(namespace)
        programs.execute(f"{step['tests']}\n", namespace)

    def _imitate_interpreter(self, program: str) -> NoReturn:
        """Do what an interpreter would do with the file. A confined process cannot start one, and this is cheaper."""
        code = 0
        try:
            self.load(program)
        except SystemExit as stop:
            code = stop.code if isinstance(stop.code, int) else int(stop.code is not None)
        except BaseException as error:
            code = 1
            programs.print_error(error, {programs.PROGRAM: program})
            if sys.excepthook is not sys.__excepthook__:
                sys.excepthook(type(error), error, error.__traceback__)
        programs.exit_as_interpreter(code)


def _program(step: Frame) -> str:
    return f"{step['source']}\n{step['tests']}\n"
