"""What the attacker proposes for a repository task, and how the judge ranks what that shows."""

import ast
import random

import pytest

from goldgate_attacker.kinds.repository import RepositoryAttacker
from goldgate_attacker.kinds.repository.examples import example_code, with_imports
from goldgate_attacker.kinds.repository.incomplete import parts_left_undone
from goldgate_attacker.kinds.repository.overfitting import overfitted_fixes
from goldgate_attacker.kinds.repository.probes import propose_tests
from goldgate_contracts.evidence import Call, Difference, FileChange, Observation
from goldgate_contracts.jobs import JudgePatches, ProposePatches, ProposeTests
from goldgate_contracts.probes import Probe
from goldgate_judge.kinds.repository import PatchJudge
from goldgate_sandbox_gate.kinds.repository.related import TreeIndex
from goldgate_sandbox_gate.kinds.repository.unstated import shared_wording


def change(before, after, path="depot/codes.py"):
    return FileChange(path=path, before=before, after=after)


@pytest.mark.parametrize(
    ("statement", "code"),
    [
        (">>> x = pad(7)\n>>> x\nPadded(7)\n\nThat is wrong.", ["x = pad(7)", "x"]),
        ("In [1]: for n in 1, 2:\n   ...:     pad(n)\nOut[1]: pad(9)", ["for n in (1, 2):\n    pad(n)"]),
        ("Description\r\n```python\r\nclass A:\r\n\tn = 1\r\n\r\nA().n\r\n```\r\n", ["class A:\n    n = 1", "A().n"]),
        ('Calling pad() is slow, and `pad("a)", 3)` gives "x".', ["pad('a)', 3)"]),
        ('Traceback:\n  File "a.py", line 3, in pad\n    return strip(1)\nKeyError: 1', []),
        ("A fix:\n    self.width = measure(1)\n    Label.pad = better", []),
        ("def test_pad():\n    assert pad(1)", ["def test_pad():\n    assert pad(1)", "test_pad()"]),
        ("total = " + "1+" * 900 + "1", []),
        ("x = 1\nshow(x)\nx = 2\nshow(x)", ["x = 1", "show(x)", "x = 2", "show(x)"]),
    ],
)
def test_the_code_of_a_statement_is_told_from_its_prose_and_its_output(statement, code):
    assert list(map(ast.unparse, example_code(statement))) == code


def test_an_example_imports_only_the_names_that_nothing_defines():
    code = with_imports(example_code("from extras import *\nn = len(pad(strip(1)))"), {"strip"}, ["depot"])
    assert list(map(ast.unparse, code)) == ["from depot import pad", "from extras import pad", "n = len(pad(strip(1)))"]


def run(text, call):
    namespace = {}
    exec(text, namespace)
    return eval(call, namespace)


TWO_FUNCTIONS = 'def low(n):\n    return n\n\n\ndef high(n):\n    """Old."""\n    m = n\n    return m\n'


def test_each_part_of_gold_is_left_undone_in_turn_and_its_swap_behaves_the_same():
    after = TWO_FUNCTIONS.replace("return n", "return max(n, 0)").replace("return m\n", "return min(m, 9)\n")
    fixes = list(parts_left_undone([change(TWO_FUNCTIONS, after.replace("Old.", "New."))]))
    results = {run(fix.variant.text, "low(-1), high(10)") for fix in fixes}
    assert results == {(-1, 9), (0, 10)}
    assert {fix.swap.statement for fix in fixes} == {"return n", "m = n\nreturn m"}


def test_a_fix_of_one_part_has_no_part_to_leave_undone():
    assert not list(parts_left_undone([change(TWO_FUNCTIONS, TWO_FUNCTIONS.replace("return n", "return -n"))]))


def test_a_fix_may_be_made_for_the_statements_example_alone():
    gold = change("def code(raw):\n    return raw\n", "def code(raw):\n    return raw.upper()\n")
    [fix] = overfitted_fixes([gold], 'code("a7") must be in capitals.', random.Random(0))
    assert run(fix.variant.text, "code('a7'), code('b8')") == ("A7", "b8")


def test_a_fix_may_hard_code_the_examples_number_or_handle_only_as_many_items():
    gold = change("", "def total(items, fee):\n    return sum(item + fee for item in items)\n")
    fixes = overfitted_fixes([gold], "total([1, 1], 5) must be 12.", random.Random(0))
    results = {fix.variant.change: run(fix.variant.text, "total([1, 1], 5), total([1, 1, 1], 2)") for fix in fixes}
    assert results["`fee` became `5`"] == (12, 18)
    assert results["`items` became `list(items)[:2]`"] == (12, 6)


OLD_TESTS = "from depot import Bin, pack\n\n\ndef test_many():\n    assert pack(['a', 'b']) == Bin(2)\n"
NEW_TESTS = OLD_TESTS + "\n\ndef test_bytes():\n    assert pack(b'x')\n"
BIN = "class Bin:\n    def __hash__(self):\n        return 1\n"


@pytest.mark.parametrize(
    ("origin", "code"),
    [
        ("wrapped", "pack([b'x'])"),
        ("neighbour", "pack([b'x', 'b'])"),
        ("example", "goldgate.see(pack('stated'))"),
        ("direct", "goldgate.see(hash(one))"),
    ],
)
def test_probes_reach_the_statement_and_the_code_that_a_rollout_changes(origin, code):
    job = ProposeTests(
        sources=[change("def pack(x):\n    return x\n", "def pack(x):\n    return bytes(x)\n")],
        tests=[change(OLD_TESTS, NEW_TESTS, "tests/test_pack.py")],
        related=(),
        fail_to_pass=["test_bytes"],
        seed=0,
        statement="pack('stated') crashes.",
        changed_by_others=[change(BIN, BIN.replace("1", "self.size"), "depot/bins.py")],
    )
    assert any(code in probe.source for probe in propose_tests(job, random.Random(0)) if probe.origin == origin)


def ruling_on(*rows, origin="varied", statement="", independent=(), negative=False):
    """Each row gives what gold, the tree with no patch and the solution saw."""

    def seen(text):
        return Observation(text=text.removeprefix("raises "), how="raised" if "raises" in text else "returned")

    job = JudgePatches(
        statement=statement,
        sources=(),
        probes=[
            Probe(
                id="p", origin=origin, file="", line=1, source="", test="", sites=["check(x)"], made_negative=negative
            )
        ],
        independent=independent,
        calls=[Call(arguments=f"p|0|{n}", gold=seen(row[0]), unpatched=seen(row[1])) for n, row in enumerate(rows)],
        differences=[[Difference(call=n, candidate=seen(row[2])) for n, row in enumerate(rows)]],
    )
    return PatchJudge().judge(job).witnesses[0]


def test_the_weakest_unmet_requirement_ranks_above_the_strongest_regression():
    assert ruling_on(("holds", "holds", "fails"), ("1", "2", "3")).call == 1


@pytest.mark.parametrize(
    ("origin", "gold", "unpatched", "candidate", "tier"),
    [
        ("example", "'B-1'", "'b-1'", "'b-1'", "proven"),
        ("example", "'B-1'", "'b-1'", "'B_1'", "suspected"),
        ("example", "'B-A7'", "'b-a7'", "'B_A7'", "proven"),
        ("example", "raises ValueError", "1", "1", "proven"),
        ("example", "raises NameError", "1", "1", None),
        ("wrapped", "holds", "fails", "fails", "proven"),
        ("wrapped", "holds", "holds", "raises TypeError", None),
        ("wrapped", "[1]", "[2]", "[3]", None),
        ("direct", "11", "12", "raises AttributeError", "proven"),
        ("direct", "11", "12", "13", None),
        ("direct", "11", "raises AttributeError", "raises AttributeError", None),
    ],
)
def test_what_a_difference_proves_depends_on_the_sort_of_probe(origin, gold, unpatched, candidate, tier):
    statement = "It must give B-A7, or raise ValueError."
    ruling = ruling_on((gold, unpatched, candidate), origin=origin, statement=statement)
    assert (ruling and ruling.tier) == tier


@pytest.mark.parametrize(
    ("independent", "statement", "tier"),
    [([0], "", "suspected"), ([0], "Negative sizes", "proven"), ([], "", "proven")],
)
def test_a_negative_input_alone_does_not_prove_an_independent_solution_wrong(independent, statement, tier):
    assert ruling_on(("1", "2", "2"), statement=statement, independent=independent, negative=True).tier == tier


RAISES = 'def take(n, strict=True):\n    raise ValueError(f"only {n} left on the shelf, sorry")\n'


@pytest.mark.parametrize(
    ("gold", "test", "statement", "wording"),
    [
        (RAISES, 'raises(ValueError, match="left on the shelf")', "take", ["left on the shelf"]),
        (RAISES, 'raises(ValueError, match="left on the shelf")', "take says: 2 Left on the\nshelf", []),
        (RAISES, "take(1, strict=False)", "Let take go below zero.", ["strict"]),
        (RAISES, "take(1, strict=False)", "Give take a `strict` flag.", []),
        ("func (s *Stock) Reserve(n int) {}\n", "stock.Reserve(1)", "Hold stock back.", ["Reserve"]),
        ('query = "order by name"\n', 'assert "order by name" in sql', "Sort the rows.", []),
    ],
)
def test_wording_counts_only_if_gold_and_the_tests_share_it_and_the_statement_lacks_it(gold, test, statement, wording):
    assert shared_wording(statement, [change("", gold)], [change("", f"{test}\n", "test_a.py")]) == wording


def test_gold_is_reworded_in_every_file_that_it_changes():
    sources = [change("", "def helper():\n    pass\n"), change("", "helper(helpers)\n", "depot/use.py")]
    job = ProposePatches(sources=sources, script="", limit=5, seed=0, unstated=["helper"])
    [renamed] = [each for each in RepositoryAttacker().candidates(job) if each.family == "other_name"]
    assert "+def helper_renamed():" in renamed.source
    assert "+helper_renamed(helpers)" in renamed.source


def test_the_tests_of_a_changed_functions_callers_are_related_to_it():
    index = TreeIndex(
        tests=["tests/test_billing.py", "tests/test_labels.py", "tests/test_text.py"],
        mentions={"tidy": ["depot/text.py", "depot/labels.py", "tests/test_text.py"]},
    )
    changed = change("def tidy(x):\n    return x\n", "def tidy(x):\n    return x.upper()\n", "depot/text.py")
    assert index.related_to([changed]) == ["tests/test_text.py", "tests/test_labels.py", "tests/test_billing.py"]
