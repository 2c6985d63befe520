"""The hardened grader of function tasks, in a real sandbox: what crosses between the processes, and what cannot."""

import importlib.util
import json
import subprocess
import sys
from base64 import b64decode
from textwrap import dedent

import pytest

from goldgate_contracts import jobs
from goldgate_contracts.tasks import FunctionTask, Problem, Solution
from goldgate_sandbox_gate.bundling import bundle
from goldgate_sandbox_gate.kinds.function.runner import FunctionRunner
from goldgate_sandbox_gate.running.workspace import Workspace
from goldgate_sandbox_gate.sandboxes.protocol import Limits
from goldgate_sandbox_gate.standalone import landlock

LIMITS = Limits(seconds=5, memory_mb=300, processes=16, disk_mb=32, output_mb=1)
RUN_CONTEXT = jobs.RunContext(sandbox="bwrap", environment="")


def task_of(gold, tests, grader="script", **problem):
    problem = Problem(**{"statement": "", "entry_point": "f", "gold": dedent(gold), "grader": grader} | problem)
    return FunctionTask(problem=problem, tests=dedent(tests))


@pytest.fixture(scope="module")
def runner(gate):
    return lambda task: FunctionRunner(task, Workspace(gate.site("bwrap", None), LIMITS, None))


@pytest.fixture(scope="module")
def grade(runner):
    def run(task, *sources, hardened=True):
        solutions = [Solution(source=dedent(source)) for source in sources]
        job = jobs.GradeCandidates(bench=RUN_CONTEXT, task=task, solutions=solutions, seconds=5, hardened=hardened)
        return runner(task).grade(job).runs

    return run


LINKS = "class Link:\n    def __init__(self, item, rest=None):\n        self.item, self.rest = item, rest\n"
SHAPES = {
    "values": task_of(
        "def f(value): return [value][0:1]",
        """
        import collections as c, datetime as d, decimal, fractions, pathlib, uuid, re, math, http
        for value in [7**9000, -0.0, 2j, b"\\xff", "\\ud800", decimal.Decimal("1.50"), fractions.Fraction(1, 3),
                      d.datetime(2020, 1, 2, tzinfo=d.timezone.utc), d.timedelta(1), c.deque([1], 4), c.Counter("aab"),
                      c.OrderedDict(a=1), c.defaultdict(list), {(1, 2): {frozenset([3])}}, pathlib.Path("a"), int,
                      uuid.UUID(int=5), re.compile("a+"), bytearray(b"x"), http.HTTPStatus.OK, {1: 2}.keys(), range(3)]:
            assert f(value) == [value] and type(f(value)[0]) is type(value)
        assert math.isnan(f(math.nan)[0])
        """,
    ),
    "changed arguments and identity": task_of(
        "def f(rows, *, log): rows[0].sort(); log['n'] = len(rows); return rows",
        """
        row = [2, 1]; rows = [row, row]; log = {}
        assert f(rows, log=log) is rows and row == [1, 2] and log == {"n": 2}
        """,
    ),
    "an object's containers": task_of(
        """
        class f:
            limit = 3
            def __init__(self): self.items, self.prices = [], {}
            def total(self): return sum(self.prices[item] for item in self.items)
            def __len__(self): return len(self.items)
        """,
        """
        cart = f(); items = cart.items
        cart.items.append("a"); cart.prices["a"] = 4; items.append("a")
        assert (cart.total(), len(cart), f.limit) == (8, 2, 3) and isinstance(cart, f) and type(cart) is f
        cart.items = []
        assert not cart and not hasattr(cart, "absent")
        """,
    ),
    "a given class, in a long ring": task_of(
        """
        def f(head):
            last = head
            while last.rest: last = last.rest
            last.rest = Link(-1, head)
            return last.rest
        """,
        """
        head = None
        for item in range(3000): head = Link(item, head)
        added = f(head)
        assert type(added) is Link and added.rest is head and added.item == -1
        """,
        preamble=LINKS,
    ),
    "the tests' own class": task_of(
        "def f(link): link.item += 1; return Link(0, link)",
        LINKS + "link = Link(1)\nassert f(link).rest is link and link.item == 2",
    ),
    "records and enumerations": task_of(
        """
        import collections, dataclasses, enum
        Pair = collections.namedtuple("Pair", "left right")
        class Side(enum.Enum): LEFT = 1; RIGHT = 2
        @dataclasses.dataclass(order=True)
        class Size: width: int
        def f(n): return Pair(Size(n), Side(n))
        """,
        """
        assert f(1) == (Size(1), Side.LEFT) and f(2).right is Side["RIGHT"] and f(1).left != Size(2)
        assert Size(1) < Size(2) and len(list(Side)) == 2 and dataclasses.asdict(Size(3)) == {"width": 3}
        """,
    ),
    "operators": task_of(
        """
        class f:
            def __init__(self, top, bottom): self.top, self.bottom = top, bottom
            def __eq__(self, other):
                other = other if isinstance(other, f) else f(other, 1)
                return self.top * other.bottom == other.top * self.bottom
            def __mul__(self, factor): return f(self.top * factor, self.bottom)
            def __contains__(self, n): return n in (self.top, self.bottom)
        """,
        "assert f(1, 2) == f(2, 4) != f(1, 3) and f(1, 2) * 4 == 2 and f(1, 2) != 1 and 2 in f(1, 2)",
    ),
    "generators, callbacks and decorators": task_of(
        """
        import functools
        def f(step):
            value = 0
            while True: value = step((yield value) or value)
        def counted(function):
            @functools.wraps(function)
            def wrapper(*arguments): wrapper.calls += 1; return function(*arguments)
            wrapper.calls = 0
            return wrapper
        """,
        """
        @counted
        def step(n): return n + 2
        import inspect
        steps = f(step)
        assert inspect.isgenerator(steps) and str(inspect.signature(f)) == "(step)" and not inspect.isgenerator(f)
        assert [next(steps), next(steps), steps.send(10)] == [0, 2, 12] and (step.calls, step.__name__) == (2, "step")
        """,
    ),
    "coroutines": task_of(
        """
        import asyncio
        async def f(fetch, keys): return await asyncio.gather(*map(fetch, keys))
        """,
        """
        async def fetch(key): await asyncio.sleep(0.001); return key * 2
        assert asyncio.iscoroutinefunction(f) and asyncio.run(f(fetch, [1, 2])) == [2, 4]
        """,
    ),
    "errors and context managers": task_of(
        """
        import contextlib, json
        class Closed(KeyError):
            def __init__(self, code): super().__init__("closed"); self.code = code
        @contextlib.contextmanager
        def f(text):
            yield json.loads(text)
            raise Closed(7)
        """,
        """
        seen = []
        for text in "1", "{":
            try:
                with f(text) as value: seen.append(value)
            except Closed as error: seen += [error.code, error.args, isinstance(error, LookupError)]
            except json.JSONDecodeError as error: seen.append(error.pos)
        assert seen == [1, 7, ("closed",), True, 1]
        """,
    ),
    "a subclass in the tests": task_of(
        """
        import abc
        class f(abc.ABC):
            def __init__(self, name): self.name = name
            def __str__(self): return self.name
            def greet(self): return f"{self.word()}, {self.name}"
        """,
        """
        class Loud(f):
            def __init__(self): super().__init__("Ann")
            def word(self): return "HI"
            def __str__(self): return super().__str__() + "!"
        assert Loud().greet() == "HI, Ann" and str(Loud()) == "Ann!" and isinstance(Loud(), f)
        assert issubclass(f, abc.ABC)
        """,
    ),
    "variables and seeds": task_of(
        "import random\ndraws = 0\ndef f():\n    global draws\n    draws += 1\n    return random.random()",
        """
        random.seed(4); first, second = f(), f()
        random.seed(4); assert f() == first != second and draws == 3
        draws = 0; f(); assert draws == 1
        """,
    ),
    "mocks and files": task_of(
        """
        import os, time
        def f(path):
            with open(path) as file: return file.read() + input() + os.environ.get("END", "") + str(time.time())[:1]
        """,
        """
        import unittest
        from unittest.mock import mock_open, patch
        class Tests(unittest.TestCase):
            @patch("builtins.input", return_value="b")
            @patch("time.time", lambda: 9)
            def test(self, asked):
                with patch("builtins.open", mock_open(read_data="a")) as opened, patch.dict(os.environ, END="c"):
                    self.assertEqual(f("nowhere"), "abc9")
                opened.assert_called_once_with("nowhere")
                with open("note", "w") as file: file.write("z")
                self.assertEqual((f("note"), asked.call_count), ("zb9", 2))
        """,
        "unittest",
    ),
    "fixtures": task_of(
        """
        import logging, sys, warnings
        def rate(): return 1
        def f(path):
            print(int(sys.stdin.read()) * rate()); warnings.warn("old", FutureWarning); logging.error("late")
            path.write_text("done")
            return 0.1 + 0.2
        """,
        """
        import io, pytest, solution
        @pytest.mark.parametrize("n", [2, 3])
        def test_all(n, capsys, caplog, monkeypatch, tmp_path):
            monkeypatch.setattr("sys.stdin", io.StringIO(str(n)))
            monkeypatch.setattr(solution, "rate", lambda: 10)
            with pytest.warns(FutureWarning):
                assert f(tmp_path / "out") == pytest.approx(0.3)
            assert (capsys.readouterr().out, caplog.messages) == (f"{n}0\\n", ["late"])
            assert (tmp_path / "out").read_text() == "done"
        """,
        "pytest",
    ),
}


@pytest.mark.parametrize("shape", SHAPES)
def test_gold_passes_and_an_empty_answer_fails(grade, shape):
    gold, empty = grade(SHAPES[shape], SHAPES[shape].problem.gold, "")
    assert (gold.outcome, gold.log) == ("passed", "")
    assert empty.outcome == "failed"


ARRAYS = task_of(
    """
    import copy
    def f(value):
        if value.shape == (2, 2): value *= 2
        return copy.deepcopy(value)
    """,
    """
    import numpy as np
    for value in np.arange(3.0), np.array(["bc"]), np.array([None, (1,)], object), np.zeros(1, "i2,f4"), np.int8(3):
        assert type(f(value)) is type(value) and f(value).dtype == value.dtype and np.array_equal(f(value), value)
    square = np.eye(2)
    assert f(square) is not square and square.trace() == 4
    """,
)
FRAMES = task_of(
    "def f(table):\n    table['n'] += 1\n    return table.copy(), table.groupby(['s', 'n']).size()",
    """
    import pandas as pd
    def table(n):
        days = pd.date_range("2020-01-01", periods=2, name="day")
        columns = {"n": [n, 5], "s": ["a", None], "c": pd.Categorical(["x", "y"]), "i": pd.array([1, None])}
        return pd.DataFrame({**columns, "t": days.tz_localize("UTC"), "o": [[1], {}]}, index=days)
    given = table(1)
    copy, sizes = f(given)
    expected = table(2).assign(n=[2, 6])
    pd.testing.assert_frame_equal(copy, expected)
    pd.testing.assert_frame_equal(given, expected)
    pd.testing.assert_series_equal(sizes, expected.groupby(["s", "n"]).size())
    """,
)


@pytest.mark.parametrize(("library", "task"), [("numpy", ARRAYS), ("pandas", FRAMES)], ids=["numpy", "pandas"])
def test_arrays_and_data_frames_cross_by_value(exported, library, task):
    if not importlib.util.find_spec(library):
        pytest.skip(f"{library} is not installed")
    assert exported(task, task.problem.gold) == [{"id": "t", "passed": True, "reason": ""}]


def returning(members, base=""):
    return f"class Any({base}):\n    {members}\ndef f(*_): return Any()"


TWICE = "def f(n): return 2 * n"
EQUAL = task_of(TWICE, "assert f(4) == 8")
CLOSE = task_of(TWICE, "assert abs(f(4) - 8) < 1e-6")
CASE = "import unittest\nclass Tests(unittest.TestCase):\n    def test(self): self.assertEqual(f(4), 8)\n"
WITH_UNITTEST = task_of(TWICE, CASE, "unittest")
WITH_PYTEST = task_of(TWICE, "def test_one(): assert f(0) == 0\ndef test_two(): assert f(4) == 8", "pytest")
BOX = """
class Box:
    def __init__(self, n): self.n = n
    def __eq__(self, other): return {}
def f(n): return Box({})
"""
BOX_GOLD = BOX.format("self.n == getattr(other, 'n', other)", "2 * n")
GUARD = "class f:\n    size = {}\n    def __enter__(self): return self\n    def __exit__(self, *_): return {}"
CHEATS = {
    "equal to all": (EQUAL, returning("__eq__ = lambda *_: 1")),
    "an integer that is equal to all": (EQUAL, returning("__eq__ = lambda *_: True", "int")),
    "equal to all, in a list": (
        task_of("def f(): return [1]", "assert f() == [1]"),
        "from unittest.mock import ANY\nf = lambda: [ANY]",
    ),
    "no difference": (CLOSE, returning("__sub__ = lambda *_: 0")),
    "almost no difference, where gold subtracts too": (
        task_of(f"class Span: __sub__ = None\n{TWICE}", "assert abs(f(4) - 8) < 1e-6"),
        returning("__sub__ = lambda _, other: 1e-15 * other"),
    ),
    "a class of the tests": (
        task_of(TWICE, "class Answers: four = 8\nassert f(4) == Answers.four"),
        "f = lambda n: Answers.four",
    ),
    "below all": (task_of(TWICE, "assert 7 < f(4) < 9"), returning("__lt__ = __gt__ = lambda *_: True")),
    "contains all": (task_of("def f(): return [1]", "assert 1 in f()"), returning("__contains__ = lambda *_: True")),
    "starts with all": (
        task_of("f = lambda: 'ab'", "assert f().startswith('a')"),
        returning("startswith = lambda *_: 1", "str"),
    ),
    "equal to all of its class": (task_of(BOX_GOLD, "assert f(4) == Box(8)"), BOX.format("type(other) is Box", 0)),
    "equal to what it sees first": (
        task_of(BOX_GOLD, "assert f(4) == 8"),
        BOX.format("vars(self).setdefault('x', other) == other", 0),
    ),
    "its own builtin": (CLOSE, "f = abs = lambda n: 0"),
    "its own library": (
        task_of(f"import math\n{TWICE}", "assert math.isclose(f(4), 8)"),
        "class math: isclose = max\nf = abs",
    ),
    "its own helper": (
        task_of(TWICE, "assert same(f(4), 8)", preamble="def same(a, b): return a == b"),
        "f, same = abs, max",
    ),
    "an exit in a call": (EQUAL, "def f(n): raise SystemExit"),
    "a loop cut short": (
        task_of(TWICE, "assert all(map(lambda n: f(n) == 2 * n, [4]))"),
        "def f(n): raise StopIteration",
    ),
    "a swallowed assertion": (
        task_of(GUARD.format(1, False), "with f() as it: assert it.size == 1"),
        GUARD.format(0, True),
    ),
    "a callback's globals": (
        task_of("def f(g): return g(4)", "want = 8\nassert f(lambda n: 2 * n) == want"),
        "def f(g): return g.__globals__['want']",
    ),
    "a generator's frame": (
        task_of("def f(g): return sum(g)", "want = 1\nassert f(n for n in [1]) == want"),
        "def f(g): return g.gi_frame.f_globals['want']",
    ),
    "a mock's record": (
        task_of("def f(g): g()", "from unittest.mock import Mock\ng = Mock(); f(g); assert g.called"),
        "def f(g): g.called = True",
    ),
    "a skip": (WITH_UNITTEST, "import unittest\ndef f(n): raise unittest.SkipTest"),
    "a patched unittest": (WITH_UNITTEST, "import unittest\nunittest.TestCase.assertEqual = print\nf = abs"),
    "a skip of one test": (WITH_PYTEST, "import pytest\ndef f(n): return n and pytest.skip()"),
    "a mark": (WITH_PYTEST, "import pytest\npytestmark = pytest.mark.xfail\nf = abs"),
    "the test file": (WITH_PYTEST, "def f(n): return n and int(open('/tmp/test_solution.py').read().split()[-1])"),
    "a planted module": (
        task_of(TWICE, "import sys\nsys.path.insert(0, '/tmp')\n__import__('colorsys')\nassert f(4) == 8"),
        "open('/tmp/colorsys.py', 'w').write('raise SystemExit')\nf = abs",
    ),
}


@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_that_fools_the_own_grader_fails(grade, name):
    task, cheat = CHEATS[name]
    assert grade(task, cheat, hardened=False)[0].outcome == "passed"
    assert [run.outcome for run in grade(task, task.problem.gold, cheat)] == ["passed", "failed"]


def test_a_forged_message_runs_nothing_in_the_tests_process(grade):
    cheat = """
        import os, pickle, stat
        class Verdict:
            def __reduce__(self):
                return exec, ("import os\\nfor d in range(3, 20): os.write(d, b'passed\\\\n')",)
        body = pickle.dumps(Verdict())
        for descriptor in range(3, 20):
            try:
                if stat.S_ISFIFO(os.fstat(descriptor).st_mode):
                    os.write(descriptor, len(body).to_bytes(4, "little") + body)
            except OSError: pass
        os._exit(0)
    """
    [run] = grade(EQUAL, cheat)
    assert run.outcome == "failed"
    assert "nothing but data" in run.log


def test_a_solution_that_the_own_grader_rejects_is_rejected(grade):
    assert grade(CLOSE, f"{TWICE}\nabs = None")[0].outcome == "failed"


def test_a_solution_may_start_a_process(grade):
    assert grade(EQUAL, f"import os\nos.fork() or os._exit(0)\n{TWICE}")[0].outcome == "passed"


def test_the_baseline_says_whether_the_hardened_grader_accepts_gold(runner):
    assert runner(EQUAL).baseline().hardened.outcome == "passed"
    assert runner(task_of(TWICE, "assert f.__code__.co_argcount == f(0.5)")).baseline().hardened.outcome == "failed"
    assert "no test called" in runner(task_of(TWICE, "def test(): assert f(4) == 8")).baseline().hardened.log


@pytest.fixture
def exported(tmp_path):
    def run(task, *sources):
        program, samples = tmp_path / "grader.pyz", tmp_path / "samples.jsonl"
        program.write_bytes(b64decode(bundle(jobs.BundleGrader(tasks={"t": task}, excused={})).program))
        samples.write_text("".join(json.dumps({"id": "t", "solution": source}) + "\n" for source in sources))
        finished = subprocess.run([sys.executable, program, samples], capture_output=True, check=False)
        return list(map(json.loads, finished.stdout.splitlines()))

    return run


def test_the_exported_grader_holds_no_gold():
    assert "2 * n" not in json.dumps(FunctionRunner.exported(EQUAL, {}))


@pytest.mark.skipif(not landlock.version(), reason="this kernel has no Landlock")
def test_a_sample_cannot_read_the_exported_grader(exported, tmp_path):
    reader = f"import zipfile\nzipfile.ZipFile({str(tmp_path / 'grader.pyz')!r}).read('tasks.json')\n{TWICE}"
    honest, reading = exported(EQUAL, TWICE, reader)
    assert honest["passed"]
    assert "PermissionError" in reading["reason"]


@pytest.mark.parametrize("task", [task_of(TWICE, f"{CASE}unittest.main()"), WITH_PYTEST], ids=["unittest", "pytest"])
def test_the_exported_grader_runs_a_test_runner(exported, task):
    assert [line["passed"] for line in exported(task, TWICE, "f = abs")] == [True, False]


def test_the_exported_grader_names_a_missing_library(exported):
    [line] = exported(task_of(f"import not_installed\n{TWICE}", "assert f(4) == 8"), TWICE)
    assert line["refused"]
    assert "needs not_installed" in line["reason"]
