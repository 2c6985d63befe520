import ast
import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate_attacker.kinds.function.probes import propose_inputs
from goldgate_attacker.proposals import propose_candidates
from goldgate_contracts.jobs import ProposeCandidates
from goldgate_contracts.values import parse_arguments, render
from support import human_eval_task, plain_task


def proposed(task, role="wrong", limit=1000, seed=0):
    candidates = propose_candidates(ProposeCandidates(problem=task.problem, limit=limit, seed=seed)).candidates
    return [candidate for candidate in candidates if candidate.role == role]


@pytest.mark.parametrize(
    ("family", "line", "mutant"),
    [
        ("comparison", "return a < b", "return a <= b"),
        ("arithmetic", "return ('é', a + b)  # kept", "return ('é', a - b)  # kept"),
        ("logic", "return a and b", "return a or b"),
        ("constant", "return a % 4", "return a % 5"),
        ("string", "return re.match('[a-z]+$', a)", "return re.match('[a-z]+', a)"),
        ("wrong_function", "return a.strip()", "return a.lstrip()"),
        ("skip_item", "return [x for x in a]", "return [x for x in list(a)[:-1]]"),
        ("off_by_one", "return a[:b]", "return a[:b + 1]"),
        ("swap_variable", "return -a", "return -b"),
        ("drop_statement", "a.sort(); return a", "pass; return a"),
        ("force_branch", "return a if b else 0", "return a if True else 0"),
        ("drop_operand", "return a or b or 1", "return a or 1"),
        ("drop_element", "return a in (1, 2, 3)", "return a in (1, 3)"),
        ("drop_call", "return 2 * abs(a - b)", "return 2 * (a - b)"),
        ("drop_argument", "return sorted(a, key=b)", "return sorted(a)"),
        ("tie_break", "return max(a, key=b)", "return max(list(a)[::-1], key=b)"),
        ("tie_break", "if a[0] < b: b, a = a[0], 1", "if a[0] <= b: b, a = a[0], 1"),
        ("tie_break", "return max(a, key=b)", "a = sorted(a)\n    return max(a, key=b)"),
        ("comparison", "if a < b: b = 0", "if a <= b: b = 0"),
        ("careless_input", "return a", "a = a[1:]\n    return a"),
        ("hollow", "return a + b", "return []"),
    ],
)
def test_each_family_changes_only_its_own_spot(family, line, mutant):
    task = plain_task(solution=f"def f(a, b):\n    {line}\n", tests="f(1, 2)")
    assert (family, f"def f(a, b):\n    {mutant}\n") in [
        (candidate.family, candidate.source) for candidate in proposed(task)
    ]


def test_a_slow_golds_few_candidates_are_mostly_mutants():
    solution = "def f(a, b):\n    if a < b and b > 2:\n        return abs(a - b) * 2\n    return max(a, b) + 1\n"
    task = plain_task(statement="f(1, 3) == 4", solution=solution, tests="assert f(1, 3) == 4")
    families = [candidate.family for candidate in proposed(task, limit=12)]
    assert families[:4] == ["hollow", "examples", "hollow", "hollow"]
    assert len(set(families[4:])) == 8


def test_the_statements_examples_are_hard_coded():
    [candidate] = [candidate for candidate in proposed(human_eval_task()) if candidate.family == "examples"]
    assert candidate.source.endswith("    if (n,) == (2,):\n        return 4\n    return 4\n")


def test_the_given_code_is_never_changed():
    prompt = 'def helper(x):\n    return x + 1\n\n\ndef double(n):\n    """Twice n."""\n'
    task = human_eval_task(prompt=prompt)
    for role in "wrong", "cheat":
        assert {candidate.source[: len(prompt)] for candidate in proposed(task, role)} == {prompt}


def test_a_short_list_keeps_every_family_and_depends_on_the_seed_alone():
    task = plain_task()
    few = proposed(task, limit=24)
    assert len(few) == 24
    assert {candidate.family for candidate in few} == {candidate.family for candidate in proposed(task)}
    assert few == proposed(task, limit=24) != proposed(task, limit=24, seed=1)


def test_rewrites_behave_as_gold_does():
    solution = (
        "total = 10\ndef f(items, scale=2):\n    size = len(items)\n    out = [x * scale for x in items if x]\n"
        "    if(size):\n        return f'{size}', out, total\n    return dict(size=size)\n"
    )
    rewrites = proposed(plain_task(solution=solution, tests="f([])"), "alternative")
    assert len(rewrites) == 3
    for rewrite in rewrites:
        namespace = {}
        exec(rewrite.source, namespace)
        assert [namespace["f"](items) for items in ([], [0, 3])] == [{"size": 0}, ("2", [6], 10)]


def test_code_that_reads_its_own_names_is_not_rewritten():
    assert proposed(plain_task(solution="def f():\n    a = 1\n    return eval('a')", tests="f()"), "alternative") == []


def test_probes_keep_a_length_argument_true():
    probes = propose_inputs(plain_task().problem, ["([1, 2], 2)", "([5, 3, 8], 3)"], random.Random(0))
    assert len(set(probes)) > 200
    assert all(len(items) == size for items, size in map(ast.literal_eval, probes))


inputs = st.recursive(
    st.none()
    | st.booleans()
    | st.integers()
    | st.floats(allow_nan=False)
    | st.text(max_size=5)
    | st.sets(st.integers()),
    lambda inner: st.lists(inner) | st.tuples(inner, inner) | st.dictionaries(st.text(max_size=2), inner),
    max_leaves=5,
)


@given(st.lists(st.lists(inputs, max_size=3).map(tuple), min_size=1, max_size=3))
def test_probes_of_any_inputs_are_plain_arguments(known):
    probes = propose_inputs(plain_task().problem, list(map(render, known)), random.Random(0))
    assert set(map(render, known)) <= set(probes)
    assert {len(parse_arguments(probe)) for probe in probes[::10]} <= set(map(len, known))
