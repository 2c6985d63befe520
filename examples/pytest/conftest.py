"""Lets the tests import the artifact's functions, while the artifact itself runs only in other processes.

Each call gets a new process. Arguments and results cross as Python literals, and built-in exceptions by their names.
"""

import ast
import builtins
import ctypes
import functools
import os
import subprocess
import sys
import types
from pathlib import Path

MODULES = ["slug"]
"""The artifact's modules that the tests import."""

ARTIFACT = Path(os.environ["ARTIFACT"])
PR_SET_DUMPABLE = 4
CALLER = """
import ast, importlib, os, sys
folder, module, name, arguments, keywords = ast.literal_eval(sys.stdin.read())
answers = os.fdopen(os.dup(1), "w")
os.dup2(2, 1)
sys.path.append(folder)
try:
    answer = None, getattr(importlib.import_module(module), name)(*arguments, **keywords)
except Exception as error:
    answer = next(kind.__name__ for kind in type(error).__mro__ if kind.__module__ == "builtins"), str(error)
print(repr(answer), file=answers, flush=True)
"""


def call(module, name, /, *arguments, **keywords):
    folder = ARTIFACT if ARTIFACT.is_dir() else ARTIFACT.parent
    request = repr((str(folder), module, name, arguments, keywords))
    finished = subprocess.run([sys.executable, "-I", "-c", CALLER], input=request, capture_output=True, text=True)
    try:
        error, value = ast.literal_eval(finished.stdout)
    except (SyntaxError, TypeError, ValueError):
        raise AssertionError(f"{name} gave no plain value, but {finished.stdout[:200]!r}") from None
    if error is None:
        return value
    kind = getattr(builtins, error, None)
    raise kind(value) if isinstance(kind, type) and issubclass(kind, Exception) else RuntimeError(value)


class RemoteModule(types.ModuleType):
    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return functools.partial(call, self.__name__, name)


# Without this, another process of the same user could reach pytest's memory and descriptors through /proc.
ctypes.CDLL(None).prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
sys.modules.update({name: RemoteModule(name) for name in MODULES})
