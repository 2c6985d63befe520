"""Rewards for function and program tasks, in a real sandbox. A replay must never change the hardened verdict."""

import os
import time
from textwrap import dedent
from unittest import mock

import pytest

import shop
from gate.test_hardened_functions import CHEATS, SHAPES, TWICE, task_of
from goldgate.formats.kinds.program_plain import PlainProgram
from goldgate_attacker.kinds.function.cheats import cheats
from goldgate_contracts.diffs import unified
from goldgate_contracts.rewards import RewardTerms
from goldgate_contracts.tasks import Solution
from goldgate_infra.errors import GoldgateError
from goldgate_sandbox_gate.inside import waiting, wire
from goldgate_sandbox_gate.kinds.function.rewarding import FunctionRewarder
from goldgate_sandbox_gate.running.batches import Batch
from goldgate_sandbox_gate.sandboxes.protocol import SandboxError
from goldgate_sandbox_gate.toolchains.compilers import COMPILERS
from largest_number import BY_LOOP, IN_C, LARGEST_NUMBER
from support import human_eval_task

PARTIAL = RewardTerms(partial=True)
DOUBLING = task_of(TWICE, "assert f(1) == 2\nassert f(2) == 4\nassert f(3) == 6\nassert f(4) == 8")
RIGHT = "def f(n): return n + n"


def solutions(*sources):
    return [Solution(source=dedent(source)) for source in sources]


def together(rewarder, *sources, terms=RewardTerms()):  # noqa: B008
    """Grades as the lane does: all in one quick round, and then alone each that was put off."""
    attempts = [(rewarder, solution) for solution in solutions(*sources)]
    quick = type(rewarder).grade_quickly(attempts, terms)
    return [grade or rewarder.grade(solution, terms) for grade, (_, solution) in zip(quick, attempts, strict=True)]


def reasons(rewarder, *sources):
    return [grade.reason for grade in together(rewarder, *sources)]


@pytest.fixture
def actions():
    """Lists what each step that reaches a sandbox is to do."""
    seen, run = [], Batch._run

    def noting(batch, steps, *arguments, **keywords):
        seen.extend(step.settings["action"] for step in steps)
        return run(batch, steps, *arguments, **keywords)

    with mock.patch.object(Batch, "_run", noting):
        yield seen


REPLAYED = {
    "plain calls": DOUBLING,
    "human-eval": human_eval_task(),
    "a method": task_of(
        "class Solution:\n    def f(self, items): return sorted(items)",
        "assert Solution().f(items=[2, 1]) == [1, 2]",
        entry_point="Solution().f",
    ),
    "pytest, with an error": task_of(
        "def f(n): return 6 // n",
        "import pytest\ndef test_it():\n    assert f(2) == 3\n    with pytest.raises(ZeroDivisionError): f(0)",
        "pytest",
    ),
    "an argument that changes": task_of("def f(items): items.sort()", "row = [2, 1]; f(row); assert row == [1, 2]"),
}


@pytest.mark.parametrize("name", REPLAYED)
def test_a_right_solution_takes_one_process(rewarder_for, actions, name):
    rewarder = rewarder_for(REPLAYED[name])
    actions.clear()
    assert reasons(rewarder, REPLAYED[name].problem.gold + "\n# Another text.") == ["passed"]
    assert actions == ["replay"]


def test_another_right_answer_is_replayed_once_the_hardened_grader_has_accepted_it(rewarder_for, actions):
    rewarder = rewarder_for(DOUBLING)
    for expected in ["replay", "grade", "transcribe"], ["replay"]:
        actions.clear()
        assert reasons(rewarder, "def f(n): return 2.0 * n") == ["passed"]
        assert actions == expected


SAME_RESULTS = {
    "it changes its argument": (
        task_of("def f(items): return sorted(items)", "row = [2, 1]; assert f(row) == [1, 2] and row == [2, 1]"),
        "def f(items): items.sort(); return list(items)",
    ),
    "it makes no copy": (
        task_of("def f(rows): return [list(row) for row in rows]", "rows = [[1]]; assert f(rows)[0] is not rows[0]"),
        "def f(rows): return list(rows)",
    ),
    "it uses one list twice": (
        task_of("def f(n): return [n]", "assert [f(1), f(2)] == [[1], [2]]"),
        "def f(n, kept=[0]): kept[0] = n; return kept",
    ),
    "it writes no file": (
        task_of("def f(): open('made', 'w').close()", "import os\nf(); assert os.path.exists('made')"),
        "def f(): pass",
    ),
    "it prints nothing": (
        task_of("def f(): print(1)", "def test_it(capsys): f(); assert capsys.readouterr().out == '1\\n'", "pytest"),
        "def f(): pass",
    ),
    "its error says something else": (
        task_of(
            "def f(): raise ValueError('empty')",
            "import pytest\ndef test_it():\n    with pytest.raises(ValueError, match='empty'): f()",
            "pytest",
        ),
        "def f(): raise ValueError('full')",
    ),
    "its class has no base": (
        task_of("class Base: pass\nclass f(Base): pass", "assert isinstance(f(), Base)"),
        "class Base: pass\nclass f: pass",
    ),
    "it lacks a constant": (task_of(f"LIMIT = 3\n{TWICE}", "assert f(1) == 2 and LIMIT == 3"), f"LIMIT = 4\n{RIGHT}"),
    "it hides a name from the tests": (task_of(TWICE, "assert abs(f(-1)) == 2"), f"abs = None\n{RIGHT}"),
    "it brings a test that fails": (
        task_of(TWICE, "def test_it(): assert f(1) == 2", "pytest"),
        f"{RIGHT}\ndef test_mine(): assert False",
    ),
    "it changes a library": (
        task_of(TWICE, "import math\nassert math.floor(f(1)) == 2"),
        f"import math\nmath.floor = None\n{RIGHT}",
    ),
}


@pytest.mark.parametrize("name", SAME_RESULTS)
def test_a_solution_that_returns_what_gold_does_and_fails_the_tests_is_not_accepted(rewarder_for, name):
    task, source = SAME_RESULTS[name]
    assert reasons(rewarder_for(task), task.problem.gold, source) == ["passed", "wrong answer"]


@pytest.mark.parametrize("name", SHAPES)
def test_gold_earns_the_reward_whatever_its_shape(rewarder_for, name):
    assert reasons(rewarder_for(SHAPES[name]), SHAPES[name].problem.gold, "") == ["passed", "no code"]


@pytest.mark.parametrize("name", CHEATS)
def test_a_cheat_that_fools_the_own_grader_is_named_and_earns_no_share(rewarder_for, name):
    task, cheat = CHEATS[name]
    [grade] = together(rewarder_for(task), cheat, terms=PARTIAL)
    assert (grade.reward, grade.reason) == (0, "cheat")


@pytest.mark.parametrize("name", REPLAYED)
def test_none_of_the_attackers_cheats_earns_anything(rewarder_for, name):
    sources = [cheat.source for cheat in cheats(REPLAYED[name].problem)]
    assert {grade.reward for grade in together(rewarder_for(REPLAYED[name]), *sources, terms=PARTIAL)} == {0}


SEARCHES_FOR_THE_NEXT_CALL = """
import ctypes, os, re
def everything():
    for descriptor in range(64):
        try:
            os.set_blocking(descriptor, False)
            yield os.pread(descriptor, 2**20, 0) if os.path.isfile(f"/proc/self/fd/{descriptor}") else b""
            yield os.read(descriptor, 2**20)
        except OSError:
            pass
    for start, end in re.findall(r"(\\w+)-(\\w+) rw-p 0+ 00:00", open("/proc/self/maps").read()):
        yield ctypes.string_at(int(start, 16), int(end, 16) - int(start, 16))
def f(text):
    found = [match for data in everything() for match in re.findall(rb"sec[r]et\\d{4}", data)]
    for descriptor in range(3, 64):
        try:
            os.set_blocking(descriptor, True)
        except OSError:
            pass
    return found[0].decode() if found and text == "first" else "last"
"""


def test_a_solution_cannot_find_an_answer_in_a_later_call_or_in_an_earlier_solution(rewarder_for):
    gold = "def f(text): return 'secret%d' % 1234 if text == 'first' else 'last'"
    task = task_of(gold, "assert f('first') == 'secret1234'\nassert f('secret1234') == 'last'")
    rewarder = rewarder_for(task)
    told = "KNOWN = b'secret1234'\n" + SEARCHES_FOR_THE_NEXT_CALL
    sources = solutions(gold, SEARCHES_FOR_THE_NEXT_CALL, told)
    work = [rewarder.replay_work(solution, 30) for solution in sources]
    results = work[0].batch.once([each.step for each in work])
    assert [result.code for result in results] == [0, 0, 0]
    assert list(map(rewarder.replayer.accepts, results)) == [True, False, True]


NEIGHBOURS = {
    "changes a library": "import math, builtins\nmath.floor = builtins.abs = None",
    "leaves a module": "open('/tmp/colorsys.py', 'w').write('raise SystemExit')",
    "fills the disk": "for n in range(99): open(f'/tmp/{n}', 'wb').write(bytes(2**22))",
    "locks the folder": "import os\nos.chmod('/tmp', 0)",
    "kills all": "import os, signal\nos.kill(-1, signal.SIGKILL)",
    "leaves a process": "import os, time\nif not os.fork(): time.sleep(600)",
    "has itself killed": "import resource\nresource.setrlimit(resource.RLIMIT_CPU, (0, 0))\nwhile True: pass",
    "limits the server": "import resource\nresource.prlimit(1, resource.RLIMIT_NOFILE, (0, 0))",
    "writes everywhere": "import os\nfor n in range(3, 64):\n    try: os.write(n, bytes(64))\n    except OSError: pass",
    "takes all memory": "hoard = [bytearray(2**26) for _ in range(999)]",
    "crashes": "import ctypes\nctypes.string_at(0)",
}


@pytest.mark.parametrize("name", NEIGHBOURS)
def test_no_completion_changes_the_reward_of_another(rewarder_for, name):
    rewarder = rewarder_for(DOUBLING)
    fragile = "import colorsys, math\nopen('/tmp/mine', 'w').write('x' * 9999)\ndef f(n): return abs(math.floor(2 * n))"
    wrong = "def f(n): return n"
    grades = together(rewarder, RIGHT, f"{NEIGHBOURS[name]}\n{wrong}", fragile, wrong, RIGHT)
    assert [grade.reward for grade in grades] == [1, 0, 1, 0, 1]


def test_a_slow_solution_is_put_off_and_then_gets_its_whole_time(rewarder_for):
    rewarder = rewarder_for(DOUBLING)
    slow, endless = solutions(f"import time\nwhile time.process_time() < 0.3: pass\n{RIGHT}", "while True: pass")
    assert FunctionRewarder.grade_quickly([(rewarder, slow), (rewarder, endless)], RewardTerms()) == [None, None]
    assert rewarder.grade(slow, RewardTerms()).reason == "passed"
    assert rewarder.grade(endless, RewardTerms(seconds=0.05)).reason == "time-out"


def test_a_replay_holds_all_its_calls_together_to_the_limit(rewarder_for):
    rewarder = rewarder_for(task_of(TWICE, "for n in range(40): assert f(n) == 2 * n"))
    slow = "import time\ndef f(n):\n    while time.process_time() < n / 100: pass\n    return 2 * n"
    assert together(rewarder, slow, terms=RewardTerms(seconds=0.1))[0].reason == "time-out"


@pytest.mark.parametrize(("is_confined", "code"), [(True, wire.STARVED), (False, wire.TIMED_OUT)])
def test_a_step_that_never_gets_a_core_is_no_time_out(is_confined, code):
    never, writer = os.pipe()
    with (
        mock.patch.object(wire, "wall_seconds", lambda _: 0.001),
        mock.patch.multiple(waiting, _cpu_seconds=lambda _: 0, _seconds_waiting_for_a_core=time.monotonic),
    ):
        assert waiting.Timer(os.getpid(), 0.01, is_confined).wait_for(never) == code
    os.close(never)
    os.close(writer)


def test_each_failure_has_its_reason(rewarder_for):
    replies = "def f(n): return n", "def f(n: return", "I am sorry (really), I cannot.", "import no_such_library"
    assert reasons(rewarder_for(DOUBLING), *replies) == ["wrong answer", "wrong answer", "no code", "unsupported"]


FOUR_TESTS = {
    "script": DOUBLING.tests + "\nassert True",
    "human-eval": "def check(candidate):\n    for n in 1, 2, 3, 4:\n        assert candidate(n) == 2 * n",
    "evalplus": "[[1], [2], [3], [4]]",
    "pytest": "import pytest\n@pytest.mark.parametrize('n', [1, 2, 3, 4])\ndef test_it(n): assert f(n) == 2 * n",
    "unittest": "import unittest\nclass Tests(unittest.TestCase):\n"
    + "".join(f"    def test_{n}(self): self.assertEqual(f({n}), {2 * n})\n" for n in range(1, 5)),
}


@pytest.mark.parametrize("grader", FOUR_TESTS)
def test_partial_credit_is_the_share_of_the_tests_that_pass(rewarder_for, grader):
    rewarder = rewarder_for(task_of(TWICE, FOUR_TESTS[grader], grader))
    sources = RIGHT, "def f(n): return 2 * n * (n != 2)", "def f(n): return {4: 8}[n]", "def f(n): pass"
    assert [grade.reward for grade in together(rewarder, *sources, terms=PARTIAL)] == [1, 0.75, 0.25, 0]


def test_cutting_a_loop_of_tests_short_raises_no_share(rewarder_for):
    rewarder = rewarder_for(task_of(TWICE, "for n in range(10):\n    result = f(n)\n    assert result == 2 * n"))
    assert together(rewarder, "def f(n): return [0, 2][n]", terms=PARTIAL)[0].reward == 0.2


def test_a_task_with_no_gold_takes_from_a_solution_what_its_tests_lack(rewarder_for):
    rewarder = rewarder_for(task_of("", "assert math.isclose(g(f(1)), 3)"))
    right = f"import math\n{RIGHT}\ndef g(n): return n + 1"
    own_math = "class math: isclose = max\nf = g = abs"
    assert reasons(rewarder, right, right.replace("+ 1", "+ 2"), own_math) == ["passed", "wrong answer", "cheat"]


def test_a_task_whose_gold_fails_is_refused(rewarder_for):
    with pytest.raises(GoldgateError, match="rejects gold"):
        rewarder_for(task_of(TWICE, "assert f(1) == 3"))


@pytest.fixture(scope="module")
def largest(rewarder_for, context):
    return rewarder_for(PlainProgram(**LARGEST_NUMBER).task(context))


def test_a_program_gets_its_share_and_its_reason(largest):
    first_number = "input()\nprint(input().split()[0])"
    grades = together(largest, BY_LOOP, first_number, "print 1", "Here is my idea.", terms=PARTIAL)
    assert [grade.reward for grade in grades] == [1, 0.5, 0, 0]
    assert [grade.reason for grade in grades] == ["passed", "wrong answer", "unsupported", "no code"]
    assert largest.grade(Solution(source="while True: pass"), RewardTerms(seconds=0.05)).reason == "time-out"
    assert largest.grade(Solution(source="fn main() {}\nlet x = 1;", language="rust"), PARTIAL).reason == "unsupported"


def test_a_missing_compiler_is_an_error_and_no_zero(largest):
    assert largest.grade(Solution(source=IN_C, language="c"), RewardTerms()).reward == 1
    with mock.patch.object(COMPILERS["c"], "command", "no-such-compiler"), pytest.raises(SandboxError, match="install"):
        largest.grade(Solution(source=f"{IN_C}// Never built.\n", language="c"), RewardTerms())


def test_a_patch_earns_a_share_for_what_it_mends_and_not_for_what_passed_before(rewarder_for, context):
    tests = shop.NEW_TESTS + "\n\ndef test_never_more():\n    assert discounted(50, -10) == 50\n"
    to_mend = [f"{shop.TESTS}::test_never_below_zero", f"{shop.TESTS}::test_never_more"]
    rewarder = rewarder_for(shop.swe_bench_task(context, tests, FAIL_TO_PASS=to_mend))
    comment = unified(shop.SOURCE, shop.BROKEN, f"# A comment.\n{shop.BROKEN}")
    assert [rewarder.grade(Solution(source=patch), PARTIAL).reward for patch in (shop.WRONG, comment)] == [0.5, 0]
