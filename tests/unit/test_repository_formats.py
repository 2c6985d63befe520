import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

import shop
from goldgate.formats.context import LoadContext
from goldgate.formats.loading import load_tasks
from goldgate.formats.rollouts import load_pass_rates, load_rollouts
from goldgate_contracts.diffs import changed_lines, paths_of, sections, unified
from goldgate_infra.errors import GoldgateError
from support import DOUBLE, shared_data, write_rows

texts = st.lists(st.sampled_from(["a\n", "b\n", "a\r\n", "\n", "-- a/x\n", "@@ -1 +1 @@\n", "é"]), max_size=20).map(
    "".join
)


@given(before=texts, after=texts)
def test_git_applies_every_diff_byte_for_byte(tmp_path_factory, before, after):
    tree, diff = tmp_path_factory.getbasetemp(), unified("file", before, after)
    (tree / "file").write_bytes(before.encode())
    subprocess.run(["git", "apply", "--allow-empty", "--whitespace=nowarn"], input=diff.encode(), cwd=tree, check=True)
    assert (tree / "file").read_bytes() == after.encode()
    assert [section.text for section in sections(diff + diff)] == ([diff, diff] if diff else [])
    assert bool(changed_lines(before, after)) == bool(diff)


def test_paths_are_read_from_every_kind_of_header():
    diff = 'diff --git "a/caf\\303\\251" "b/caf\\303\\251"\ndiff --git a/a b b/c\nrename from a b\nrename to c\n'
    assert paths_of(diff + "--- a/old\t2020\n+++ /dev/null\n") == ["café", "a b", "c", "old"]


@pytest.mark.parametrize(
    ("name", "grader", "image"),
    [
        ("swebench_verified_13_fields", "swe-bench", "swebench/"),
        ("swe_gym_rows", "swe-bench", "xingyaoww/"),
        ("swe_smith_rows", "swe-smith", "swesmith"),
        ("r2e_gym_rows", "r2e-gym", "_final:"),
    ],
)
def test_native_rows_are_recognised_and_whole(name, grader, image):
    path = shared_data(f"formats/{name}.jsonl")
    tasks = load_tasks([path]).values()
    assert len(tasks) == len(path.read_text().splitlines())
    assert {(task.grader, image in task.environment.image, task.missing_requirement) for task in tasks} == {
        (grader, True, "")
    }
    assert not any("\x1b" in test or "[ISSUE]" in task.statement for task in tasks for test in task.statuses)


def test_a_row_whose_patch_leaves_its_tree_is_named(tmp_path):
    path = write_rows(tmp_path / "tasks.jsonl", shop.SWE_BENCH | {"test_patch": unified("../x", None, "x\n")})
    with pytest.raises(GoldgateError, match=r'line 1: field "test_patch" names .\.\./x., which lies outside'):
        load_tasks([path])


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ({"image": "a", "folder": "b"}, "may name only one of"),
        ({"sdist": "a==1"}, "sdist and sha256 together"),
        ({"pyhton": "3.9"}, 'field "pyhton" is not known'),
        ({"git": "x", "commit": "--upload-pack=x"}, 'field "commit"'),
    ],
)
def test_a_bad_environment_is_named(tmp_path, entry, message):
    with pytest.raises(GoldgateError, match=f"entry 'task'.*{message}"):
        LoadContext.from_file(write_rows(tmp_path / "environments.json", {"task": entry}), network=False)


def test_a_folders_hash_is_its_contents_and_a_link_is_not_followed(tmp_path):
    (tmp_path / "secret").write_text("swordfish")
    context, folders = LoadContext(), [shop.write_files(tmp_path / name, shop.FILES) for name in "abc"]
    (folders[2] / "link").symlink_to(tmp_path / "secret")
    first, same, linked = map(context.pack, folders)
    assert first == same != linked
    assert b"swordfish" not in context.archives[linked]


def test_rollouts_come_as_rows_or_as_one_object_and_other_labels_are_ignored(tmp_path):
    tasks = load_tasks([write_rows(tmp_path / "tasks.jsonl", shop.SWE_BENCH, DOUBLE)])
    name, fields = shop.SWE_BENCH["instance_id"], {"model_name_or_path": "m", "model_patch": shop.GOLD, "label": "odd"}
    rows = write_rows(tmp_path / "a.jsonl", {"instance_id": name} | fields, {"instance_id": "other"} | fields)
    (tmp_path / "b.json").write_text(json.dumps({name: fields, "other": fields}, indent=1))
    rollouts, remarks = load_rollouts(rows, tasks)
    assert rollouts == load_rollouts(tmp_path / "b.json", tasks).by_task
    assert rollouts[name][0].label is None
    assert remarks.sentences() == ["Left out: 1 rollout for tasks that are not in this audit."]
    samples, _ = load_rollouts(write_rows(rows, {"task_id": "double", "completion": "    return 4"}), tasks)
    assert samples["double"][0].source == DOUBLE["prompt"] + "    return 4"
    with pytest.raises(GoldgateError, match="line 1: a rollout for this task needs the field files or model_patch"):
        load_rollouts(write_rows(rows, {"instance_id": name, "patch": ""}), tasks)


def test_pass_rates_come_in_three_forms(tmp_path):
    tasks, path = dict.fromkeys("ab"), tmp_path / "rates.json"
    forms = (
        [{"a": 0.5, "b": 0}],
        [{"one": ["a"], "two": []}],
        [{"id": "a", "pass_rate": 0.5}, {"id": "b", "pass_rate": 0}],
    )
    assert [load_pass_rates(write_rows(path, *rows), tasks) for rows in forms] == [{"a": 0.5, "b": 0}] * 3
    with pytest.raises(GoldgateError, match='field "a" should be less than or equal to 1'):
        load_pass_rates(write_rows(path, {"a": 50}), tasks)
