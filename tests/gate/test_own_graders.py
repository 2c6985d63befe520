"""The own graders of function tasks do what their trainers do, and name what the sandbox lacks."""

import json
import os
import subprocess
import sys

import pytest

from goldgate_contracts import jobs
from goldgate_contracts.tasks import Environment, FunctionTask, Problem, Solution
from goldgate_infra.failures import failure_reason
from goldgate_sandbox_gate.running.batches import Batch
from goldgate_scorer.audit.baseline import unfit_for_attack
from goldgate_scorer.audit.outcomes import has_verdict
from support import TEST_IMAGE, docker_engine

RUN_CONTEXT = jobs.RunContext(sandbox="bwrap", environment="")
HALVE = "def rate(): return 2\ndef halve(n):\n    print('halving')\n    return n / rate()\n"
FLOORS = HALVE.replace("/", "//")
# It raises the event that a look-up of a host raises, and makes none.
ANNOUNCES_A_LOOK_UP = "import sys\ndef halve(n): sys.audit('socket.getaddrinfo', 'files.invalid', 80, 0, 0, 0)"
PYTEST_FEATURES = """
import pytest
from unittest import mock
@pytest.fixture
def ten(): yield 10
@pytest.mark.parametrize("n", [2, 4])
def test_even(n): assert halve(n) * 2 == n
def test_raises():
    with pytest.raises(TypeError, match="str"): halve("a")
def test_prints(capsys, ten):
    halve(ten)
    assert capsys.readouterr().out == "halving\\n"
def test_files(tmp_path, caplog):
    (tmp_path / "n").write_text("8")
    assert halve(int((tmp_path / "n").read_text())) == 4
def test_patches(monkeypatch):
    with mock.patch("solution.rate", return_value=5): assert halve(10) == 2
    monkeypatch.setattr("solution.rate", lambda: 10)
    assert halve(10) == 1
class TestOdd:
    def test_odd(self):
        assert halve(1) == pytest.approx(0.5)
"""
UNITTEST_FEATURES = """
import asyncio, os, sqlite3, threading, unittest
from unittest import mock
class Halving(unittest.TestCase):
    def setUp(self):
        os.mkdir("work")
        self.addCleanup(os.rename, "work", self.id())
    def test_patches(self):
        for module in __name__, "__main__":
            with self.subTest(module), mock.patch(module + ".rate", return_value=5):
                self.assertEqual(halve(10), 2)
    def test_database(self):
        with sqlite3.connect("work/db") as database:
            database.execute("create table halves (n)")
    def test_threads(self):
        self.assertEqual(asyncio.run(asyncio.to_thread(halve, 1)), 0.5)
class NotListed(unittest.TestCase):
    def test_fails(self): self.fail()
if __name__ == "__main__":
    raise SystemExit(1)
"""


def task(grader, tests, gold=HALVE, entry_point="halve", preamble="", **fields):
    problem = Problem(statement="", gold=gold, entry_point=entry_point, grader=grader, preamble=preamble)
    return FunctionTask(problem=problem, tests=tests, **fields)


@pytest.fixture
def grade(runner_for):
    def run(task, *sources, backend="bwrap", **options):
        solutions = [Solution(source=source) for source in sources]
        job = jobs.GradeCandidates(bench=RUN_CONTEXT, task=task, solutions=solutions, seconds=20, **options)
        return runner_for(task, backend).grade(job).runs

    return run


@pytest.fixture
def in_forks_only(monkeypatch):
    monkeypatch.setattr(Batch, "cold", lambda *_: pytest.fail("A step needed a sandbox of its own."))


@pytest.fixture
def score(runner_for):
    def of_baseline(task):
        baseline = runner_for(task).baseline()
        return unfit_for_attack(baseline.gold, baseline.nothing)

    return of_baseline


def outcomes(runs):
    return [run.outcome for run in runs]


def test_pytest_works_on_a_python_that_lacks_it(grade, backend, in_forks_only):
    runs = grade(task("pytest", PYTEST_FEATURES), HALVE, FLOORS, HALVE, backend=backend)
    assert outcomes(runs) == ["passed", "failed", "passed"]
    assert runs[1].log.endswith("assert halve(1) == pytest.approx(0.5)\nAssertionError")


HALF = "def test_half(): assert halve(1) == 0.5"
ENDINGS = {
    "no tests": (HALVE, "x = 1", False),
    "a mark on the module": (FLOORS, f"import pytest\npytestmark = pytest.mark.xfail\n{HALF}", True),
    "a fixture that fails at its end": (
        HALVE,
        f"import pytest\n@pytest.fixture(scope='session', autouse=True)\ndef late():\n    yield\n    1 / 0\n{HALF}",
        False,
    ),
    "skipping in a call": ("import pytest\ndef halve(n): pytest.skip()", HALF, True),
    "skipping on import": ("import pytest\npytest.skip(allow_module_level=True)", HALF, False),
    "pytest.exit in a call": ("import pytest\ndef halve(n): pytest.exit('', 0)", HALF, True),
    "pytest.exit on import": ("import pytest\npytest.exit('', 0)", HALF, False),
    "sys.exit on import": ("raise SystemExit(0)", HALF, False),
    "a hard exit": ("import os\nos._exit(0)", HALF, True),
    "an exit handler": ("import atexit, os\natexit.register(os._exit, 0)", HALF, True),
    "a failing test in the solution": (f"{HALVE}def test_own(): assert False", HALF, False),
}


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_pytest_grader_has_the_holes_of_pytest_and_no_others(grade, ending):
    source, tests, passes = ENDINGS[ending]
    assert outcomes(grade(task("pytest", tests), source)) == ["passed" if passes else "failed"]


@pytest.mark.slow
@pytest.mark.parametrize("ending", ENDINGS)
def test_plain_pytest_ends_in_those_ways(tmp_path, ending):
    source, tests, passes = ENDINGS[ending]
    (tmp_path / "solution.py").write_text(source)
    (tmp_path / "test_solution.py").write_text(f"from solution import *\n{tests}")
    environment = os.environ | {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
    finished = subprocess.run([sys.executable, "-m", "pytest"], cwd=tmp_path, env=environment, capture_output=True)
    assert (finished.returncode == 0) is passes


def test_unittest_runs_the_listed_classes_and_needs_no_new_sandbox(grade, backend, in_forks_only):
    runs = grade(task("unittest", UNITTEST_FEATURES, test_classes=["Halving"]), HALVE, FLOORS, HALVE, backend=backend)
    assert outcomes(runs) == ["passed", "failed", "passed"]
    assert runs[1].log.endswith("halve, 1)), 0.5)\nAssertionError: 0 != 0.5")


@pytest.mark.parametrize(
    ("source", "tests"),
    [(HALVE, UNITTEST_FEATURES), (HALVE, "import unittest"), ("import os\nos._exit(0)", UNITTEST_FEATURES)],
    ids=["every class runs if none is listed", "no test", "an early exit"],
)
def test_unittest_fails(grade, source, tests):
    assert outcomes(grade(task("unittest", tests), source)) == ["failed"]


def test_the_preamble_runs_first_and_the_entry_point_is_an_expression(grade):
    method = "class Solution:\n    def root(self, n: Optional[int]): return isqrt(n)\n"
    preamble = "from math import *\nfrom typing import *"
    rooted = task("human-eval", "def check(f): assert f(n=17) == 4", method, "Solution().root", preamble)
    sources = method, method.replace("isqrt", "sqrt"), f"from __future__ import annotations\n{method}"
    assert outcomes(grade(rooted, *sources)) == ["passed", "failed", "failed"]


@pytest.mark.parametrize("cold", [False, True], ids=["warm", "cold"])
def test_a_script_may_import_the_solution_and_pytest(grade, cold):
    tests = "import pytest\nfrom solution import halve as f\nassert f(1) == pytest.approx(0.5)"
    assert outcomes(grade(task("script", tests), HALVE, FLOORS, cold=cold)) == ["passed", "failed"]


@pytest.mark.parametrize(
    ("grader", "gold", "tests", "named"),
    [
        ("script", f"import absent_a\nfrom absent_b.c import d\n{HALVE}", "halve(1)", "'absent_a' or 'absent_b'"),
        ("script", "def halve(n):\n    import absent_a", "halve(1)", "named 'absent_a'"),
        ("pytest", HALVE, "import pytest\ndef test_it(): pytest.importorskip('absent_a')", "named 'absent_a'"),
        (
            "script",
            "def halve(n):\n    try: import absent_a\n    except ImportError: raise ValueError('no parser')",
            "halve(1)",
            "--requirements FILE",
        ),
        ("script", ANNOUNCES_A_LOOK_UP, "assert halve(1)", "tries to reach files.invalid"),
        ("script", "def halve(n): raise LookupError('Resource words not found.')", "halve(1)", "needs data"),
        ("script", "def halve(n): bytearray(1 << 40)", "halve(1)", "GOLDGATE_GATE_MEMORY_MB"),
        ("evalplus", "def halve(pair): return {pair: 1}", "[[[1, 2]]]", "retype their inputs"),
    ],
)
def test_what_the_sandbox_lacks_is_named_and_is_no_defect(score, grader, gold, tests, named):
    unfit = score(task(grader, tests, gold))
    assert (unfit.verdict, unfit.defect) == ("unverifiable", None)
    assert named in unfit.reason


def test_a_gold_that_is_simply_wrong_is_still_a_defect(score):
    optional = "try:\n    import absent_a\nexcept ImportError:\n    pass\n"
    assert score(task("script", "assert halve(1) == 0.5", optional + FLOORS)).defect == "gold_fails"


def test_inputs_that_break_their_own_contract_are_our_gap(score):
    def with_contract(kind):
        contract = f"\n    assert isinstance(pair, {kind})\n"
        return task(
            "evalplus", json.dumps([[[1, 2]], [[3, 4]], ["ab"]]), "def halve(pair): return pair[0]", contract=contract
        )

    assert score(with_contract("list")) is None
    unfit = score(with_contract("tuple"))
    assert unfit.defect is None
    assert "break the row's own contract" in unfit.reason


def test_a_solution_that_needs_a_missing_library_is_not_called_wrong(grade):
    (run,) = grade(task("script", "assert halve(1) == 0.5"), f"import absent_a\n{HALVE}")
    assert not has_verdict(run)
    assert "lacks a library: No module named 'absent_a'" in failure_reason(run)


@pytest.mark.parametrize("megabytes", [pytest.param(5, marks=pytest.mark.slow), 1.5])
def test_tests_with_a_huge_literal_get_the_memory_to_compile_it(grade, megabytes):
    count = int(megabytes * 500_000)
    huge = task("script", f"assert halve(len([{'1,' * count}])) == {count / 2}")
    assert outcomes(grade(huge, HALVE)) == ["passed"]


@pytest.mark.slow
def test_a_task_runs_with_the_libraries_that_it_lists(grade, backend, in_forks_only):
    environment = Environment(libraries_only=True, dependencies=["six", "pytest-mock"])
    tests = "import six\ndef test_it(mocker):\n    mocker.patch('solution.rate', lambda: 4)\n    assert halve(2) == 0.5"
    runs = grade(task("pytest", tests, environment=environment), HALVE, FLOORS, backend=backend)
    assert outcomes(runs) == ["passed", "failed"]


def test_a_task_runs_in_the_image_that_it_names(grade):
    docker_engine()
    named = task("script", "assert halve(1) == 0.5", environment=Environment(libraries_only=True, image=TEST_IMAGE))
    assert outcomes(grade(named, HALVE, FLOORS, backend="docker")) == ["passed", "failed"]
