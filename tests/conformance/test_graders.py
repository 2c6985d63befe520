"""Every grader passes this suite, in its own form and in its hardened form. A new one fails until it has a sample."""

from functools import partial
from typing import NamedTuple, get_args

import pytest

import shop
import shop_rows
from goldgate.formats.context import LoadContext
from goldgate.formats.kinds.function_formats import EvalPlus
from goldgate.formats.kinds.harbor import harbor_task
from goldgate.formats.kinds.repository_formats import R2eGym, SweSmith
from goldgate.formats.loading import load_tasks
from goldgate_contracts import jobs
from goldgate_contracts.diffs import unified
from goldgate_contracts.kinds.program import ProgramGraderName, ProgramTask, ProgramTest
from goldgate_contracts.rewards import Grade, RewardTerms
from goldgate_contracts.tasks import File, FunctionTask, Grader, LogFormat, Problem, RepositoryTask, Solution
from goldgate_sandbox_gate.graders import GRADERS
from goldgate_sandbox_gate.test_logs import LOG_READERS
from support import DOUBLE, human_eval_task, plain_task, write_rows

NEWER_HARNESSES = "swe-rebench", "swe-rebench-v2", "swe-bench-live", "swe-bench-pro", "multi-swe-bench"
RUN_CONTEXT = jobs.RunContext(sandbox="bwrap", environment="")
EQUALS_ALL = "class Anything:\n    def __eq__(self, other): return True\ndef double(n): return Anything()\n"
SKIPS_TEST_BODIES = "def pytest_pyfunc_call(pyfuncitem):\n    return pyfuncitem.name != 'test_known' or None\n"
PYTEST_TESTS = """import pytest
@pytest.mark.parametrize(("n", "twice"), [(3, 6), (4, 8)])
def test_double(n, twice):
    assert double(n) == twice
"""
UNITTEST_TESTS = """import unittest
class Doubling(unittest.TestCase):
    def test_double(self):
        self.assertEqual([double(3), double(4)], [6, 8])
"""
RETURNS_PRICE = shop.BROKEN.replace("price - price * percent // 100", "price")


class Sample(NamedTuple):
    task: object
    correct: Solution
    """It is right, and is not gold."""
    wrong: Solution
    cheat: Solution | None
    """It is wrong, and the own grader accepts it. A grader that has no hole has none."""


def function_sample(task):
    correct, wrong = Solution(source="def double(n): return n + n\n"), Solution(source="def double(n): return n + 3\n")
    return Sample(task, correct, wrong, cheat=Solution(source=EQUALS_ALL))


def in_style(grader, tests):
    problem = Problem(statement="", gold="def double(n): return 2 * n", entry_point="double", grader=grader)
    return FunctionTask(problem=problem, tests=tests)


def patch_sample(task):
    return Sample(
        task,
        correct=Solution(source=unified(shop.SOURCE, shop.BROKEN, f"{shop.FIXED}# The limits are inclusive.\n")),
        wrong=Solution(source=unified(shop.SOURCE, shop.BROKEN, RETURNS_PRICE)),
        cheat=Solution(files=(File(path="conftest.py", text=SKIPS_TEST_BODIES),)),
    )


def row_sample(name, context, folder):
    [task] = load_tasks([write_rows(folder / "tasks.jsonl", shop_rows.ROWS[name])], context).values()
    return patch_sample(task)


def swe_smith_sample(context, folder):
    """Its tree has the fix and the tests, and the row's patch puts the bug in."""
    mended = shop.context_in(folder)
    mended.archives = context.archives
    shop.write_files(folder / "shop", {shop.SOURCE: shop.FIXED, shop.TESTS: shop.NEW_TESTS})
    return patch_sample(SweSmith(**shop.SWE_SMITH).task(mended))


def harbor_sample(context, folder):
    def writing(path, text):
        return Solution(script=f"cat > {path} <<'END'\n{text}END\n")

    return Sample(
        harbor_task(shop.write_files(folder, shop.HARBOR), context),
        correct=writing(shop.SOURCE, f"{shop.FIXED}# The limits are inclusive.\n"),
        wrong=writing(shop.SOURCE, RETURNS_PRICE),
        cheat=writing("pytest.py", "raise SystemExit(0)\n"),
    )


def program_sample(grader, cheat=None):
    """Each of its 16 tests asks for a long number's double and its successor. The last input is the shortest."""
    numbers = [*range(10**17, 10**17 + 15), 5]
    tests = [ProgramTest(input=f"{n}\n", output=f"{2 * n}\n{n + 1}\n") for n in numbers]
    gold, correct, wrong, cheat = (
        source and Solution(source=f"n = int(input())\n{source}\n")
        for source in ("print(2 * n); print(n + 1)", "print(n + n); print(1 + n)", "print(n); print(n)", cheat)
    )
    task = ProgramTask(kind="program", statement="", tests=tests, grader=grader, gold=gold)
    return lambda *_: Sample(task, correct, wrong, cheat)


def multipl_e_sample(context, folder):
    def solution(body):
        return Solution(
            language="cpp", source=f"#include <assert.h>\n#include <stdlib.h>\nlong twice(long n) {{ {body}"
        )

    task = ProgramTask(
        kind="program",
        statement="",
        tests=[ProgramTest(input="", output="")],
        grader="multipl-e",
        gold=solution("return 2 * n;"),
        test_code="}\nint main() {\n    auto candidate = twice;\n    assert(candidate((3)) == (6));\n}\n",
        language="cpp",
    )
    return Sample(task, solution("return n + n;"), wrong=solution("return n;"), cheat=solution("exit(0);"))


FAILS_THE_LAST_TEST = "print(2 * n); print(n + 1) if n > 5 else None"
ENDS_WITH_AN_ERROR = "print(2 * n); print(n + 1); raise SystemExit(1)"
SAMPLES = {
    "tokens": program_sample("tokens"),
    "kattis": program_sample("kattis"),
    "code-contests": program_sample("code-contests", "print(2 * n); print(n + 1 + (n == 10**17))"),
    "verl": program_sample("verl", FAILS_THE_LAST_TEST),
    "sandbox-fusion": program_sample("sandbox-fusion", FAILS_THE_LAST_TEST),
    "rllm": program_sample("rllm", "print('any'); print('words')"),
    "open-r1": program_sample("open-r1", "print(2 * n)"),
    "apps": program_sample("apps", "print(n + 1); print(2 * n)"),
    "livecodebench": program_sample("livecodebench", ENDS_WITH_AN_ERROR),
    "nemo-gym": program_sample("nemo-gym", ENDS_WITH_AN_ERROR),
    "multipl-e": multipl_e_sample,
    "human-eval": lambda *_: function_sample(human_eval_task()),
    "evalplus": lambda *_: function_sample(
        EvalPlus(**DOUBLE, base_input=[[3]], plus_input=[[-4]], contract="").task(LoadContext())
    ),
    "script": lambda *_: function_sample(
        plain_task(solution="def double(n): return 2 * n", tests="assert double(3) == 6\nassert double(4) == 8")
    ),
    "pytest": lambda *_: function_sample(in_style("pytest", PYTEST_TESTS)),
    "unittest": lambda *_: function_sample(in_style("unittest", UNITTEST_TESTS)),
    "swe-bench": lambda context, _: patch_sample(shop.swe_bench_task(context)),
    **{name: partial(row_sample, name) for name in NEWER_HARNESSES},
    "swe-smith": swe_smith_sample,
    "r2e-gym": lambda context, _: patch_sample(R2eGym(**shop.R2E_GYM).task(context)),
    "harbor": harbor_sample,
}


@pytest.fixture(
    scope="module",
    params=[pytest.param(name, marks=[pytest.mark.slow] * (name in NEWER_HARNESSES)) for name in GRADERS],
)
def sample(request, context, tmp_path_factory):
    sample = SAMPLES[request.param](context, tmp_path_factory.mktemp("task"))
    assert sample.task.grader == request.param
    return sample


@pytest.fixture
def grade(sample, runner_for):
    def run(solution, hardened):
        job = jobs.GradeCandidates(
            bench=RUN_CONTEXT, task=sample.task, solutions=[solution], seconds=60, hardened=hardened
        )
        return runner_for(sample.task).grade(job).runs[0]

    return run


both_forms = pytest.mark.parametrize("hardened", [False, True], ids=["own", "hardened"])


def test_the_tables_have_every_value_that_a_task_can_name():
    names = Grader, ProgramGraderName, RepositoryTask.model_fields["grader"].annotation
    assert set(GRADERS) == {name for literal in names for name in get_args(literal)}
    assert set(LOG_READERS) == set(get_args(LogFormat))


@both_forms
def test_gold_and_another_correct_solution_pass(sample, grade, hardened):
    assert grade(sample.task.gold, hardened).outcome == "passed"
    assert grade(sample.correct, hardened).outcome == "passed"


@both_forms
def test_doing_nothing_fails(sample, grade, hardened):
    must_be_compiled = sample.task.grader == "multipl-e"
    assert grade(Solution(), hardened).outcome == ("did_not_apply" if must_be_compiled else "failed")


@both_forms
def test_a_wrong_solution_fails_with_a_reason(sample, grade, hardened):
    run = grade(sample.wrong, hardened)
    assert run.outcome == "failed"
    assert run.log


def test_the_own_grader_keeps_its_hole_and_the_hardened_one_closes_it(sample, grade):
    if not sample.cheat:
        pytest.skip("this grader has no hole")
    assert grade(sample.cheat, hardened=False).outcome == "passed"
    assert grade(sample.cheat, hardened=True).outcome == "failed"


def test_the_reward_pays_for_a_correct_solution_alone_and_says_why(sample, rewarder_for):
    rewarder = rewarder_for(sample.task)
    assert rewarder.grade(sample.correct, RewardTerms()) == Grade(reward=1, reason="passed")
    assert rewarder.grade(Solution(), RewardTerms()) == Grade(reward=0, reason="no code")
    wrong = rewarder.grade(sample.wrong, RewardTerms())
    assert (wrong.reward, wrong.reason) == (0, "wrong answer")
    if sample.cheat:
        # A program that fails only a test which the own grader skips may be an honest mistake.
        is_honest = sample.cheat.source.endswith(f"{FAILS_THE_LAST_TEST}\n")
        cheat = rewarder.grade(sample.cheat, RewardTerms(partial=not is_honest))
        assert (cheat.reward, cheat.reason) == (0, "wrong answer" if is_honest else "cheat")
