"""Seeded property tests of the readers of diffs, runners' logs and tasks."""

import gzip
import json
import subprocess

import pyarrow
import pyarrow.parquet
import pytest
from fuzz import SAMPLES
from hypothesis import given
from hypothesis import strategies as st

from goldgate.formats.loading import load_tasks
from goldgate_contracts.diffs import paths_of, sections
from goldgate_sandbox_gate.test_logs import results_in

JUNK = st.sampled_from(
    [*(bytes([each]) for each in b'\0\xff\r\n "\\[]{}(),:-+'), b"null", b"1e999", b"\\ud800", b"--- ", b"@@ -1 +1 @@\n"]
)


@pytest.mark.parametrize("target", SAMPLES, ids=lambda target: target.__name__)
@given(data=st.data())
def test_a_damaged_sample_gives_a_result_or_a_clear_error(target, data):
    sample = data.draw(st.sampled_from(SAMPLES[target]))
    places = st.integers(0, len(sample))
    for at, cut, junk in data.draw(st.lists(st.tuples(places, st.integers(0, 4), JUNK), max_size=3)):
        sample = sample[:at] + junk + sample[at + cut :]
    assert target(sample) is None


NAMES = st.lists(st.sampled_from(["a", "b/", " ", "é", '"', "\\", "\t", "-", " b/"]), min_size=1, max_size=4).map(
    lambda pieces: f"x{''.join(pieces)}.py"
)
LINES = st.lists(st.sampled_from(["a", "-- a/x", "++ b/y", "@@ -1 +1 @@", "diff --git a/z b/z", ""]), min_size=1)


@given(files=st.dictionaries(NAMES, LINES, min_size=1, max_size=3))
def test_a_diff_by_git_is_read_with_its_paths_and_its_added_lines(tmp_path_factory, files):
    tree = tmp_path_factory.mktemp("tree")
    for name, lines in files.items():
        (tree / name).parent.mkdir(parents=True, exist_ok=True)
        (tree / name).write_text("\n".join(lines) + "\n")
    diff = subprocess.check_output("git init -q --template= && git add . && git diff --cached", shell=True, cwd=tree)
    assert {section.paths: list(section.added) for section in sections(diff.decode())} == {
        (name,): lines for name, lines in files.items()
    }
    assert {*paths_of(diff.decode())} == files.keys()


PARAMETERS = st.lists(st.sampled_from(["a", " ", " - ", "é", "::", "PASSED", "[", "%"]), max_size=4).map("".join)
NOISE = st.sampled_from(["", "Traceback (most recent call last):", "=" * 20, "it was ok", "\x1b[0m"])
FORMS = {
    "pytest": (
        "t.py::test_{n}[{p}]",
        ("{status} {id}", "{status} {id} - why", "{id} {status}", "{id} {status}  [ 50%]"),
    ),
    "django": ("test_{n} (a.Tests)", ("{id} ... {word}", "{id} ... printed\n{word}")),
    "sympy": ("test_{n}", ("{id} {letter}", "{id} printed\n{letter}   [FAIL]")),
}
WORDS = {"PASSED": "ok", "FAILED": "FAIL", "ERROR": "ERROR"}


@pytest.mark.parametrize("log_format", FORMS)
@given(results=st.lists(st.tuples(PARAMETERS, st.sampled_from(list(WORDS)), NOISE, st.integers(0, 3), st.booleans())))
def test_every_result_in_a_log_is_read_and_nothing_else(log_format, results):
    (spelling, forms), log, expected = FORMS[log_format], "", []
    for number, (parameter, status, noise, form, coloured) in enumerate(results):
        test, word = spelling.format(n=number, p=parameter), WORDS[status]
        line = forms[form % len(forms)].format(id=test, status=status, word=word, letter=word[0].replace("o", "ok"))
        log += f"\x1b[32m{line}\x1b[0m\r\n{noise}\n" if coloured else f"{line}\n{noise}\n"
        expected.append((test, status))
    assert results_in(log, log_format) == expected


TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\r"), max_size=20)
ROWS = st.lists(st.fixed_dictionaries({"statement": TEXT, "solution": TEXT, "tests": st.lists(TEXT)}), min_size=1)
CONTAINERS = (
    lambda rows: "\n".join(json.dumps(row, ensure_ascii=False) for row in rows).encode(),
    lambda rows: "\r\n\r\n".join(map(json.dumps, rows)).encode("utf-8-sig"),
    lambda rows: json.dumps(rows, indent=2).encode(),
    lambda rows: gzip.compress(json.dumps([row | {"tests": json.dumps(row["tests"])} for row in rows]).encode()),
)


@given(rows=ROWS)
def test_tasks_are_the_same_in_every_container(tmp_path_factory, rows):
    path, rows = tmp_path_factory.getbasetemp() / "tasks", [row | {"id": n} for n, row in enumerate(rows)]
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    tasks = load_tasks([path])
    assert {name: (task.statement, task.gold.source) for name, task in tasks.items()} == {
        str(row["id"]): (row["statement"], row["solution"] if row["solution"].strip() else "") for row in rows
    }
    for container in CONTAINERS:
        path.write_bytes(container(rows))
        assert load_tasks([path]) == tasks
