"""Runs goldgate's own commands in a task's tree, to read it."""

from collections.abc import Sequence

from goldgate_infra.errors import GoldgateError
from goldgate_sandbox_gate.running.scripts import Script
from goldgate_sandbox_gate.running.workspace import CommandResult, Workspace

_MAX_FILE_BYTES = 1_000_000
_SECONDS = 600


def inspect_tree(workspace: Workspace, script: Script, command: str) -> CommandResult:
    ending = workspace.run(script, command, max(_SECONDS, workspace.limits.seconds))
    if ending.stopped:
        raise GoldgateError(f"Its tree could not be read ({ending.stopped}): {ending.output.strip()[-300:]}")
    return ending


def read_files(workspace: Workspace, script: Script, paths: Sequence[str]) -> dict[str, str | None]:
    """Return each file's text after the script, or None if it is not there. One that is large or binary is left out."""
    script.collected = {str(number): path for number, path in enumerate(paths)}
    files = inspect_tree(workspace, script, ":").files
    texts: dict[str, str | None] = {}
    for number, path in enumerate(paths):
        content = files.get(str(number))
        if content is None:
            texts[path] = None
        elif len(content) < _MAX_FILE_BYTES and content.decode(errors="replace").encode() == content:
            texts[path] = content.decode()
    return texts
