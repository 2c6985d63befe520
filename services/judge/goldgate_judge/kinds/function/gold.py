"""What gold's source says about its results: the errors that it raises on purpose, and what it leaves to chance."""

import ast
import re
from collections.abc import Iterable

from goldgate_contracts.syntax import definitions, parse_module
from goldgate_contracts.tasks import FunctionTask
from goldgate_infra.scenarios.scenario import last_name

READS_THE_CLOCK = "gold reads the clock, so its result may be different on another day"
DRAWS_AT_RANDOM = "gold draws random numbers, so another result may be as right as its own"

_CLOCKS = {"now", "utcnow", "today", "time", "localtime", "gmtime", "perf_counter", "monotonic"}
_RANDOM_DRAWS = {"random", "rand", "randint", "randrange", "choice", "choices", "sample", "shuffle", "uniform"}
_REACHING_OUTSIDE = {"os", "pathlib", "shutil", "glob", "subprocess", "sqlite3", "socket", "urllib", "requests"}
_READS_A_FILE = re.compile(r"open|read_\w+|load_\w+")
_SPEAKS_OF_ERRORS = re.compile(r"\b(raises?|throws?|exception)\b", re.IGNORECASE)


class GoldSource:
    def __init__(self, task: FunctionTask) -> None:
        self._task = task
        tree = parse_module(task.problem.gold) or ast.Module([], [])
        nodes = list(ast.walk(tree))
        self._raised = {last_name(node.exc) for node in nodes if isinstance(node, ast.Raise) and node.exc}
        self._calls = {
            owner if function.name == "__init__" else function.name: {
                last_name(node) for node in ast.walk(function) if isinstance(node, ast.Call)
            }
            for owner, function in definitions(tree)
        }
        modules = [node.module or "" for node in nodes if isinstance(node, ast.ImportFrom)]
        modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
        self._packages = {module.partition(".")[0] for module in modules}
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        constants = [node.value for node in nodes if isinstance(node, ast.Constant) and node not in docstrings]
        self.strings = " ".join(value for value in constants if isinstance(value, str))
        """The strings in the code, without the docstrings, with spaces between them."""

    def must_raise(self, error: str) -> bool:
        """Say whether gold raises this error on purpose, and the task asks for it."""
        statement = self._task.problem.specification
        is_tested = error in self._task.tests and _SPEAKS_OF_ERRORS.search(statement)
        return error in self._raised and bool(error in statement or is_tested)

    def reads_the_clock(self, functions: Iterable[str]) -> bool:
        return bool(self._libraries_behind(functions) & _CLOCKS)

    def draws_at_random(self, functions: Iterable[str]) -> bool:
        return bool(self._libraries_behind(functions) & _RANDOM_DRAWS)

    def reaches_outside(self, functions: Iterable[str]) -> bool:
        """Say whether the results may depend on files or on the network, which a test sets up and a probe does not."""
        reads_files = any(map(_READS_A_FILE.fullmatch, self._libraries_behind(functions)))
        return reads_files or bool(self._packages & _REACHING_OUTSIDE)

    def _libraries_behind(self, functions: Iterable[str]) -> set[str]:
        """Return the names of all that these functions call, at any depth, and that gold does not define."""
        called = set(functions)
        while more := {name for caller in called for name in self._calls.get(caller, ())} - called:
            called |= more
        return called - self._calls.keys()
