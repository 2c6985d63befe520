"""The formats of training data: what each row becomes, and what an export makes of it."""

import json

import pytest

from function_rows import (
    BODY,
    CASES,
    CHECK,
    DEEPCODER,
    FORMATS,
    HALF,
    LEETCODE,
    METHOD,
    PYTEST,
    SIGNATURE,
)
from goldgate.formats.context import LoadContext
from goldgate.formats.kinds.entry_lists import as_entries, joined
from goldgate.formats.kinds.entry_points import tested_entry_point as entry_point_of
from goldgate.formats.kinds.examples import examples_in
from goldgate.formats.kinds.styles import grader_for
from goldgate.formats.loading import inputs_of, load_tasks
from goldgate.formats.task_writing import write_tasks
from goldgate_contracts.tasks import Environment
from goldgate_infra.errors import GoldgateError
from support import LARGEST, shared_data, write_rows


@pytest.fixture
def load(tmp_path):
    return lambda *rows, **context: load_tasks([write_rows(tmp_path / "tasks.jsonl", *rows)], LoadContext(**context))


def one(tasks):
    (task,) = tasks.values()
    return task


def exported(tmp_path, tasks, old, new, field_map=None):
    """Export the tasks with one change to their tests. Return the repaired tasks, and the rows that were written."""
    repaired = {name: task.model_copy(update={"tests": task.tests.replace(old, new)}) for name, task in tasks.items()}
    assert repaired != tasks
    write_tasks(tmp_path / "out.jsonl", inputs_of([tmp_path / "tasks.jsonl"], field_map or {}), tasks, repaired)
    return repaired, [json.loads(line) for line in (tmp_path / "out.jsonl").read_text().splitlines()]


@pytest.mark.parametrize("name", FORMATS)
def test_a_row_gets_its_trainers_grader_and_is_exported_in_its_own_format(load, tmp_path, name):
    row, grader, entry_point = FORMATS[name]
    tasks = load(row | {"unknown": {"a": [1]}})
    assert (one(tasks).grader, one(tasks).problem.entry_point) == (grader, entry_point)
    repaired, (written,) = exported(tmp_path, tasks, "== 2", "== 2 != 3")
    assert load(written) == repaired
    assert written.pop("unknown") == {"a": [1]}
    assert {name: type(value) for name, value in written.items()} == {name: type(value) for name, value in row.items()}
    assert sum(written[name] != row[name] for name in row) == 1


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("kodcode.jsonl.gz", 232),
        ("classeval.jsonl.gz", 100),
        ("sandboxfusion_bigcodebench.jsonl", 20),
        ("leetcodedataset_v0.2.0_test.jsonl.gz", 200),
        ("deepcoder_leetcode.jsonl.gz", 300),
    ],
)
def test_the_public_training_files_load_whole(name, count):
    tasks = load_tasks([shared_data(f"training/{name}")])
    assert len(tasks) == count
    assert all(task.problem.entry_point for task in tasks.values())


def test_what_a_harness_adds_to_a_solution_is_kept_apart_from_it(load):
    task = one(load(FORMATS["ClassEval"][0]))
    assert (task.problem.preamble, task.problem.gold, task.test_classes) == ("import math", METHOD, ("TestCases",))


def test_a_row_with_no_reference_solution_says_so(load):
    assert one(load(FORMATS["AceCode"][0])).missing_requirement == "It has no reference solution."


def test_another_data_set_with_acecodes_names_does_not_lose_its_solution(load):
    with pytest.raises(GoldgateError, match="no format has the fields id, question, test_cases, answer"):
        load(FORMATS["AceCode"][0] | {"answer": HALF})


def test_the_constraints_that_the_solver_is_not_shown_give_no_examples(load):
    whole = "Halve n.\nInput: n = 8\nOutput: 4\n1 <= n <= 9"
    hidden = one(load(LEETCODE | {"meta": {"question_title": whole}})).problem
    assert (hidden.statement, hidden.specification, hidden.examples) == ("Halve n.", whole, ())
    shown = one(load(LEETCODE | {"query": f"Solve this.\n{whole}", "problem_description": whole})).problem
    assert [(example.arguments, example.result) for example in shown.examples] == [("(8,)", "4")]


@pytest.mark.parametrize(("fields", "output"), [({}, '["a",null]'), ({"problem_description": "H."}, "['a', None]")])
def test_an_added_assert_also_joins_leetcodedatasets_pairs(load, tmp_path, fields, output):
    added = "== 2\n    assert candidate(tree_node([1, None])) == ['a', None]\n    assert candidate(n=other()) == 1\n"
    _, (row,) = exported(tmp_path, load(LEETCODE | fields), "== 2\n", added)
    assert row["input_output"] == [*LEETCODE["input_output"], {"input": "n = [1,null]", "output": output}]


def test_deepcoders_preamble_builds_and_compares_lists_and_trees(load):
    names = {}
    exec(one(load(DEEPCODER)).problem.preamble, names)
    tree = names["tree_node"]([1, None, 2, 3, None, None, 4])
    assert (tree.left, tree.right.val, tree.right.left.val, tree.right.left.right.val) == (None, 2, 3, 4)
    assert eval("is_same_tree(tree_node([1, 2]), tree_node([1, 2, None]))", names)
    assert not eval("is_same_tree(tree_node([1, 2]), tree_node([1, None, 2]))", names)
    assert eval("list_node([1, 2]).next.val == 2 and is_same_list(list_node([1, 2]), list_node([1, 2]))", names)
    assert not eval("is_same_list(list_node([1, 2]), list_node([1]))", names)
    assert eval("bisect.bisect_left([1, 2], 2) + int(np.sum([1, 2]))", names) == 4


def test_a_function_in_another_language_is_never_read_as_python(load):
    row = {
        "id": 1,
        "content": "Add.",
        "canonical_solution": "}",
        "labels": '{"entry_point": "add"}',
        "test": "main(){}",
    }
    with pytest.raises(GoldgateError, match="no format has the fields"):
        load(row)


def test_a_row_with_no_id_keeps_the_one_that_it_gets(load, tmp_path):
    rows = [DEEPCODER, DEEPCODER | {"problem": "Take half."}, {name: LARGEST[name] for name in LARGEST if name != "id"}]
    backward = list(load(*reversed(rows)))
    tasks = load(*rows)
    assert list(tasks) == backward[::-1]
    assert list(load(*exported(tmp_path, tasks, "assert", "assert 1 and")[1])) == list(tasks)
    first, again = load(DEEPCODER, DEEPCODER)
    assert again == f"{first}-2"
    assert list(load(DEEPCODER | {"task_id": 5})) == ["5"]


def test_fields_of_other_names_are_listed_and_can_be_mapped(load, tmp_path):
    row = {"key": "a", "ask": "Halve n.", "solution": HALF, "tests": 3, "reward": {"checks": ["assert half(4) == 2"]}}
    with pytest.raises(GoldgateError, match=r"has key, ask, solution, tests, reward\. .* --field statement=NAME"):
        load(row)
    field_map = {"id": "key", "statement": "ask", "tests": "reward.checks"}
    tasks = load(row, field_map=field_map)
    assert tasks["a"].statement == "Halve n."
    _, written = exported(tmp_path, tasks, "== 2", "== 2\nassert half(5) == 2", field_map)
    assert written == [row | {"reward": {"checks": ["assert half(4) == 2", "assert half(5) == 2"]}}]
    with pytest.raises(GoldgateError, match="no row has a field 'limits'"):
        load(row, field_map=field_map | {"contract": "limits"})
    with pytest.raises(GoldgateError, match="no format has a field 'ask'"):
        load(row, field_map={"ask": "statement"})


@pytest.mark.parametrize(
    ("fields", "gold", "entry_point"),
    [
        ({"solution": f"Here:\n```python\n{HALF}```"}, HALF, "half"),
        ({"starter": SIGNATURE, "solution": BODY}, SIGNATURE + BODY, "half"),
        ({"starter": "def half(n):\n", "solution": HALF}, HALF, "half"),
        ({"starter": "class Box: ...\n", "solution": HALF}, f"class Box: ...\n\n{HALF}", "half"),
        ({"solution": METHOD, "entry_point": "half"}, METHOD, "Solution().half"),
        ({"solution": f"{HALF}def quarter(n): return half(half(n))", "tests": CHECK}, None, "quarter"),
        ({"solution": f"class Node: ...\n{METHOD}", "tests": CHECK}, None, "Solution().half"),
    ],
)
def test_a_plain_rows_reference_solution_and_entry_point(load, fields, gold, entry_point):
    problem = one(load({"id": "a", "statement": "Divide.", "tests": "assert half(4) == 2"} | fields)).problem
    assert (problem.gold, problem.entry_point) == (gold or fields["solution"], entry_point)
    assert problem.starter == fields.get("starter", "")


@pytest.mark.parametrize(
    ("tests", "grader"),
    [
        ("assert half(4) == 2", "script"),
        (PYTEST, "pytest"),
        (f"{PYTEST}test_even()", "script"),
        (f"{PYTEST}for test in [test_even]: test()", "script"),
        ("class TestHalf:\n    async def test_even(self): ...", "pytest"),
        ("class TestData:\n    size = 1\nassert half(4)", "script"),
        (CASES, "unittest"),
        (CASES + PYTEST, "pytest"),
        (f"{CASES}if __name__ == '__main__':\n    unittest.main()", "script"),
        (f"{CASES}from unittest import main as go\ngo()", "script"),
        (CHECK, "human-eval"),
        (f"{CHECK}check(half)", "script"),
        ("def test_broken(:", "script"),
    ],
)
def test_the_grader_follows_the_style_of_the_tests(tests, grader):
    assert grader_for(tests) == grader


NODES = "class Node: ...\ndef chain(xs): return Node()\ndef values(h): ...\ndef flip(h): ...\ndef find(h, x): ..."
COUNTER = "class Tally:\n    def add(self): self.n = 1\n"


@pytest.mark.parametrize(
    ("gold", "tests", "entry_point"),
    [
        ("async def f(): ...", "asyncio.run(f())", "f"),
        ("f = lambda: 1", "f()", "f"),
        ("def g(): ...\nf = cache(g)", "f()", "f"),
        ("@cache\ndef f(): ...", "import solution as s\ns.f()", "f"),
        ("def f(): ...", "from solution import f as g\ng()", "f"),
        (METHOD, "s = Solution()\nassert s.half(4) == 2", "Solution().half"),
        (COUNTER, "Tally().add()", "Tally"),
        ("class Maths:\n    def a(self): ...\n    def b(self): ...", "Maths().a(); Maths().b()", "Maths"),
        ("class Scale:\n    def __init__(self, by): ...\n    def of(self): ...", "Scale(2).of()", "Scale"),
        (f"{HALF}def near(a, b): ...", "assert near(half(4), 2)", "half"),
        (NODES, "assert values(flip(chain([1]))) == [1]", "flip"),
        (NODES, "head = chain([1])\nresult = flip(head)\nassert values(result) == [1]", "flip"),
        (NODES, "assert find(chain([1]), 1)", "find"),
        (NODES, "root = Node()\ndef test():\n    assert flip(root)", "flip"),
        (f"{NODES}\ndef to_list(h): ...", "h = chain([1])\nassert to_list(h)\nassert flip(h) is None", "flip"),
        ("Point = namedtuple('Point', 'x')\ndef f(): ...", "assert Point(1) == f()", "f"),
        (HALF, "assert True", None),
    ],
)
def test_the_entry_point_is_what_the_tests_are_about(gold, tests, entry_point):
    assert entry_point_of("", gold, tests) == entry_point


def test_of_several_tested_functions_the_statement_names_the_main_one():
    assert entry_point_of("Write `g`.", "def f(): ...\ndef g(): ...", "f(); g()") == "g"


@pytest.mark.parametrize(
    ("statement", "examples"),
    [
        ('Input: n = [1,null,true,"null"]\nOutput: [false]', {"([1, None, True, 'null'],)": "[False]"}),
        (">>> Solution().half(4)\n2\n>>> s.half(6)\n3", {"(4,)": "2", "(6,)": "3"}),
    ],
)
def test_examples_are_read_for_a_method(statement, examples):
    assert {each.arguments: each.result for each in examples_in(statement, METHOD, "Solution().half")} == examples


@pytest.mark.parametrize(
    ("original", "repaired"),
    [
        (["a()", "", "b()\n"], ["a()", "", "b()\n", "c(\n)", "d()"]),
        (["a()", "main()"], ["import math", "a()", "\nb()", "main()"]),
        (["def check(f):", "    a()", "check(g)"], ["def check(f):", "    a()", "    b()", "check(g)"]),
        (["def check(f):\n    a()", "check(g)"], ["def check(f):\n    a()\n    b()", "check(g)"]),
        (["a()\nmain()", "c()"], ["a()\nb()\nmain()", "c()"]),
    ],
)
def test_a_list_of_tests_takes_additions_anywhere(original, repaired):
    assert as_entries(joined(repaired), original) == repaired
    assert as_entries(joined(["setup()", *repaired]), original, setup=["setup()"]) == repaired


def libraries(**fields):
    return Environment(libraries_only=True, **fields)


@pytest.mark.parametrize(
    ("entries", "environment"),
    [
        ({"*": {"image": "mine"}}, libraries(image="mine")),
        ({"*": {"image": "mine"}, "a": {"dependencies": ["six"]}}, libraries(dependencies=("six",))),
        ({"a": {"python": "3.12"}}, libraries(python="3.12")),
        ({"*": {"folder": ".", "python": "3.12", "dependencies": ["six"]}}, None),
        ({"*": {"image": "mine", "root": "/app"}}, None),
        ({"other": {"image": "mine"}}, None),
    ],
)
def test_an_entry_without_a_tree_gives_a_function_task_its_libraries(tmp_path, entries, environment):
    context = LoadContext.from_file(write_rows(tmp_path / "environments.json", entries), network=False)
    task = one(load_tasks([write_rows(tmp_path / "tasks.jsonl", LARGEST | {"id": "a"})], context))
    assert task.environment == environment


def test_a_requirements_file_is_read_as_pip_reads_it(tmp_path):
    file = tmp_path / "requirements.txt"
    file.write_text("# ours\r\nnumpy==2.1.0  # pinned\n\n-r more.txt\npandas[xml]>=2 \\\n; python_version > '3'")
    (tmp_path / "more.txt").write_text("six\n-r requirements.txt\n")
    expected = ("numpy==2.1.0", "six", "pandas[xml]>=2 ; python_version > '3'")
    assert LoadContext.from_file(None, False, file).libraries_for("a") == libraries(dependencies=expected)
    file.write_text("six\n-e .\n")
    with pytest.raises(GoldgateError, match=r"requirements\.txt, line 2: '-e \.' is not a package"):
        LoadContext.from_file(None, False, file)
