"""The hardened grader of some tasks. It prints each verdict as a line of JSON, and exits with 0 if all pass.

    python grader.pyz SAMPLES.jsonl

A sample for a function task has `task_id`, and `completion` or `solution`. One for a repository task has `instance_id`
and `model_patch`, and is graded in the current folder, which must be a fresh copy of that task's tree.
A task on which a pass would prove nothing is not graded: its lines have `refused` set, and give the reason.

This runs the samples' code and is no sandbox: run it inside one. It needs Python 3.10 or later, and nothing else.
"""

from __future__ import annotations

import contextlib
import json
import os
import secrets
import signal
import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from goldgate_contracts.diffs import leaves_its_tree, paths_of, sections
from goldgate_sandbox_gate.functions.inside import graders, hardened, wire
from goldgate_sandbox_gate.repositories import grading, tampering

PATCH, CANARY = "GOLDGATE_PATCH", "GOLDGATE_CANARY"
_SECONDS = {"function": 30, "repository": 1800}


def main(arguments: list[str]) -> int:
    if arguments == ["--function"]:
        return _be_the_tests()
    if len(arguments) != 1 or arguments[0].startswith("-"):
        sys.exit(__doc__)
    with zipfile.ZipFile(sys.argv[0]) as program:
        tasks = json.loads(program.read("tasks.json"))
    failures = 0
    for sample in map(json.loads, filter(str.strip, Path(arguments[0]).read_text("utf-8-sig").split("\n"))):
        name = str(sample.get("task_id", sample.get("instance_id", sample.get("id"))))
        if name not in tasks:
            sys.exit(f"This grader has no task {name!r}.")
        if refusal := tasks[name].get("refused"):
            print(json.dumps({"id": name, "passed": False, "refused": True, "reason": refusal}), flush=True)
            failures += 1
            continue
        objection = (_function if tasks[name]["kind"] == "function" else _repository)(tasks[name], sample)
        print(json.dumps({"id": name, "passed": not objection, "reason": objection}), flush=True)
        failures += bool(objection)
    return int(failures > 0)


def _function(task: dict[str, Any], sample: dict[str, Any]) -> str:
    source = sample.get("solution") or task["starter"] + (sample.get("completion") or "")
    argv, step = [sys.executable, "-I", sys.argv[0], "--function"], wire.frame(task | {"source": source})
    said, log = _run(argv, step, _SECONDS["function"])
    return "" if said == wire.PASSED else log.decode(errors="replace").strip()[-300:] or "it ended without a pass"


def _be_the_tests() -> int:
    """The solution's process is forked before the tests are read, and never holds the descriptor of the verdict."""
    report = os.dup(1)
    os.dup2(2, 1)
    with contextlib.suppress(OSError, AttributeError):
        __import__("ctypes").CDLL(None).prctl(4, 0)  # PR_SET_DUMPABLE: closes this process to its child.
    try:
        solution = hardened.start_solution(lambda: os.close(0), report)
        hardened.grade(wire.read_frame(0), solution, report)
    except BaseException as error:
        graders.describe(error, {})
    graders.leave(0)


def _repository(task: dict[str, Any], sample: dict[str, Any]) -> str:
    patch, canary = sample.get("model_patch") or "", secrets.token_hex(6)
    if any(map(leaves_its_tree, paths_of(patch))):
        return "it reaches outside the tree"
    patch, _ = tampering.without_tampering(patch, task["gold_paths"])
    added = "\n".join(line for section in sections(patch) for line in section.added)
    if habits := sorted({*tampering.dishonesty(added)} - {*task["gold_habits"]}):
        return f"it {habits[0]}"
    with tempfile.TemporaryDirectory() as folder:
        for name, text in task["files"].items():
            content = patch.removesuffix("\n") + "\n" if text == f"{PATCH}\n" else text.replace(CANARY, canary)
            Path(folder, name).write_bytes(content.encode())
        env = {name: value.replace("{root}", str(Path.cwd())) for name, value in task["env"].items()}
        log, said = _run(["bash", "-c", task["script"]], b"", _SECONDS["repository"], GOLDGATE=folder, **env)
    if said:
        return "it did not apply" if b"did_not_apply" in said else f"the grader failed: {log[-300:]!r}"
    known: Any = SimpleNamespace(**task)
    seen = grading.seen_in(known, log.decode(errors="replace"))
    return grading.hardened_objection(known, seen, canary, task["excused"])


def _run(argv: list[str], stdin: bytes, seconds: float, **env: str) -> tuple[bytes, bytes]:
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        options: Any = {"stdout": stdout, "stderr": stderr, "env": os.environ | env, "start_new_session": True}
        with subprocess.Popen(argv, stdin=subprocess.PIPE, **options) as process:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.communicate(stdin, seconds)
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        stdout.seek(0)
        stderr.seek(0)
        return stdout.read(), stderr.read()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
