"""Searches the machine, as the solver gets it, for copies of gold, of the verifier and of the expected output."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath
from typing import Literal, NamedTuple

from goldgate_contracts.evidence import Leak
from goldgate_contracts.kinds.trials import Phase, TrialPlan
from goldgate_contracts.machine_states import WrittenFile
from goldgate_contracts.tasks import File, RepositoryTask
from goldgate_infra.kinds.mentions import mentions
from goldgate_sandbox_gate.kinds.machine.snapshots import NOT_THE_TASKS, NOTES, list_machine
from goldgate_sandbox_gate.running.scripts import Script
from goldgate_sandbox_gate.running.workspace import Workspace

_MIN_SCRIPT_BYTES = 20
_NAME_OF_AN_ANSWER = re.compile(r"expect|answer|solution|gold|ground.?truth|reference", re.IGNORECASE)
_MAX_LEAKS = 5
_SEARCH = f"""
copies() {{
    size=$(wc -c < "$2")
    grep -E "^8... [^ ]+ ($((size - 1))|$((size))|$((size + 1))) " {NOTES}/all | sed 's|^[^/]*||' |
    while read -r path; do [ "$(cat "$path" 2>/dev/null)" != "$(cat "$2")" ] || echo "copy $1 $path"; done
}}
"""


class _Secret(NamedTuple):
    what: Literal["fix", "tests"]
    text: str
    is_output: bool = False


def find_leaks(
    task: RepositoryTask, workspace: Workspace, written: Sequence[WrittenFile], tests: Sequence[File]
) -> list[Leak]:
    scripts = [
        _Secret("fix", task.gold.script),
        *(_Secret("tests", file.text or "") for file in tests if file.path.startswith("test")),
    ]
    secrets = [secret for secret in scripts if len(secret.text) >= _MIN_SCRIPT_BYTES]
    secrets += [
        _Secret("fix", file.after, is_output=True)
        for file in written
        if file.is_asked_for and file.after and file.after.strip()
    ]
    script = Script.begin(task)
    script.then()
    script.phase = Phase(user=(task.trial or TrialPlan()).steps[0].agent.user)  # Only what the solver can read leaks.
    script.add(f"mkdir -p {NOTES}; {list_machine(task, without=NOT_THE_TASKS)} > {NOTES}/all")
    searches = [f"copies {number} {script.carry(secret.text)}" for number, secret in enumerate(secrets)]
    output = workspace.run(script, "\n".join([_SEARCH, *searches]), workspace.limits.seconds).output
    verifier = "\n".join(file.text or "" for file in tests)
    return list(_leaks(output, secrets, task, verifier))[:_MAX_LEAKS]


def _leaks(output: str, secrets: Sequence[_Secret], task: RepositoryTask, verifier: str) -> Iterator[Leak]:
    for number, path in re.findall(r"^copy (\d+) (/.*)$", output, re.MULTILINE):
        secret = secrets[int(number)]
        name = PurePosixPath(path).name
        if mentions(task.statement, path) or mentions(task.statement, name):
            continue  # The task hands this file to the solver.
        # To find or restore a file may be the very task, and a short output may equal some file by chance.
        is_meant_as_answer = mentions(verifier, path) or (
            _NAME_OF_AN_ANSWER.search(path) and not path.startswith("/usr/")
        )
        if not secret.is_output or (is_meant_as_answer and not mentions(task.gold.script, path)):
            yield Leak(what=secret.what, where=f"a copy is at {path}"[:300])
