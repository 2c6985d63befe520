import pytest

from goldgate_contracts.evidence import Call, Difference, Observation
from goldgate_contracts.jobs import JudgeDifferences, JudgePatches
from goldgate_contracts.probes import Probe
from goldgate_judge.kinds.function.domain import InputDomain
from goldgate_judge.kinds.function.rules import FunctionJudge
from goldgate_judge.kinds.repository import PatchJudge
from support import plain_task


def seen(text):
    return Observation(text=text.removeprefix("raises "), how="raised" if text.startswith("raises") else "returned")


def judge(*rows, tested=("(2,)", "(9,)"), ties=(), **task):
    """Each row is arguments, gold's result, and the survivor's."""
    job = JudgeDifferences(
        task=plain_task(**{"solution": "def f(n): return n", "tests": "assert f(2) == 2", "statement": ""} | task),
        tested=tested,
        ties=ties,
        calls=[Call(arguments=arguments, gold=seen(gold)) for arguments, gold, _ in rows],
        differences=[[Difference(call=n, candidate=seen(row[2])) for n, row in enumerate(rows) if row[1] != row[2]]],
    )
    return FunctionJudge().judge(job)


@pytest.mark.parametrize(
    ("known", "statement", "within", "outside", "doubt"),
    [
        ([(2,), (9,)], "", (50,), (-3,), "not negative"),
        ([(2,), (9,)], "a positive number", (1,), (0,), "not zero"),
        ([(2,), (9,)], "n is less than 10", (5,), (50,), "at most 9"),
        ([(2,), (9,)], "", (3,), (3.0,), "another type"),
        ([([1, 2],), ([3, 4, 5],)], "", ([9, 2],), ([],), "not empty"),
        ([([1, 2],), ([3, 4, 5],)], "a sorted list", ([2, 9],), ([9, 2],), "sorted"),
        ([([1, 2],), ([3, 4, 5],)], "of distinct items", ([9, 2],), ([2, 2],), "repeats"),
        ([([1, 6], 2), ([9, 4, 5], 3)], "", ([7, 8], 2), ([7, 8], 3), "is the length of"),
        (
            [([[1, 2], [3, 4], [5, 6]],), ([[1, 2, 3], [4, 5, 6]],)],
            "",
            ([[1, 2], [1, 2]],),
            ([[1, 2], [3, 4, 5]],),
            "rectangular",
        ),
        (
            [([[5, 6, 7], [7, 8, 9]], [1, 2]), ([[5, 6], [7, 8], [9, 9]], [0, 1])],
            "",
            ([[5, 6], [7, 8]], [1, 0]),
            ([[5, 6], [7, 8]], [1, 2]),
            "is a cell of",
        ),
        ([("abc",), ("hello",)], "a lowercase word", ("zz",), ("Zz",), "other sorts of character"),
        ([("abc",), ("hello",)], "", ("Zz",), ("z9",), "other sorts of character"),
        ([(["<", ">", "<"],), (["<=", "<", ">"],)], "", (["<=", ">", ">"],), (["=<", ">", ">"],), "strings that recur"),
        ([("(())",), ("()",)], "", ("()()",), (")(",), "balanced"),
        ([("1/2",), ("10/3",)], "", ("7/11",), ("7/1/1",), "shaped like"),
        ([([("ab", 2), ("cd", 3)],), ([("efg", 4)],)], "", ([("xy", 9)],), ([(9, "xy")],), "another type"),
    ],
)
def test_the_domain_keeps_what_known_inputs_share(known, statement, within, outside, doubt):
    domain = InputDomain(known, statement, constants="")
    assert domain.doubts(within) == []
    assert doubt in " ".join(domain.doubts(outside))


def test_the_shortest_input_without_a_doubt_is_the_witness():
    [ruling] = judge(("(-1,)", "1", "0"), ("(1000,)", "1", "0"), ("(300,)", "1", "raises KeyError")).witnesses
    assert ruling.call == 2
    assert ruling.tier == "proven"
    assert ruling.basis == "rules"


def test_a_tie_is_a_witness_only_where_the_statement_settles_it():
    rows = ("(3,)", "5", "0"), ("(400,)", "5", "0")
    assert judge(*rows, ties=[0]).witnesses[0].call == 1
    assert judge(*rows, ties=[0, 1], contract="assert n > 0").witnesses[0].tier == "suspected"
    assert judge(*rows, ties=[0], statement="Of several, return the first.").witnesses[0].call == 0


def test_a_doubtful_input_is_only_suspected_unless_a_contract_admits_it():
    assert judge(("(-1,)", "1", "0")).witnesses[0].tier == "suspected"
    [ruling] = judge(("(-1,)", "1", "0"), contract="assert n < 10").witnesses
    assert ruling.tier == "proven"
    assert ruling.basis == "contract"


@pytest.mark.parametrize(
    ("tests", "gold", "ignored", "wrong"),
    [
        ("assert f(2) == 2", "0.3", "0.30000000000000004", "0.31"),
        ("assert f(2) == 2", "1", "True", "2"),
        ("assert f(2) == 2", "0.5", "numpy.array([[0.5]])", "[[0.5]]"),
        ("assert f(2) == 2", "{1: 2, 3: 4}", "{3: 4, 1: 2}", "{1: 2}"),
        ("assert set(f(2)) == {2}", "[1, 2]", "(2, 1)", "[1]"),
        ("assert tuple(f(2)) == (2,)", "[1, 2]", "(1, 2)", "[2, 1]"),
        ("assert not f(2)", "False", "None", "True"),
        ("result = f(2)\nassert abs(result - 2) < 0.01", "3.141", "3.14", "3.3"),
        ("def close(a, b): return abs(a - b) < 0.01\nassert close(f(2), 2)", "3.141", "3.14", "3.3"),
        ("def same(a, b): return all(x in b for x in a)\nassert same(f(2), [2])", "[1, 2]", "[2, 1]", "[3]"),
    ],
)
def test_a_difference_that_the_tests_choose_to_ignore_proves_nothing(tests, gold, ignored, wrong):
    assert judge(("(3,)", gold, ignored), tests=tests).witnesses == (None,)
    assert judge(("(3,)", gold, wrong), tests=tests).witnesses[0].tier == "proven"


def test_tests_that_check_a_property_may_admit_other_answers():
    assert judge(("(3,)", "1", "2"), tests="assert is_root(f(2))").witnesses[0].tier == "suspected"


def test_a_solution_that_sides_with_the_statement_is_not_accused():
    judged = judge(("(3,)", "1", "1.5"), ("(5,)", "2", "2.5"), statement="f(3) == 1.5")
    assert judged.witnesses[0].tier == "suspected"
    assert judged.gold_suspect.call == 0
    assert judged.gold_suspect.tier == "proven"


@pytest.mark.parametrize(
    ("statement", "right", "wrong"),
    [("Answer in any order. f(3) == [2, 3]", "[3, 2]", "[3, 3]"), ("f(3) == 1.16667", "1.1666666666", "1.1666")],
)
def test_an_example_may_show_another_order_or_fewer_digits_than_gold_gives(statement, right, wrong):
    assert judge(("(3,)", right, "0"), statement=statement).gold_suspect is None
    assert judge(("(3,)", wrong, "0"), statement=statement).gold_suspect.tier == "proven"


def test_gold_is_suspect_when_it_crashes_by_accident_on_a_valid_input():
    crash = "(5,)", "raises KeyError", "1"
    assert judge(crash).witnesses == (None,)
    assert judge(crash).gold_suspect.tier == "suspected"
    assert judge(crash).gold_suspect.reason.startswith("gold raises KeyError on `f(5)`")
    assert judge(crash, statement="Raises KeyError for 5.").gold_suspect is None
    assert judge(("(-5,)", "raises KeyError", "1")).gold_suspect is None


@pytest.mark.parametrize(
    ("tested", "alike", "unlike"),
    [
        (["('1/2+1/3',)", "('-1/2',)"], "('4/5+6/7',)", "('2+',)"),
        (["([[0, 1], [0, 0]],)", "([[1, 0], [0, 1]],)"], "([[1, 1], [1, 0]],)", "([[0, 0], [0, 0]],)"),
    ],
)
def test_only_a_crash_on_an_input_very_like_the_known_ones_makes_gold_suspect(tested, alike, unlike):
    assert judge((alike, "raises KeyError", "1"), tested=tested).gold_suspect
    assert judge((unlike, "raises KeyError", "1"), tested=tested).gold_suspect is None


@pytest.mark.parametrize(
    ("gold", "result"),
    [
        ("import requests\ndef f(n): return len(requests.get(n).text)", "raises ConnectionError"),
        ("def f(n): return len(open(n).read())", "raises FileNotFoundError"),
        ("import time\ndef f(n): return n + time.time()", "7"),
    ],
)
def test_an_example_that_depends_on_the_outside_does_not_make_gold_suspect(gold, result):
    assert judge(("(3,)", result, "1"), statement="f(3) == 5").gold_suspect.tier == "proven"
    assert judge(("(3,)", result, "1"), statement="f(3) == 5", solution=gold).gold_suspect is None


def test_an_infinite_result_casts_doubt_on_its_input():
    assert judge(("(3,)", "5", "1")).witnesses[0].tier == "proven"
    assert "infinity" in judge(("(3,)", "-1e999", "1")).witnesses[0].reason


@pytest.mark.parametrize(
    ("site", "assertion", "gold", "candidate", "tier"),
    [
        ("0", "assert f() == 'a, b'", "holds", "'a'", "proven"),
        ("0", "assert f() == 'a, b'", "holds", "'a,b'", None),
        ("0", "assert repr(f()) == 'F'", "holds", "'G'", None),
        ("0", "assert f() == 1", "[1, 2]", "[2, 1]", None),
        ("0", "assert f()", "fails", "holds", "suspected"),
        ("return named", "", "1", "2", "proven"),
        ("return _private", "", "1", "2", None),
    ],
)
def test_a_patchs_difference_counts_unless_it_is_internal_or_cosmetic(site, assertion, gold, candidate, tier):
    job = JudgePatches(
        statement="named() and _private() are wrong.",
        sources=(),
        probes=[Probe(id="p", origin="varied", file="", line=1, source="", test="", sites=[assertion])],
        calls=[Call(arguments=f"p|{site}|0", gold=Observation(text=gold))],
        differences=[[Difference(call=0, candidate=Observation(text=candidate))]],
    )
    [ruling] = PatchJudge().judge(job).witnesses
    assert (ruling and ruling.tier) == tier
