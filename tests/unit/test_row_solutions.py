"""The solutions that a row holds: its references, no gold at all, and a gold that an export replaces."""

import json

import pytest

import shop
from function_rows import DEEPCODER, FORMATS, HALF, MBPP, METHOD, SIGNATURE
from goldgate.formats.completions import solution_in
from goldgate.formats.loading import inputs_of, load_tasks
from goldgate.formats.rows import read_rows
from goldgate.formats.task_writing import write_tasks
from goldgate_contracts.kinds import with_gold
from goldgate_contracts.tasks import File, Solution
from goldgate_infra.errors import GoldgateError
from support import DOUBLE, shared_data, write_rows

PLAIN = {"id": "half", "statement": "Halve n. half(8) == 4", "solution": HALF, "tests": ["assert half(4) == 2"]}
HUMAN_EVAL = DOUBLE | {"prompt": SIGNATURE, "entry_point": "half"}
ROWS = {name: row for name, (row, _, _) in FORMATS.items() if name != "AceCode"} | {
    "plain": PLAIN,
    "plain with a starter": PLAIN | {"starter": "def half(n):"},
    "HumanEval": HUMAN_EVAL,
    "HumanEval with a bare heading": HUMAN_EVAL | {"prompt": "def half(n):\n"},
    "sanitized MBPP": MBPP,
    "MBPP": {"task_id": 1, "text": "Halve n.", "code": HALF, "test_list": MBPP["test_list"]},
}
EVALPLUS = HUMAN_EVAL | {"base_input": [[2]], "plus_input": [], "contract": ""}
GOLD_FIELDS = "solution", "solutions", "canonical_solution", "code", "completion", "solution_code"


@pytest.fixture
def load(tmp_path):
    def load_one(row):
        (task,) = load_tasks([write_rows(tmp_path / "tasks.jsonl", row)]).values()
        return task

    return load_one


@pytest.fixture
def export(tmp_path):
    """Export the row that was loaded last as this task, and return the row that is written."""

    def export_one(task):
        path = tmp_path / "tasks.jsonl"
        (name,) = load_tasks([path])
        write_tasks(tmp_path / "out.jsonl", inputs_of([path], {}), [name], {name: task})
        return json.loads((tmp_path / "out.jsonl").read_text())

    return export_one


def without_gold(row):
    return {name: value for name, value in row.items() if name not in GOLD_FIELDS}


@pytest.mark.parametrize("stored", [list, json.dumps, str])
def test_references_are_completed_with_the_starter(load, stored):
    references = stored(["    return n >> 1\n", "", f"```python\n{HALF}```"])
    task = load(PLAIN | {"starter": "def half(n):\n", "references": references})
    assert [each.source for each in task.references] == ["def half(n):\n    return n >> 1\n", HALF]


@pytest.mark.parametrize("nothing", [None, "", [], "[]"])
def test_no_references_leave_the_task_as_it_is(load, nothing):
    assert load(PLAIN | {"references": nothing}) == load(PLAIN)


@pytest.mark.parametrize("references", ['["def half(', [{"source": HALF}], 5])
def test_references_that_are_not_sources_are_refused(load, references):
    with pytest.raises(GoldgateError, match='line 1: field "references"'):
        load(PLAIN | {"references": references})


def test_deepcoders_later_solutions_are_references(load):
    task = load(DEEPCODER | {"solutions": [METHOD, HALF]})
    assert (task.problem.gold, task.references) == (METHOD, (Solution(source=HALF),))


@pytest.mark.parametrize("name", ROWS)
def test_a_row_without_gold_has_the_same_problem_and_is_exported_without_gold(load, export, name):
    whole = load(ROWS[name])
    task = load(without_gold(ROWS[name]))
    assert task.problem == whole.problem.model_copy(update={"gold": ""})
    repaired = task.model_copy(update={"tests": f"{task.tests}\nassert 1 != 2"})
    written = export(repaired)
    assert written.keys() == without_gold(ROWS[name]).keys()
    assert load(written) == repaired


@pytest.mark.parametrize(
    ("fields", "entry_point"),
    [
        ({"tests": "assert sum(1, 2) == 3"}, "sum"),
        ({"tests": "import solution\ndef test_it():\n    assert solution.half(2) == 1"}, "half"),
        ({"tests": "def test_it():\n    half = 1\n\ndef test_more():\n    assert twice(2) == 4"}, "twice"),
        ({"tests": "assert depth(Node(1)) == 1"}, "depth"),
        ({"tests": "stack = Stack()\nassert stack.size() == 0"}, "Stack"),
        ({"tests": "assert Solution().half(2) == 1", "entry_point": "half"}, "Solution().half"),
        ({"tests": "def check(candidate):\n    assert candidate(2) == 1", "references": [HALF]}, "half"),
        ({"tests": "def check(candidate):\n    assert candidate(2) == 1", "statement": "Write def half(n)."}, "half"),
    ],
)
def test_the_entry_point_is_found_without_gold(load, fields, entry_point):
    assert load(without_gold(PLAIN) | fields).problem.entry_point == entry_point


@pytest.mark.parametrize(
    ("name", "field"),
    [
        ("functions/HumanEval.jsonl", "canonical_solution"),
        ("functions/sanitized-mbpp.json", "code"),
        ("training/leetcodedataset_v0.3.1_test.jsonl.gz", "completion"),
        ("training/deepcoder_leetcode.jsonl.gz", "solutions"),
    ],
)
def test_real_rows_need_no_gold_for_their_entry_points_and_examples(tmp_path, name, field):
    path = shared_data(name)
    emptied = write_rows(tmp_path / "tasks.jsonl", *(row.fields | {field: ""} for row in read_rows(path)))
    expected = [task.problem.model_copy(update={"gold": ""}) for task in load_tasks([path]).values()]
    assert [task.problem for task in load_tasks([emptied]).values()] == expected


def test_a_prompt_that_holds_the_whole_solution_is_still_gold(load):
    assert load(HUMAN_EVAL | {"prompt": HALF, "canonical_solution": ""}).problem.gold == HALF


@pytest.mark.parametrize("row", [PLAIN, HUMAN_EVAL])
def test_a_reply_to_a_task_without_gold_gives_its_function_and_not_its_example(load, row):
    reply = f"So:\n```python\n{HALF}```\nTry:\n```python\ndef check(candidate):\n    print(candidate(2))\n```"
    assert solution_in(reply, load(without_gold(row))).source.endswith(HALF)


def test_a_solution_under_another_name_is_not_taken_for_no_gold(load):
    with pytest.raises(GoldgateError, match=r'field "solution" is missing .* --field solution=NAME'):
        load(without_gold(PLAIN) | {"answer": HALF})


@pytest.mark.parametrize("row", [*ROWS.values(), EVALPLUS], ids=[*ROWS, "EvalPlus"])
@pytest.mark.parametrize("continues_starter", [True, False])
def test_a_replaced_gold_is_read_back_and_behaves_as_the_reference(load, export, row, continues_starter):
    task = load(row)
    source = "import math\ndef half(n):\n    return math.ceil(n / 2)\n" + METHOD.replace("n // 2", "half(n)")
    if continues_starter and task.problem.starter:
        source = f"{task.problem.starter}    return -(-n // 2)\n"
    written = export(with_gold(task, Solution(source=source)))
    read_back = load(written)
    names = {}
    exec(read_back.problem.gold, names)
    assert names["half"](5) == 3
    assert read_back.problem.entry_point == task.problem.entry_point
    assert {name for name in written if written[name] != row.get(name)} <= {*GOLD_FIELDS}


def test_a_plain_row_keeps_its_entry_point_when_the_new_gold_suggests_another(load, export):
    task = load(PLAIN | {"tests": "def check(candidate):\n    assert candidate(2) == 1"})
    written = export(with_gold(task, Solution(source=f"{HALF}def main():\n    print(half(2))\n")))
    assert load(written).problem.entry_point == "half"


def test_a_replaced_patch_is_written(load, export):
    patch = shop.GOLD.replace("\n+ ", "\n+  ")
    assert patch != shop.GOLD
    assert export(with_gold(load(shop.SWE_BENCH), Solution(source=patch))) == shop.SWE_BENCH | {"patch": patch}


@pytest.mark.parametrize(
    ("row", "gold", "cause"),
    [
        (FORMATS["AceCode"][0], Solution(source=HALF), "AceCode has no field"),
        (HUMAN_EVAL, Solution(source=f"from __future__ import annotations\n{HALF}"), "it imports from __future__"),
        (shop.SWE_BENCH, Solution(files=(File(path="a.py", text=""),)), "it is not a plain diff"),
        (shop.SWE_SMITH, Solution(source=shop.GOLD), "a SWE-smith row holds only the bug"),
        (shop.R2E_GYM, Solution(source=shop.GOLD), "an R2E-Gym row"),
    ],
)
def test_a_gold_that_the_format_cannot_hold_stops_the_export(load, export, tmp_path, row, gold, cause):
    with pytest.raises(GoldgateError, match=f"The new reference solution of '.+' cannot be written, because {cause}"):
        export(with_gold(load(row), gold))
    assert not (tmp_path / "out.jsonl").exists()


def test_a_harbor_task_keeps_its_own_solution(tmp_path):
    files = {"task.toml": "", "instruction.md": "Do it.", "solution/solve.sh": "true", "tests/test.sh": "true"}
    folder = shop.write_files(tmp_path / "task", files)
    mended = with_gold(load_tasks([folder])["task"], Solution(source=shop.GOLD))
    with pytest.raises(GoldgateError, match="'task' cannot be written, because the solution folder"):
        write_tasks(tmp_path / "out", inputs_of([folder], {}), ["task"], {"task": mended})
