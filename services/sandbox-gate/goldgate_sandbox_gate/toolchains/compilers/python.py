"""Python programs, which run on the same Python as function tasks."""

import ast
import re
import warnings
from collections.abc import Sequence

from goldgate_sandbox_gate.toolchains.compilers.protocol import Build, Builder, Launch, Source, encoded

PYTHON_2 = "It is written in Python 2, which goldgate does not run. Convert it to Python 3, as `2to3` does."
_FILE = "program.py"
_ASKS_FOR_PYTHON_2 = re.compile(r"#!.*(python|pypy)2")
_SECONDS_WITH_NUMPY = 0.3


class PythonCompiler:
    def compile(self, sources: Sequence[Source], builder: Builder) -> list[Build]:
        return [_checked(source.text) for source in sources]

    def launch(self, source: Source, build: Build) -> Launch:
        launch = Launch((_FILE,), source.files_with(_FILE), preamble=source.preamble)
        if "numpy" in source.text + source.preamble:
            return launch._replace(libraries=("numpy",), start_up_seconds=_SECONDS_WITH_NUMPY)
        return launch

    def installed(self, path: str) -> bytes:
        """The site's description names its Python."""
        return b""


def _checked(text: str) -> Build:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            ast.parse(encoded(text))
    except SyntaxError as error:
        if error.msg.startswith("Missing parentheses in call") or _ASKS_FOR_PYTHON_2.match(text):
            return Build(gap=PYTHON_2)
        return Build(error=f"line {error.lineno}: {type(error).__name__}: {error.msg}")
    except (ValueError, RecursionError, MemoryError):  # The run will report it.
        pass
    return Build()
