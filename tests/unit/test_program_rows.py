"""The formats of program tasks: what each row becomes, and how a repaired task is written back."""

import base64
import json
import os
import subprocess
import sys
import zlib
from itertools import cycle

import pytest

from function_rows import HALF
from goldgate.formats.kinds import program_livecodebench
from goldgate.formats.kinds.program_solutions import MAX_SOLUTIONS
from goldgate.formats.loading import inputs_of, load_tasks
from goldgate.formats.rollouts import load_rollouts
from goldgate.formats.rows import read_rows
from goldgate.formats.task_writing import write_tasks
from goldgate_contracts.added_tests import AddedTest
from goldgate_contracts.base import digest
from goldgate_contracts.kinds import with_gold, with_tests
from goldgate_contracts.kinds.program import without_tests
from goldgate_contracts.reports import Witness
from goldgate_contracts.tasks import ProgramTest, Solution
from goldgate_curator.drafting.kinds.function import FunctionDrafter
from goldgate_infra.errors import GoldgateError
from program_rows import (
    APPS,
    APPS_CALLS,
    CALLS,
    CODE_CONTESTS,
    CODEFORCES,
    CODESCOPE,
    COLUMNS,
    CPP,
    ENTRIES,
    LIVECODEBENCH,
    LIVECODEBENCH_CALLS,
    OTHER_PYTHON,
    PLAIN,
    PROGRAMS,
    PYTHON,
    PYTHON_2,
    STATEMENT,
    in_verl,
    packed,
)
from support import shared_data, write_rows

TESTS = tuple(ProgramTest(**entry) for entry in ENTRIES)
NEW = ProgramTest(input="-7\n", output="-14\n")


def with_these(task, *tests):
    return task.model_copy(update={"tests": tests})


REPAIRS = {
    "at the end": lambda task: with_these(task, *task.tests, NEW),
    "at the front": lambda task: with_these(task, NEW, *task.tests),
    "moved": lambda task: with_these(task, *reversed(task.tests)),
    "removed": lambda task: without_tests(task, [0]),
    "all replaced": lambda task: with_these(without_tests(task, range(len(task.tests))), NEW),
}


@pytest.fixture
def load(tmp_path):
    def load_one(row):
        (task,) = load_tasks([write_rows(tmp_path / "tasks.jsonl", row)]).values()
        return task

    return load_one


@pytest.fixture
def export(tmp_path):
    """Export the row that was loaded last as this task, check that it reads back so, and return what is written."""

    def export_one(task):
        (name,) = load_tasks([tmp_path / "tasks.jsonl"])
        assert_read_back(tmp_path / "tasks.jsonl", tmp_path / "out.jsonl", {name: task})
        return json.loads((tmp_path / "out.jsonl").read_text())

    return export_one


def assert_read_back(source, out, repaired):
    write_tasks(out, inputs_of([source], {}), list(repaired), repaired)
    assert list(map(digest, load_tasks([out]).values())) == list(map(digest, repaired.values()))


def passes(task, source):
    try:
        exec(f"{task.problem.preamble}\n{source}\n{task.tests}\ncheck({task.problem.entry_point})", {})
    except (AssertionError, TypeError):
        return False
    return True


@pytest.fixture(autouse=True)
def recursion_limit():
    """The trainers' preambles raise it."""
    before = sys.getrecursionlimit()
    yield
    sys.setrecursionlimit(before)


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_row_has_its_tests_byte_for_byte_and_its_trainers_grader(load, export, name):
    row, grader, gold = PROGRAMS[name]
    task = load(row)
    assert (task.statement, task.tests, task.grader, task.gold.source) == (STATEMENT, TESTS, grader, gold)
    assert export(task) == row


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_row_reads_back_as_its_repaired_task_and_keeps_its_form(load, export, name):
    row = PROGRAMS[name][0]
    task = load(row)
    for repair in REPAIRS.values():
        written = export(repair(task))
        assert [(key, type(value)) for key, value in written.items()] == [(key, type(row[key])) for key in row]


@pytest.mark.parametrize("name", ["verl", "CodeContests", "open-r1"])
def test_a_repair_is_written_into_parquet_with_its_schema(tmp_path, name):
    import pyarrow.parquet

    source, out = tmp_path / "train.parquet", tmp_path / "out.parquet"
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([PROGRAMS[name][0]]), source)
    assert_read_back(source, out, {key: REPAIRS["at the front"](task) for key, task in load_tasks([source]).items()})
    assert pyarrow.parquet.read_schema(out) == pyarrow.parquet.read_schema(source)


def test_the_tests_that_stay_keep_their_other_fields(load, export):
    written = export(with_these(load(PLAIN), NEW, TESTS[2], TESTS[0]))
    assert [entry.get("name") for entry in written["tests"]] == [None, "case 2", "case 0"]
    task = load(APPS | {"input_output": COLUMNS | {"weights": [5, 6, 7], "origin": "ours"}})
    written = export(with_these(task, TESTS[2], NEW))["input_output"]
    assert (written["weights"], written["origin"]) == ([7, None], "ours")


def test_a_new_test_is_never_made_public(load, export):
    assert export(REPAIRS["at the front"](load(CODE_CONTESTS)))["public_tests"] == CODE_CONTESTS["public_tests"]
    written = export(REPAIRS["at the end"](load(CODE_CONTESTS)))
    assert written == CODE_CONTESTS | {"generated_tests": {"input": ["3\n", "-7\n"], "output": ["6\n", "-14\n"]}}
    private = json.dumps([entry | {"testtype": "stdin"} for entry in [*ENTRIES[1:], NEW.model_dump()]])
    written = export(REPAIRS["at the end"](load(LIVECODEBENCH)))
    assert written["public_test_cases"] == LIVECODEBENCH["public_test_cases"]
    assert private.encode() in zlib.decompress(base64.b64decode(written["private_test_cases"]))


@pytest.mark.parametrize("name", [name for name, (_, _, gold) in PROGRAMS.items() if gold])
def test_a_replaced_gold_is_written_back(load, export, name):
    written = export(with_gold(load(PROGRAMS[name][0]), Solution(source=OTHER_PYTHON)))
    assert "n + n" in json.dumps(written)


def test_a_gold_that_the_row_cannot_hold_is_refused(load, export):
    with pytest.raises(GoldgateError, match="it is in cpp, and the row holds only python"):
        export(with_gold(load(APPS), Solution(source=CPP, language="cpp")))
    with pytest.raises(GoldgateError, match="verl has no field for an accepted solution"):
        export(with_gold(load(in_verl(COLUMNS)), Solution(source=PYTHON)))


def test_a_plain_row_may_have_no_solutions_and_its_authors_programs(load):
    program = {"language": "Python 3", "source": "pass"}
    optional = {"time_limit": 2, "tolerance": 1e-6, "validator": program, "generator": program, "checker": program}
    task = load({"statement": STATEMENT, "tests": ENTRIES} | optional)
    assert (task.gold.source, task.time_limit, task.tolerance) == ("", 2, 1e-6)
    assert task.validators == task.generators == (task.checker,)
    assert (task.checker.language, task.checker.source) == ("python", "pass")


def test_code_contests_gives_examples_rejected_solutions_and_a_time_limit(load):
    task = load(CODE_CONTESTS)
    assert [solution.language for solution in (task.gold, *task.references)] == ["cpp", "python", "python2"]
    assert (task.examples, task.rejected, task.time_limit) == (TESTS[:1], (Solution(source="print(2)\n"),), 1.5)


def test_a_task_keeps_a_few_distinct_references_and_prefers_those_that_run(load):
    sources = [f"{PYTHON}# {number // 2}\n" for number in range(1, 100)]
    task = load(APPS | {"solutions": [PYTHON_2, "print(2 * int(raw_input()))", *sources]})
    assert task.gold.source == sources[0]
    assert [solution.source for solution in task.references] == sources[1::2][:MAX_SOLUTIONS]


def test_lists_of_lines_are_joined_and_stay_lists(load, export):
    task = load(APPS | {"input_output": {"inputs": [["2", "3 4"]], "outputs": [["6", 8]]}})
    assert task.tests == (ProgramTest(input="2\n3 4", output="6\n8"),)
    assert export(REPAIRS["at the end"](task))["input_output"]["inputs"] == [["2", "3 4"], NEW.input]


def test_rows_that_repeat_an_id_are_numbered_where_the_data_set_repeats_them(tmp_path):
    path = write_rows(tmp_path / "tasks.jsonl", *[PROGRAMS["CodeSIM"][0]] * 2)
    first, second = load_tasks([path]).values()
    assert_read_back(path, tmp_path / "out.jsonl", {"1": first, "1-2": REPAIRS["at the end"](second)})


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        (APPS | {"input_output": "", "solutions": ""}, "no tests"),
        (APPS | {"input_output": COLUMNS | {"outputs": ["2"]}}, "3 inputs and 1 outputs"),
        (APPS | {"input_output": COLUMNS | {"outputs": [None] * 3}}, "null"),
        (APPS | {"input_output": COLUMNS | {"inputs": ["\ud800"] * 3}}, "half a character"),
        (APPS | {"input_output": f'{{"inputs": [[1]], "outputs": [{"9" * 5000}], "fn_name": "f"}}'}, "4,300 digits"),
        (APPS | {"input_output": COLUMNS | {"fn_name": "f"}}, "not a list"),
        (in_verl({"fn_name": "f", "inputs": [[1]], "outputs": [[1]]}), "line of JSON"),
        (in_verl(COLUMNS | {"assert_case": ["assert f()"] * 3}), "assertions"),
        (CODE_CONTESTS | {"input_file": "input.txt"}, "named files"),
        (CODEFORCES | {"interaction_format": "Ask first."}, "interactive"),
        (CODEFORCES | {"official_tests": None}, "no tests"),
        (CODESCOPE | {"testcases": [{"input": "1", "output": ["2", "2.0"]}]}, "accepts 2 outputs"),
    ],
)
def test_an_odd_row_of_a_published_set_loads_and_says_why_it_cannot_be_audited(load, row, reason):
    assert reason in load(row).missing_requirement


@pytest.mark.parametrize(
    ("row", "problem"),
    [
        (PLAIN | {"tests": [{"input": "1"}]}, 'field "tests" should have an "input" and an "output" in item 1'),
        (PLAIN | {"tests": [{"input": "1", "output": 2}]}, 'field "tests" should have text'),
        (PLAIN | {"time_limit": -1}, 'field "time_limit" should be greater than 0'),
        ({"statement": STATEMENT, "solutions": []}, r'field "tests" is missing \(read as plain program'),
        ({"statement": STATEMENT, "solution": PYTHON, "tests": ENTRIES}, 'belongs in a list "solutions"'),
        (APPS | {"input_output": '{"inputs": ['}, 'field "input_output" should be an object with the lists'),
        (CODE_CONTESTS | {"solutions": {"language": [3], "solution": []}}, "one language for each solution"),
        (in_verl(72), "not about code"),
        (LIVECODEBENCH | {"private_test_cases": "not a pickle"}, 'field "private_test_cases" should be a list'),
        (LIVECODEBENCH | {"private_test_cases": packed("[]")[:-12]}, 'field "private_test_cases" should be a list'),
    ],
)
def test_a_bad_row_is_refused_with_its_field(load, row, problem):
    with pytest.raises(GoldgateError, match=problem):
        load(row)


def test_a_pickle_that_would_run_code_is_refused_and_never_run(load, tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "made"),)

    with pytest.raises(GoldgateError, match="something other than one string"):
        load(LIVECODEBENCH | {"private_test_cases": packed(MakesAFolder())})
    assert not (tmp_path / "made").exists()


def test_private_tests_are_expanded_only_up_to_the_limit(load, monkeypatch):
    monkeypatch.setattr(program_livecodebench, "MAX_PRIVATE_MB", 1)
    assert "limit of 1 MB" in load(LIVECODEBENCH | {"private_test_cases": packed(" " * 2**21)}).missing_requirement


@pytest.mark.parametrize(("output", "code"), [("2", 42), ("3", 43)])
def test_a_codeforces_checker_is_called_in_its_own_way(load, tmp_path, output, code):
    own = "import sys\nprint(int(open(sys.argv[2]).read() == open(sys.argv[3]).read()))"
    checker = load(CODEFORCES | {"generated_checker": own}).checker
    for path, text in [("main.py", checker.source), ("expected", "2"), *((f.path, f.text) for f in checker.files)]:
        (tmp_path / path).write_text(text)
    command = [sys.executable, "main.py", "input", "expected", "."]
    assert subprocess.run(command, cwd=tmp_path, input=output, text=True).returncode == code


@pytest.mark.parametrize("name", CALLS)
def test_a_row_that_calls_a_function_is_a_function_task_whose_new_tests_are_written_back(load, export, name):
    row, right = CALLS[name]
    wrong = right.replace("n // 2", "n / 2")
    task = load(row)
    assert passes(task, right)
    assert passes(task, wrong)
    assert export(task) == row
    test, *_ = FunctionDrafter().approaches(task, (), Witness(call="half(5)", arguments="(5,)", gold="2"))
    repaired = with_tests(task, [test])
    assert passes(repaired, right)
    assert not passes(repaired, wrong)
    assert export(repaired) != row


@pytest.mark.parametrize(
    ("stored", "result", "by_apps", "by_livecodebench"),
    [
        ([2], "2", True, False),
        ([2], "[2]", True, True),
        (2, "[2]", False, False),
        ([1, 2], "(1, 2)", True, True),
        ([1, 2], "1", True, False),
        ([[[1, 2]]], "[(1, 2)]", True, False),
        ([[1, 2]], "[(1, 2)]", False, False),
        ({"1": 2}, "{1: 2}", True, False),
        ({"a": 2}, "{'a': 2}", True, True),
        (0.5, "0.5000001", False, False),
    ],
)
def test_a_result_is_compared_as_the_trainer_compares_it(load, stored, result, by_apps, by_livecodebench):
    source = f"def half(n):\n    return {result}\n"
    apps = APPS_CALLS | {"input_output": {"fn_name": "half", "inputs": [[4]], "outputs": [stored]}}
    public = [{"input": "4", "output": json.dumps(stored)}]
    livecodebench = LIVECODEBENCH_CALLS | {"public_test_cases": public, "private_test_cases": "[]", "starter_code": ""}
    assert (passes(load(apps), source), passes(load(livecodebench), source)) == (by_apps, by_livecodebench)


def test_a_solution_has_the_trainers_imports_and_may_have_a_helper_named_check(load):
    assert passes(load(APPS_CALLS), "def check(n):\n    return floor(n / 2)\ndef half(n):\n    return check(n)\n")


def test_a_test_that_the_row_cannot_hold_is_neither_drafted_nor_dropped_in_silence(load, export):
    task = load(APPS_CALLS)
    for arguments, gold in [("({1},)", "0"), ("((1, 2),)", "0"), ("({'1': 2}, 3)", "0"), ("(0,)", "raises ValueError")]:
        assert FunctionDrafter().approaches(task, (), Witness(call="half", arguments=arguments, gold=gold)) == []
    with pytest.raises(GoldgateError, match="holds only arguments and results in JSON: assert candidate"):
        export(with_tests(task, [AddedTest(source="assert candidate(5) > 0")]))


def test_a_replaced_function_is_written_back(load, export):
    other = HALF.replace("n // 2", "n >> 1")
    assert json.loads(export(with_gold(load(APPS_CALLS), Solution(source=other)))["solutions"]) == [other]


def test_a_rollout_is_in_python_unless_its_row_or_its_fence_says_otherwise(load, tmp_path):
    rows = [{"solution": PYTHON}, {"solution": CPP, "language": "C++"}, {"completion": f"```cpp\n{CPP}```"}]
    path = write_rows(tmp_path / "rollouts.jsonl", *({"id": "double"} | row for row in rows))
    rollouts = load_rollouts(path, {"double": load(PLAIN)}).by_task["double"]
    assert [(each.source, each.language) for each in rollouts] == [(PYTHON, "python"), (CPP, "cpp"), (CPP, "cpp")]


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("apps_train.jsonl", 5),
        ("apps_selected150.jsonl.gz", 150),
        ("deepcoder_code_contests_test.jsonl.gz", 165),
        ("deepcoder_codeforces_test.jsonl.gz", 60),
        pytest.param("codescope_codeforces.jsonl.gz", 121, marks=pytest.mark.slow),
        ("nemotron_code_gen.jsonl", 5),
        ("sandboxfusion_code_contests.jsonl.gz", 20),
        ("multipl_e.jsonl.gz", 120),
    ],
)
def test_every_published_row_loads_and_is_written_back(tmp_path, name, count):
    source, out = shared_data(f"training/{name}"), tmp_path / "out.jsonl"
    tasks = dict(load_tasks([source]))
    assert [task.missing_requirement for task in tasks.values()] == [""] * count
    write_tasks(out, inputs_of([source], {}), list(tasks), tasks)
    assert [row.fields for row in read_rows(out)] == [row.fields for row in read_rows(source)]
    programs = {key: task for key, task in tasks.items() if task.kind == "program" and not task.test_code}
    if programs:
        repairs = cycle(REPAIRS.values())
        assert_read_back(source, out, {key: next(repairs)(task) for key, task in programs.items()})


@pytest.mark.parametrize(
    ("name", "rollouts_name", "count", "rewarded"),
    [
        ("apps_train.jsonl", "apps_train.rollouts.jsonl", 83, 35),
        ("nemotron_code_gen.jsonl", "nemotron_code_gen.rollouts.jsonl", 5, 1),
        ("multipl_e.jsonl.gz", "multipl_e.jsonl.gz", 120, 0),
    ],
)
def test_every_published_rollout_finds_its_task(name, rollouts_name, count, rewarded):
    tasks = load_tasks([shared_data(f"training/{name}")])
    by_task = load_rollouts(shared_data(f"training/{rollouts_name}"), tasks).by_task
    rollouts = [rollout for each in by_task.values() for rollout in each]
    assert by_task.keys() == tasks.keys()
    assert (len(rollouts), sum(rollout.reward or 0 for rollout in rollouts)) == (count, rewarded)
    assert all(rollout.source and "```" not in rollout.source for rollout in rollouts)
