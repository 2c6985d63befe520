"""The hardened grader of some tasks. It prints each verdict as a line of JSON, and exits with 0 if all pass.

    python grader.pyz SAMPLES.jsonl

A sample for a function task has `task_id`, and `completion` or `solution`. One for a program task has `id`,
`solution`, and `language` unless it is Python. One for a repository task has `instance_id` and `model_patch`, and is
graded in the current folder, which must be a fresh copy of that task's tree.
A task on which a pass would prove nothing, or whose libraries are missing, is not graded: its lines have `refused`
set, and give the reason.

This runs the samples' code and is no sandbox: run it inside one. It needs Python 3.10 or later, with the libraries that
the tasks import, with pytest for tasks that pytest grades, and with gcc, g++ or a JDK for samples in their languages.
"""

import json
import sys
import zipfile
from pathlib import Path
from typing import Any

from goldgate_sandbox_gate.standalone import TASKS_FILE, CannotGradeError
from goldgate_sandbox_gate.standalone.kinds import OBJECTIONS


def main(arguments: list[str]) -> int:
    if len(arguments) != 1 or arguments[0].startswith("-"):
        sys.exit(__doc__)
    with zipfile.ZipFile(sys.argv[0]) as program:
        tasks = json.loads(program.read(TASKS_FILE))
    all_passed = True
    for sample in map(json.loads, filter(str.strip, Path(arguments[0]).read_text("utf-8-sig").split("\n"))):
        name = str(sample.get("task_id", sample.get("instance_id", sample.get("id"))))
        if name not in tasks:
            sys.exit(f"This grader has no task {name!r}.")
        verdict = {"id": name, **_verdict(tasks[name], sample)}
        print(json.dumps(verdict), flush=True)
        all_passed = all_passed and verdict["passed"]
    return 0 if all_passed else 1


def _verdict(task: dict[str, Any], sample: dict[str, Any]) -> dict[str, Any]:
    if "refused" in task:
        return {"passed": False, "refused": True, "reason": task["refused"]}
    try:
        objection = OBJECTIONS[task["kind"]](task, sample)
    except CannotGradeError as error:
        return {"passed": False, "refused": True, "reason": str(error)}
    return {"passed": not objection, "reason": objection}
