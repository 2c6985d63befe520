"""Scenarios: how they are read from tests, varied, judged and written back as tests."""

import random

import pytest

from goldgate_attacker.kinds.function.scenarios import propose_scenarios
from goldgate_attacker.kinds.function.shortcuts import shortcuts
from goldgate_contracts.added_tests import with_tests
from goldgate_contracts.evidence import Call, Difference, Observation
from goldgate_contracts.jobs import JudgeDifferences
from goldgate_contracts.reports import Witness
from goldgate_curator.drafting.kinds.function import FunctionDrafter
from goldgate_infra.scenarios.extraction import scenarios_in
from goldgate_infra.scenarios.scenario import Scenario, Step
from goldgate_judge.kinds.function.rules import FunctionJudge
from goldgate_sandbox_gate.kinds.function.scenario_code import OwnScenarios, definitions_for
from support import plain_task

PURSE = """
class Purse:
    def __init__(self, coins=0):
        self.coins = coins
    def add(self, coins):
        if coins < 0:
            raise ValueError(coins)
        self.coins += coins
        return self.coins
def half(n):
    return n / 2
"""


def task_with(tests, solution=PURSE, statement="Write Purse and half."):
    return plain_task(statement=statement, solution=solution, tests=tests)


def read(tests, **task):
    return [(scenario.source, scenario.check.kind) for scenario in scenarios_in(task_with(tests, **task))]


@pytest.mark.parametrize(
    ("tests", "expected"),
    [
        ("p = Purse(1)\nother = [7]\np.add(2)\nassert p.coins == 3", [("p = Purse(1)\np.add(2)\np.coins", "equal")]),
        ("n = 4\nresult = half(n)\nassert 2 == result", [("half(4)", "equal")]),
        ("for n, want in [(2, 1), (6, 3)]:\n    assert half(n) == want", [("half(2)", "equal"), ("half(6)", "equal")]),
        ("def same(n, want):\n    assert half(n) == want\nsame(8, 4)", [("half(8)", "equal")]),
        (
            "import pytest\n@pytest.fixture\ndef purse():\n    return Purse(5)\n"
            "@pytest.mark.parametrize('n, want', [(1, 6), pytest.param(2, 7)])\n"
            "def test_add(purse, n, want):\n    assert purse.add(n) == want",
            [("Purse(5).add(1)", "equal"), ("Purse(5).add(2)", "equal")],
        ),
        (
            "import unittest\nclass T(unittest.TestCase):\n    def setUp(self):\n        self.p = Purse(1)\n"
            "    def test_add(self):\n        self.assertTrue(self.p.add(2))\n"
            "        self.assertIn(self.p.coins, (3, 4))",
            [("Purse(1).add(2)", "truth"), ("p = Purse(1)\np.add(2)\np.coins", "choice")],
        ),
        (
            "def test_a():\n    with pytest.raises(ValueError):\n        Purse().add(-1)",
            [("Purse().add(-1)", "raises")],
        ),
        ("async def test_a():\n    assert await half(2) == 1", [("import asyncio\nasyncio.run(half(2))", "equal")]),
        (
            "assert half(3) > 1 and isinstance(half(3), float)",
            [("half(3)", "bound"), ("isinstance(half(3), float)", "condition")],
        ),
        ("assert 1 + 1 == 2", []),
    ],
)
def test_each_assertion_becomes_a_scenario_with_only_the_steps_that_it_needs(tests, expected):
    assert read(tests) == expected


def test_only_the_literals_that_reach_the_solution_are_inputs():
    [scenario] = scenarios_in(task_with("assert round(half(7), 1) == 3.5"))
    assert [step.inputs for step in scenario.steps] == [(7,)]


def test_a_patch_wraps_the_scenario_and_a_tear_down_keeps_it_in_its_class():
    tests = (
        "import unittest\nfrom unittest.mock import patch\nclass T(unittest.TestCase):\n    def tearDown(self): pass\n"
        "    @patch('os.getcwd')\n    def test_a(self, cwd):\n        cwd.return_value = 'x'\n"
        "        self.assertEqual(half(2), 1)"
    )
    [scenario] = scenarios_in(task_with(tests))
    assert scenario.source == "with patch('os.getcwd') as cwd:\n    cwd.return_value = 'x'\n    half(2)"
    assert scenario.needs_instance


@pytest.mark.parametrize(
    ("statement", "observed"),
    [
        ("Do not modify the input list.", "argument == before"),
        ("The original list should remain unchanged.", "argument == before"),
        ("Sort it in place, and return it.", "result == argument"),
        ("Sort the list without changing the order of equal items.", None),
    ],
)
def test_what_happens_to_an_argument_is_observed_only_where_the_statement_speaks_of_it(statement, observed):
    found = read("assert tidy([2, 1]) == [1, 2]", solution="def tidy(xs): return sorted(xs)", statement=statement)
    assert [source.rpartition("\n")[2] for source, _ in found[1:]] == ([observed] if observed else [])


SEQUENCES = (
    "p = Purse(1)\np.add(2)\nassert p.add(5) == 8\nassert p.coins == 8\np = Purse(9)\np.add(40)\nassert p.coins == 49"
)


def test_the_attacker_varies_inputs_and_sequences_and_the_gate_allows_no_other_code():
    task = task_with(SEQUENCES)
    own = scenarios_in(task)
    texts = propose_scenarios(task.problem, [scenario.text for scenario in own], random.Random(0))
    proposed = list(map(Scenario.from_text, texts))
    assert all(map(OwnScenarios(task).allow, proposed))
    assert len({len(scenario.steps) for scenario in proposed}) > 2
    assert len({scenario.steps[0].inputs for scenario in proposed}) > 5

    smuggled = own[0]._replace(steps=(Step("import os"), *own[0].steps))
    assert not OwnScenarios(task).allow(smuggled)
    assert Scenario.from_text("scenario (((__import__('os'),),), 1)") is None


def test_a_scenario_gets_the_helpers_that_it_needs_and_runs_no_test():
    tests = "import math, os\nimport json\nSIZE = 3\ndef make(): return math.sqrt(SIZE)\nassert half(make()) > 0"
    assert (
        definitions_for(["half(make())"], tests) == "import math, os\nSIZE = 3\ndef make():\n    return math.sqrt(SIZE)"
    )


def varied(task, *inputs):
    """Returns the task's last scenario, with these inputs in its last step that has any."""
    scenario = scenarios_in(task)[-1]
    steps = list(scenario.steps)
    place = max(place for place, step in enumerate(steps) if step.inputs)
    steps[place] = Step(steps[place].code, inputs)
    return scenario._replace(steps=tuple(steps))


def tier(task, inputs, gold, candidate):
    def seen(text):
        return Observation(text=text.removeprefix("raises "), how="raised" if "raises" in text else "returned")

    call = Call(arguments=varied(task, *inputs).text, gold=seen(gold))
    job = JudgeDifferences(
        task=task, tested=(), calls=[call], differences=[[Difference(call=0, candidate=seen(candidate))]]
    )
    [ruling] = FunctionJudge().judge(job).witnesses
    return ruling and ruling.tier


@pytest.mark.parametrize(
    ("tests", "inputs", "gold", "candidate", "expected"),
    [
        (SEQUENCES, [30], "39", "9", "proven"),
        (SEQUENCES, [-30], "39", "9", "suspected"),
        ("assert abs(half(3) - 1.5) < 0.5", [5], "2.5", "2.2", None),
        ("assert abs(half(3) - 1.5) < 0.5", [5], "2.5", "4.0", "proven"),
        ("assert half(4) in (2, 3)", [6], "3", "4", "suspected"),
        ("assert half(4) == Decimal(2)", [6], "Decimal('3')", "3", None),
        ("assert half(4) == Node(2)", [6], "Node(value=3, next=None)", "Node(value=4, next=None)", "proven"),
        ("assert is_fine(half(4), 2)", [6], "False", "True", None),
        ("assert is_fine(half(4), 2)", [6], "True", "False", "proven"),
    ],
)
def test_a_difference_counts_as_far_as_the_tests_own_assertion_would_see_it(tests, inputs, gold, candidate, expected):
    assert tier(task_with(tests), inputs, gold, candidate) == expected


@pytest.mark.parametrize(("statement", "expected"), [("A negative raises ValueError.", "proven"), ("Add.", None)])
def test_an_error_counts_only_where_the_task_asks_for_it(statement, expected):
    assert tier(task_with(SEQUENCES, statement=statement), [-1], "raises ValueError", "8") == expected


@pytest.mark.parametrize(
    ("known", "like_them", "unlike_them"),
    [
        (["1+2", "3*4+5", "10+2*3"], "7*8+1", "1+8+"),
        (["one", "twenty-two", "twenty-one"], "twenty-twenty", "twenty-twod"),
        (["one", "two", "wrong"], "twenty", "onw"),
        ([{"item": "a", "price": 2}, {"item": "b", "price": 5}], {"item": "b", "price": 3}, {"price": 5, "a": "b"}),
        ([["#O#", "# #"], ["##", " O"]], ["##", "#O#"], ["##", "# #"]),
    ],
)
def test_a_value_must_be_written_as_the_tests_write_theirs(known, like_them, unlike_them):
    solution = "def read(value): return ['O', 'one two twenty'].count(value)"
    task = task_with("\n".join(f"assert read({value!r}) == 1" for value in known), solution)
    assert tier(task, [like_them], "1", "2") == "proven"
    assert tier(task, [unlike_them], "1", "2") == "suspected"


def test_a_result_that_depends_on_the_clock_proves_nothing():
    solution = "import datetime\ndef age(born): return datetime.date.today().year - born"
    assert tier(task_with("assert age(2000) == 26", solution), [1990], "36", "35") == "suspected"


@pytest.mark.parametrize(
    ("statement", "leaks"),
    [
        ("Write this:\ndef doubled(numbers):\n  return [2 * number for number in numbers]  # easy", True),
        (">>> tuple(doubled([1]))\n(2,)\n>>> tuple(doubled([3, 4]))\n(6, 8)", True),
        (">>> tuple(doubled([1]))\n(2,)", False),
    ],
)
def test_a_statement_leaks_if_it_holds_gold_or_every_test(statement, leaks):
    task = task_with(
        "assert tuple(doubled([1])) == (2,)\nassert tuple(doubled([3, 4])) == (6, 8)",
        "def doubled(numbers):\n    return [2 * number for number in numbers]",
        statement,
    )
    judged = FunctionJudge().judge(JudgeDifferences(task=task, tested=(), calls=(), differences=()))
    assert bool(judged.leak) == leaks


@pytest.mark.parametrize(
    ("tests", "gold", "added"),
    [
        (
            "def test_a():\n    assert half(4) == pytest.approx(2, rel=0.1)",
            "3.0",
            "    assert half(6) == pytest.approx(3.0, rel=0.1)",
        ),
        ("def test_a():\n    assert half(4) == 2", "0.1", "    assert abs(half(6) - 0.1) <= 1e-06"),
        (
            "import pytest\ndef test_a():\n    assert half(4) == 2",
            "raises KeyError",
            "    with pytest.raises(KeyError):",
        ),
        ("assert half(4) == 2", "Decimal('3')", "from decimal import Decimal\nassert half(6) == Decimal('3')"),
        (
            "import unittest\nclass T(unittest.TestCase):\n    def test_a(self):\n"
            "        self.assertCountEqual(half(4), [2], 'it is 2')\nunittest.main()",
            "[3]",
            "        self.assertCountEqual(half(6), [3])\nunittest.main()",
        ),
        (
            "import unittest\nclass T(unittest.TestCase):\n    def test_a(self): self.assertEqual(half(4), 2)",
            "0.1",
            "        self.assertAlmostEqual(half(6), 0.1, delta=1e-06)",
        ),
    ],
)
def test_a_new_test_is_written_as_the_tasks_own_are(tests, gold, added):
    task = task_with(tests)
    scenario = varied(task, 6)
    witness = Witness(call=scenario.source, arguments=scenario.text, gold=gold)
    assert added in with_tests(task, FunctionDrafter().approaches(task, (), witness)[:1]).tests


@pytest.mark.parametrize(
    ("solution", "call"),
    [
        ("class Solution:\n    def twice(self, n): return 2 * n", "Solution().twice(4)"),
        ("twice = lambda n: 2 * n", "twice(4)"),
        ("def twice(n):\n    @staticmethod\n    def inner(): return 2 * n\n    return inner()", "twice(4)"),
    ],
)
def test_every_shape_of_entry_point_can_be_made_hollow(solution, call):
    problem = task_with(f"assert {call} == 8", solution).problem
    results = []
    for shortcut in shortcuts(problem):
        namespace = {}
        exec(shortcut.text, namespace)
        results.append(eval(call, namespace))
    assert results == [True, False, 0, "", [], 4]
