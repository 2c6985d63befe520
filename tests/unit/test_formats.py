import gzip
import json

import pyarrow
import pyarrow.parquet
import pytest

from goldgate.formats.containers import json_text
from goldgate.formats.kinds.examples import examples_in
from goldgate.formats.loading import load_tasks
from goldgate_infra.errors import GoldgateError
from support import DOUBLE, LARGEST, shared_data, write_rows

MBPP = {"task_id": "7", "text": "Añade one.", "code": "def f(n):\n  return n + 1", "test_list": ["assert f(1) == 2"]}
ROWS = [MBPP, MBPP | {"task_id": "8"}]
CLEAN = "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in ROWS)


def load(tmp_path, content):
    path = tmp_path / "tasks.jsonl"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return load_tasks([path])


def changed(**fields):
    return "".join(json.dumps(row | fields) + "\n" for row in ROWS)


SAVED = {
    "byte-order mark": "\ufeff" + CLEAN,
    "two files joined": "".join(f"\ufeff{line}\n" for line in CLEAN.splitlines()),
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CRLF in the code": changed(code=MBPP["code"].replace("\n", "\r\n")),
    "blank lines": "\n \n" + CLEAN.replace("\n", "\n\n"),
    "no final newline": CLEAN.strip(),
    "numeric ids": CLEAN.replace('"7"', "7").replace('"8"', "8.0"),
    "a list as a JSON string": changed(test_list=json.dumps(MBPP["test_list"])),
    "extra fields": changed(id=1, notes={"a": [1]}, prompt="a chat template"),
    "null and NaN for absent": changed(test_setup_code=float("nan"), contract=None),
    "an array": "\ufeff" + json.dumps(ROWS),
    "an indented array": json.dumps(ROWS, indent=2).replace("\n", "\r\n"),
    "indented objects": "\n".join(json.dumps(row, indent=2) for row in ROWS),
    "gzip": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("how", SAVED)
def test_a_file_as_people_save_it_equals_the_clean_one(tmp_path, how):
    assert load(tmp_path, SAVED[how]) == load(tmp_path, CLEAN)


def test_a_downloaded_folder_of_parquet_equals_the_clean_file(tmp_path):
    (tmp_path / "download/data").mkdir(parents=True)
    (tmp_path / "download/README.md").write_text("about")
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(ROWS), tmp_path / "download/data/test-00000.parquet")
    assert load_tasks([tmp_path / "download"]) == load(tmp_path, CLEAN)


BAD = {
    "line 3: not valid JSON": CLEAN + '{"task_id": 9,\n',
    'line 1: field "code" is missing \\(read as MBPP': changed(code=None, answer="x = 1"),
    'line 2: field "test_list", item 2 should be a valid string': changed(test_list=["a", 5]),
    'field "test_list" should be a list, or a list written as JSON': changed(test_list="['a'"),
    "line 2: field \"task_id\": '1' is also at .*line 1": changed(task_id=1),
    'field "task_id" should have at most 500': changed(task_id="x" * 501),
    'field "code" holds half a character': changed(code="\ud800"),
    'field "task_id" should be a valid string': changed(task_id="\ud800"),
    "line 1: no format has the fields question": '{"question": 1}',
    "line 3: a row must be an object": CLEAN + "5",
    "line 1: this is not UTF-8": CLEAN.encode("utf-16"),
    'line 10: field "code" should be a valid string': json.dumps([MBPP, MBPP | {"code": 1}], indent=1),
    "the closing ']' is missing": json.dumps(ROWS)[:-1],
    "holds no tasks": "\n",
    "cannot be read": gzip.compress(CLEAN.encode())[:-9],
    "not a whole Parquet file": b"PAR1 and no more",
    "line 1: the row is nested deeper than the limit of 64": '{"a":' * 65 + "1" + "}" * 65,
    "line 3: the row is nested deeper": CLEAN + "[" * 100_000,
}


@pytest.mark.parametrize("message", BAD)
def test_bad_input_is_named_by_file_line_and_field(tmp_path, message):
    with pytest.raises(GoldgateError, match=message) as raised:
        load(tmp_path, BAD[message])
    assert "tasks.jsonl" in str(raised.value)


def test_a_row_past_the_size_limit_is_refused_without_reading_the_rest(tmp_path, monkeypatch):
    monkeypatch.setattr(json_text, "MAX_ROW_BYTES", 2**20)
    endless = gzip.compress(b'{"code": "' + b"x" * (3 << 20))[:-8] + b"a damaged end"
    with pytest.raises(GoldgateError, match="line 1: the row is larger than the limit of 256 MB"):
        load(tmp_path, endless)


def test_ids_may_hold_any_characters_and_can_still_be_selected(tmp_path):
    names = ["a,b", "a", "b", " *.>\n\x00\x1b[2J\u2028漢"]
    paths = [write_rows(tmp_path / "ids.jsonl", *(LARGEST | {"id": name} for name in names))]
    assert list(load_tasks(paths)) == names
    selected = [list(load_tasks(paths, only=[wanted])) for wanted in ("a,b", "b, a", names[3])]
    assert selected == [["a,b"], ["a", "b"], names[3:]]
    with pytest.raises(GoldgateError, match="no task has the id 'c'"):
        load_tasks(paths, only=["a,c"])


def test_formats_are_recognised_row_by_row(tmp_path):
    plus = DOUBLE | {
        "task_id": "plus",
        "base_input": "[[1]]",
        "plus_input": [[2]],
        "contract": "assert n",
        "atol": "0.5",
    }
    sanitized = {"task_id": 2, "prompt": "p", "code": "def a(): 0\ndef b(x): 0", "test_list": ["assert b(a())"]}
    tasks = load_tasks([write_rows(tmp_path / "mixed.jsonl", DOUBLE, plus, sanitized, LARGEST)])
    assert [(task.problem.grader, task.problem.entry_point) for task in tasks.values()] == [
        ("human-eval", "double"),
        ("evalplus", "double"),
        ("script", "b"),
        ("script", "largest"),
    ]
    assert tasks["plus"].tests == "[[1], [2]]"
    assert tasks["plus"].contract == "assert n"
    assert tasks["plus"].tolerance == 0.5


@pytest.mark.parametrize(
    ("name", "count"),
    [("HumanEval.jsonl", 164), ("HumanEvalPlus.jsonl", 164), ("mbpp.jsonl", 974), ("sanitized-mbpp.json", 427)],
)
def test_the_public_files_load_whole(name, count):
    tasks = load_tasks([shared_data(f"functions/{name}")])
    assert len(tasks) == count
    assert all(task.problem.entry_point for task in tasks.values())


@pytest.mark.parametrize(
    ("statement", "examples"),
    [
        (">>> f(1, 'a)')\n    [2]\n", {"(1, 'a)')": "[2]"}),
        (
            "f(1, 2) == 3  # why\nf(3, 4) ➞ true\nf(5, 6) returns 'x'.",
            {"(1, 2)": "3", "(3, 4)": "True", "(5, 6)": "'x'"},
        ),
        ("Input: b = 2, a = [1]\nOutput: 4", {"([1], 2)": "4"}),
        ("For a = 1, b = 2 the output should be (3, 4)", {"(1, 2)": "(3, 4)"}),
        ("f(1, 2) -> 9 - 5 = 4", {"(1, 2)": None}),
        ("def f(a, b): round(f(1, 2), 1) == 3, f(x, y) == 1, f(1) == 2", {}),
    ],
)
def test_examples_are_read_from_a_statement(statement, examples):
    assert {each.arguments: each.result for each in examples_in(statement, "def f(a, b): 0", "f")} == examples
