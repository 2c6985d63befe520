"""Every kind of file and folder gives the same tasks, and an export writes it back in the same way."""

import csv
import gzip
import io
import json

import pyarrow
import pyarrow.parquet
import pytest

from goldgate.formats.containers import json_text, tables
from goldgate.formats.containers import row as limits
from goldgate.formats.context import LoadContext
from goldgate.formats.loading import inputs_of, load_tasks
from goldgate.formats.rollouts import load_rollouts
from goldgate.formats.rows import read_rows
from goldgate.formats.task_writing import write_tasks
from goldgate_infra.errors import GoldgateError
from support import LARGEST, write_rows

TESTS = ["assert largest([1, 2]) == 2", "assert largest(['a', \"b\"]) == 'b'"]
ROWS = [LARGEST | {"id": name, "tests": TESTS, "note": 'año,\t"x"\r;'} for name in ("007", "b")]
ADDED = "assert largest([3, 1]) == 3"
JSONL = "".join(f"{json.dumps(row)}\n" for row in ROWS).encode()


def as_csv(rows=ROWS, spell=json.dumps, **dialect):
    text = io.StringIO()
    writer = csv.DictWriter(text, [*rows[0], "tolerance"], **dialect)
    writer.writeheader()
    writer.writerows(row | {"tests": spell(row["tests"])} for row in rows)
    return text.getvalue().encode()


def as_table(new_writer, table=None):
    table = table or pyarrow.Table.from_pylist(ROWS).replace_schema_metadata({"origin": "a test"})
    file = io.BytesIO()
    with new_writer(file, table.schema) as writer:
        writer.write_table(table)
    return file.getvalue()


def zstd(content):
    return pyarrow.compress(content, "zstd", asbytes=True)


FILES = {
    "tasks.jsonl": JSONL,
    "tasks.json": json.dumps(ROWS, indent=1).encode(),
    "tasks.jsonl.gz": gzip.compress(JSONL),
    "tasks.jsonl.zst": zstd(JSONL),
    "frames.jsonl.zst": zstd(JSONL[:50]) + zstd(JSONL[50:]),
    "tasks.csv": as_csv(),
    "tasks.tsv": as_csv(delimiter="\t"),
    "mac.csv": as_csv(lineterminator="\r", quoting=csv.QUOTE_ALL).replace(b'"id"', b"id"),
    "EXCEL.CSV": b"\xef\xbb\xbf" + as_csv(delimiter=";"),
    "pandas.csv.gz": gzip.compress(as_csv(spell=repr)),
    "numpy.csv": as_csv(spell=lambda tests: "[" + "\n ".join(map(repr, tests)) + "]"),
    "tasks.parquet": as_table(pyarrow.parquet.ParquetWriter),
    "stream.arrow": as_table(pyarrow.ipc.new_stream),
    "file.arrow": as_table(pyarrow.ipc.new_file),
}


def saved(folder, name, content):
    (folder / name).parent.mkdir(parents=True, exist_ok=True)
    (folder / name).write_bytes(content)
    return folder / name


def export(source, destination, repair=(), keep=None):
    """Export the tasks, with one more test in those to repair. Return the tasks that the export should hold."""
    tasks = {name: task for name, task in load_tasks([source]).items() if keep is None or name in keep}
    repaired = {name: tasks[name].model_copy(update={"tests": f"{tasks[name].tests}\n{ADDED}"}) for name in repair}
    write_tasks(destination, inputs_of([source], {}), tasks, repaired)
    return tasks | repaired


@pytest.mark.parametrize("name", FILES)
def test_each_container_gives_the_same_tasks_and_is_written_back_in_the_same_way(tmp_path, name):
    source = saved(tmp_path, name, FILES[name])
    assert load_tasks([source]) == load_tasks([saved(tmp_path, "clean.jsonl", JSONL)])
    export(source, tmp_path / f"same-{name}")
    assert (tmp_path / f"same-{name}").read_bytes() == FILES[name]
    repaired = tmp_path / f"repaired-{name}"
    assert export(source, repaired, repair=["b"]) == load_tasks([repaired])
    assert repaired.read_bytes()[:2] == FILES[name][:2]
    before, after = ([row.fields for row in read_rows(path)] for path in (source, repaired))
    assert after == [before[0], before[1] | {"tests": after[1]["tests"]}]


STARTS = {".jsonl.zst": b"\x28\xb5", ".tsv": b"id\t", ".parquet": b"PAR1", ".arrow": b"\xff\xff", ".feather": b"ARROW1"}


@pytest.mark.parametrize("source", ["tasks.jsonl", "numpy.csv", "stream.arrow"])
@pytest.mark.parametrize("suffix", STARTS)
def test_the_exports_name_chooses_another_container(tmp_path, source, suffix):
    destination = tmp_path / f"out{suffix}"
    assert export(saved(tmp_path, source, FILES[source]), destination, repair=["b"]) == load_tasks([destination])
    assert destination.read_bytes().startswith(STARTS[suffix])


def test_a_table_keeps_a_field_that_only_a_later_row_has(tmp_path):
    export(write_rows(tmp_path / "tasks.jsonl", ROWS[0], ROWS[1] | {"extra": 5}), tmp_path / "out.parquet")
    assert pyarrow.parquet.read_table(tmp_path / "out.parquet")["extra"].to_pylist() == [None, 5]


@pytest.fixture
def folder(tmp_path):
    saved(tmp_path, "tasks/one.jsonl", JSONL)
    saved(tmp_path, "tasks/more/two.json", json.dumps([LARGEST | {"id": "c"}]).encode())
    saved(tmp_path, "tasks/more/three.csv", as_csv([ROWS[0] | {"id": "d"}]))
    saved(tmp_path, "tasks/report.json", b'{"summary": {}}')
    saved(tmp_path, "tasks/more.xlsx", b"PK")
    return tmp_path / "tasks"


def test_a_folder_is_read_whole_and_exported_as_a_folder(folder, tmp_path):
    context = LoadContext()
    assert list(load_tasks([folder], context)) == ["d", "c", "007", "b"]
    assert [file.name for file in context.left_out] == ["more.xlsx", "report.json"]
    out = tmp_path / "out"
    assert export(folder, out, repair=["c"]) == load_tasks([out])
    assert {str(file.relative_to(out)) for file in out.rglob("*.*")} == {"one.jsonl", "more/two.json", "more/three.csv"}
    with pytest.raises(GoldgateError, match="exists already"):
        export(folder, out)
    assert export(folder, tmp_path / "all.jsonl", repair=["c"]) == load_tasks([tmp_path / "all.jsonl"])


def test_a_folder_with_no_known_rows_names_their_fields(tmp_path):
    saved(tmp_path, "tasks/mine.json", b'[{"ask": "a", "reply": "b"}]')
    with pytest.raises(GoldgateError, match=r"mine\.json, line 1: no format has the fields ask, reply"):
        load_tasks([tmp_path / "tasks"])


def test_export_notices_an_edit_that_keeps_a_files_size(folder, tmp_path):
    inputs = inputs_of([folder], {})
    saved(folder, "report.json", b"{}")
    write_tasks(tmp_path / "before", inputs, ["b"], {})
    saved(folder, "one.jsonl", JSONL.replace(b"== 2", b"== 3"))
    with pytest.raises(GoldgateError, match="has moved or changed since the audit"):
        write_tasks(tmp_path / "after", inputs, ["b"], {})


def test_a_folder_that_a_release_audited_is_still_exported(tmp_path):
    row = b'{"id": "a", "statement": "One.", "solution": "def f(): return 1", "tests": "assert f() == 1"}\n'
    saved(tmp_path, "in/sub/a.jsonl", row)
    saved(tmp_path, "in/.git/x", b"x")
    by_cd5c409 = {"sha256": "d6eecabd9a47201fdbb2277e567fdab905a54cd2d0812f1801c98006191b9909"}
    inputs = [recorded.model_copy(update=by_cd5c409) for recorded in inputs_of([tmp_path / "in"], {})]
    write_tasks(tmp_path / "out.jsonl", inputs, ["a"], {})
    assert (tmp_path / "out.jsonl").read_bytes() == row
    saved(tmp_path, "in/sub/a.jsonl", row * 2)
    with pytest.raises(GoldgateError, match="has moved or changed since the audit"):
        write_tasks(tmp_path / "after.jsonl", inputs, ["a"], {})


def test_a_task_folders_hidden_files_count_as_its_content(tmp_path):
    saved(tmp_path, "task/task.toml", b"")
    saved(tmp_path, "task/tests/.settings", b"a")
    before = inputs_of([tmp_path / "task"], {})
    saved(tmp_path, "task/tests/.settings", b"b")
    assert inputs_of([tmp_path / "task"], {}) != before


def test_a_saved_data_set_is_read_from_its_listed_shards_and_saved_again(tmp_path):
    source = tmp_path / "saved"
    saved(source, "dataset_dict.json", b'{"splits": ["train", "test"]}')
    for split, row in zip(("train", "test"), ROWS, strict=True):
        shard = as_table(pyarrow.ipc.new_stream, pyarrow.Table.from_pylist([row], metadata={"huggingface": "{}"}))
        saved(source, f"{split}/data-0.arrow", shard)
        saved(source, f"{split}/cache-1.arrow", shard)
        saved(source, f"{split}/dataset_info.json", b"{}")
        saved(source, f"{split}/state.json", b'{"_data_files": [{"filename": "data-0.arrow"}], "_fingerprint": "old"}')
    out = tmp_path / "out"
    assert export(source, out, repair=["b"]) == load_tasks([out])
    assert (out / "dataset_dict.json").exists()
    assert pyarrow.ipc.open_stream(out / "test/data-0.arrow").schema.metadata == {b"huggingface": b"{}"}
    assert json.loads((out / "train/state.json").read_text())["_fingerprint"] == "old"
    assert json.loads((out / "test/state.json").read_text())["_fingerprint"] != "old"
    assert export(source, tmp_path / "part", keep=["b"]) == load_tasks([tmp_path / "part"])


def test_rollouts_may_be_csv_with_empty_cells(tmp_path):
    tasks = load_tasks([saved(tmp_path, "tasks.jsonl", JSONL)])
    (rollout,) = load_rollouts(saved(tmp_path, "mine.csv", b"id,model,solution\nb,,x = 1\n"), tasks).by_task["b"]
    assert (rollout.model, rollout.source) == ("mine", "x = 1")


@pytest.mark.parametrize("text", ['{"a": {"b": 1,\n "c": 2}}', '{"a":\n\n{"b": 1, "c": 2}\n}'])
def test_an_object_may_go_on_past_its_first_line(tmp_path, text):
    (row,) = read_rows(saved(tmp_path, "one.json", text.encode()))
    assert row.fields == {"a": {"b": 1, "c": 2}}


def test_a_first_line_that_was_cut_short_is_still_one_bad_line(tmp_path):
    errors = []
    assert [row.fields for row in read_rows(saved(tmp_path, "a.jsonl", b'{"id": 1,\n' + JSONL), errors.append)] == ROWS
    assert "line 1: not valid JSON" in str(errors[0])


DAMAGED = {
    "line 2: the row has 1 cells, and the header has 2": ("a.csv", b"id,tests\nb\n"),
    "line 2: not valid CSV: unexpected end of data": ("a.csv", b'id,tests\nb,"assert\n1'),
    "line 1: two columns have the name 'id'": ("a.csv", b"id,id\n1,2\n"),
    "line 2: this is not UTF-8": ("a.csv", b"id,tests\n\xf1,2\n"),
    "If this is CSV, give it a name that ends in .csv": ("a.txt", as_csv()),
    "cannot be read": ("a.jsonl.zst", zstd(JSONL)[:-9]),
    "not a whole Arrow file": ("a.arrow", FILES["file.arrow"][:-9]),
    "not a whole Arrow stream file": ("a.arrow", FILES["stream.arrow"][:-40]),
}


@pytest.mark.parametrize("message", DAMAGED)
def test_a_damaged_file_is_named_with_its_fault(tmp_path, message):
    with pytest.raises(GoldgateError, match=message):
        load_tasks([saved(tmp_path, *DAMAGED[message])])


def parquet_of(column):
    return as_table(pyarrow.parquet.ParquetWriter, pyarrow.table({"id": column}))


OVERSIZED = {
    "many blank lines": ("a.jsonl.gz", lambda: gzip.compress(b"\n" * 2000), "limit of 1,000 rows or lines"),
    "many blank records": ("a.csv", lambda: b"id\n" + b"\n" * 2000, "limit of 1,000 rows or lines"),
    "many items": ("a.json", lambda: b"[" + b"{}," * 2000 + b"{}]", "limit of 1,000 rows or lines"),
    "many rows": ("a.parquet", lambda: parquet_of(pyarrow.nulls(2000)), "limit of 1,000 rows or lines"),
    "a long stream": ("a.jsonl.zst", lambda: zstd((b" " * 2**16 + b"{}\n") * 40), "expands past the limit"),
    "one repeated value": ("a.parquet", lambda: parquet_of(["x" * 2**16] * 900), "expands past the limit"),
    "one huge value": ("a.parquet", lambda: parquet_of(["x" * (2 << 20)]), "row 1: the row is larger than the limit"),
    # The fault at the end shows whether the whole document was decoded.
    "one huge item": ("a.json", lambda: b'[["' + b"x" * (2 << 20) + b'", oops]]', "Save it as JSONL"),
}


@pytest.mark.parametrize("what", OVERSIZED)
def test_a_small_file_that_holds_too_much_is_refused(tmp_path, monkeypatch, what):
    monkeypatch.setattr(limits, "MAX_ROWS", 1000)
    monkeypatch.setattr(limits, "FREE_EXPANSION_MB", 1)
    for container in json_text, tables:
        monkeypatch.setattr(container, "MAX_ROW_BYTES", 2**20)
    name, content, message = OVERSIZED[what]
    with pytest.raises(GoldgateError, match=message):
        list(read_rows(saved(tmp_path, name, content())))
