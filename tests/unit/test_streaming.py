"""Loading and exporting hold a few rows at a time, and a task gets the owner's grader and is held to a size."""

import json
import tracemalloc

import pytest

from goldgate.formats import spool
from goldgate.formats.containers import tables
from goldgate.formats.context import LoadContext
from goldgate.formats.kinds import admission
from goldgate.formats.loading import inputs_of, load_tasks
from goldgate.formats.rows import read_rows
from goldgate.formats.task_writing import write_tasks
from goldgate_contracts.added_tests import AddedTest
from goldgate_contracts.kinds import with_tests
from goldgate_infra.errors import GoldgateError
from support import LARGEST, write_rows

NEW_TEST = AddedTest(source='{"input": "new\\n", "output": "new\\n"}')


def echo(name, size=1):
    tests = [{"input": "x" * size, "output": "x"}]
    solutions = [{"language": "python", "source": "print(input())"}]
    return {"id": name, "statement": "Print the line.", "solutions": solutions, "tests": tests}


@pytest.mark.parametrize("name", ["out.jsonl", "out.json.gz", "out.parquet"])
def test_loading_and_exporting_hold_a_small_part_of_a_file(tmp_path, monkeypatch, name):
    monkeypatch.setattr(spool, "_BYTES_IN_MEMORY", 1)
    monkeypatch.setattr(tables, "_GROUP_BYTES", 2**18)

    def load_and_export():
        tasks = load_tasks([source])
        repaired = {"1": with_tests(tasks["1"], [NEW_TEST])}
        write_tasks(tmp_path / name, inputs_of([source], {}), tasks.keys(), repaired)

    source = write_rows(tmp_path / "tasks.jsonl", echo("1"))
    load_and_export()  # What is imported and built only once is not measured.
    source = write_rows(tmp_path / "tasks.jsonl", *(echo(str(number), 10**5) for number in range(100)))
    tracemalloc.start()
    try:
        load_and_export()
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < source.stat().st_size / 3
    assert [len(task.tests) for task in load_tasks([tmp_path / name]).values()] == [1, 2, *[1] * 98]


def test_a_table_takes_a_columns_type_from_a_later_group(tmp_path, monkeypatch):
    monkeypatch.setattr(tables, "_GROUP_BYTES", 1)
    source = write_rows(tmp_path / "tasks.jsonl", echo("a") | {"rating": 1}, echo("b") | {"rating": 1.5, "tag": "x"})
    write_tasks(tmp_path / "out.parquet", inputs_of([source], {}), ["a", "b"], {})
    written = [(row.fields["rating"], row.fields["tag"]) for row in read_rows(tmp_path / "out.parquet")]
    assert written == [(1, None), (1.5, "x")]


def test_a_huge_program_task_is_unverifiable_and_is_exported_as_it_came(tmp_path, monkeypatch):
    monkeypatch.setattr(admission, "MAX_TASK_MB", 1)
    source = write_rows(tmp_path / "tasks.jsonl", echo("huge", 2**20), echo("small"))
    tasks = load_tasks([source])
    assert "limit of 1 MB" in tasks["huge"].missing_requirement
    assert not tasks["small"].missing_requirement
    write_tasks(tmp_path / "out.jsonl", inputs_of([source], {}), tasks, {"small": tasks["small"]})
    assert json.loads((tmp_path / "out.jsonl").read_text().splitlines()[0]) == echo("huge", 2**20)
    with pytest.raises(GoldgateError, match="line 1: the task is larger than the limit of 1 MB"):
        load_tasks([write_rows(source, LARGEST | {"statement": "x" * 2**20})])


def test_the_owners_grader_is_given_to_the_tasks_that_it_fits(tmp_path):
    source = write_rows(tmp_path / "tasks.jsonl", echo("echo"), LARGEST)
    context = LoadContext(grader="verl")
    tasks = load_tasks([source], context)
    assert tasks["echo"].grader == "verl"
    assert tasks["largest"] == load_tasks([source])["largest"]
    assert "'largest' is a function task" in context.remarks[0]
    repaired = with_tests(tasks["echo"], [NEW_TEST])
    write_tasks(tmp_path / "out.jsonl", inputs_of([source], {}), tasks, {"echo": repaired})
    assert load_tasks([tmp_path / "out.jsonl"], LoadContext(grader="verl"))["echo"] == repaired


@pytest.mark.parametrize(
    ("grader", "row", "message"),
    [
        ("verll", echo("a"), "there is no 'verll'. Choose from tokens, verl"),
        ("verl", LARGEST, "verl can grade none of these tasks. 'largest' is a function task"),
        ("multipl-e", echo("a"), "'a' is a program that reads standard input"),
    ],
)
def test_a_grader_that_fits_no_task_is_refused(tmp_path, grader, row, message):
    with pytest.raises(GoldgateError, match=message):
        load_tasks([write_rows(tmp_path / "tasks.jsonl", row)], LoadContext(grader=grader))
