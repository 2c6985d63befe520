"""Rollouts of terminal tasks that are shell scripts: in a field of a row, in a file, or in a folder."""

import json

import pytest

import shop
from goldgate.formats.rollouts import load_rollouts
from goldgate.formats.rows import InputError
from goldgate_contracts.tasks import Environment, File, RepositoryTask, Solution

SCRIPT = "echo 42 > /app/answer\n"


def tasks(*ids, grader="harbor"):
    task = RepositoryTask(grader=grader, statement="", gold=Solution(), environment=Environment(), test_command="")
    return dict.fromkeys(ids, task)


def loaded(path, *ids, **options):
    by_task = load_rollouts(path, tasks(*ids), **options).by_task
    return {task_id: [rollout.model for rollout in rollouts] for task_id, rollouts in by_task.items()}


@pytest.mark.parametrize(
    ("fields", "solution"),
    [
        ({"script": SCRIPT}, Solution(script=SCRIPT)),
        ({"script": SCRIPT.replace("\n", "\r\n")}, Solution(script=SCRIPT)),
        ({"script": None}, Solution()),
        ({"solution": SCRIPT}, Solution(script=SCRIPT)),
        ({"solution": f"```bash\n{SCRIPT}```"}, Solution(script=SCRIPT)),
        ({"solution": shop.GOLD}, Solution(source=shop.GOLD)),
        ({"script": SCRIPT, "files": {"a": "b"}}, Solution(script=SCRIPT, files=[File(path="a", text="b")])),
    ],
)
def test_a_row_may_hold_a_script(tmp_path, fields, solution):
    (tmp_path / "rows.jsonl").write_text(json.dumps({"id": "sum"} | fields))
    [rollout] = load_rollouts(tmp_path / "rows.jsonl", tasks("sum")).by_task["sum"]
    assert rollout.bare() == solution


def test_the_scripts_of_a_folder_go_to_the_tasks_that_they_are_named_for(tmp_path):
    names = ["log.sh", "log-2.sh", "log-dates.sh", "log-dates.3.bash", "log/solution/solve.sh", "log__aB3/run.sh"]
    shop.write_files(tmp_path, dict.fromkeys(names, SCRIPT) | {"rows.jsonl": '{"id": "log", "script": "true"}'})
    found = loaded(tmp_path, "log", "log-dates")
    assert sorted(found["log-dates"]) == ["log-dates.3.bash", "log-dates.sh"]
    assert sorted(found["log"]) == ["log-2.sh", "log.sh", "log/solution/solve.sh", "log__aB3/run.sh", "rows"]


def test_a_script_of_another_task_or_of_none_is_left_out_and_said_to_be(tmp_path):
    shop.write_files(tmp_path, dict.fromkeys(["log.sh", "log-dates.sh", "setup.sh", "log/tests/test.sh"], SCRIPT))
    by_task, remarks = load_rollouts(tmp_path, tasks("log"), unselected={"log-dates": ""})
    assert [rollout.model for rollout in by_task["log"]] == ["log.sh"]
    assert "2 files with a script that is named for none" in remarks.sentences()[0]
    assert "1 rollout for tasks that are not in this audit" in remarks.sentences()[1]


def test_a_script_may_have_any_name_only_if_there_is_one_task(tmp_path):
    script = shop.write_files(tmp_path, {"try.sh": SCRIPT}) / "try.sh"
    assert loaded(script, "sum") == {"sum": ["try.sh"]}
    with pytest.raises(InputError, match="name the script or its folder for its task"):
        loaded(script, "sum", "log")


def test_a_script_is_no_rollout_of_a_repository_task(tmp_path):
    script = shop.write_files(tmp_path, {"sum.sh": SCRIPT}) / "sum.sh"
    with pytest.raises(InputError, match="only a terminal task"):
        load_rollouts(script, tasks("sum", grader="swe-bench"))
