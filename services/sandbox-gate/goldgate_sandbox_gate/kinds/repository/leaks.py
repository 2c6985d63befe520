"""Searches the tree, as the solver gets it, for the fix and the hidden tests: in git, in copies and in patches."""

import hashlib
import re
import shlex
from collections.abc import Iterator, Sequence

from goldgate_contracts.diffs import changed_lines, lines_of
from goldgate_contracts.evidence import FileChange, Leak
from goldgate_contracts.tasks import RepositoryTask
from goldgate_sandbox_gate.kinds.repository.inspecting import inspect_tree
from goldgate_sandbox_gate.running.scripts import Script, argument
from goldgate_sandbox_gate.running.workspace import Workspace
from goldgate_sandbox_gate.sandboxes.protocol import FILES, VENV

_MIN_SECRET_BYTES = 40


def find_leaks(
    task: RepositoryTask, workspace: Workspace, sources: Sequence[FileChange], tests: Sequence[FileChange]
) -> Iterator[Leak]:
    script = Script.begin(task)
    secrets = [
        (what, file)
        for what, group in (("fix", sources), ("tests", tests))
        for file in group
        if file.after and file.after != file.before and len(file.after) >= _MIN_SECRET_BYTES
    ]
    script.add("mkdir /tmp/goldgate-fix /tmp/goldgate-tests")
    for what, archive in ("fix", task.solution_archive), ("tests", task.test_archive):
        if archive:
            script.unpack(archive, f"/tmp/goldgate-{what}")
    for number, (what, source) in enumerate(secrets):
        script.add(f"cat {script.carry(source.after or '')} > /tmp/goldgate-{what}/{number}")
    places = f'/ "$PWD" {VENV}' if task.environment.needs_docker else f'"$PWD" {VENV}'
    not_ours = f"grep -v -e ' {FILES}/' -e ' /tmp/goldgate-'"
    script.add(f"find {places} -xdev -type f -printf '%s %p\\n' 2>/dev/null | {not_ours} > /tmp/goldgate-all")
    commands = [_COPIES]
    for what, source in secrets:
        commands.append(f"in_git {what} {_blob_id(source.after or '')} {argument(source.path)}")
        if what == "fix" and len(line := _longest_new_line(source)) >= _MIN_SECRET_BYTES // 2:
            commands.append(f"in_patches {shlex.quote(f'+{line}')}")
    script.add(f"own_history={'' if task.bug else 'HEAD'}\n{_SEARCHES}")
    for line in inspect_tree(workspace, script, "\n".join(commands)).output.split("\n"):
        if found := re.fullmatch(r"leak (fix|tests) (.+)", line):
            yield Leak(what="fix" if found[1] == "fix" else "tests", where=found[2][:300])


_COPIES = f"""
for what in fix tests; do
    find /tmp/goldgate-$what -type f -size +{_MIN_SECRET_BYTES}c | while read -r secret; do
        grep "^$(wc -c < "$secret") " /tmp/goldgate-all | cut -d ' ' -f 2- | sort -u | while read -r copy; do
            ! cmp -s "$secret" "$copy" || echo "leak $what a copy is at $copy"
        done
    done
done
"""
# A fix that only goes back to an earlier version of a file is in the task's honest history.
_SEARCHES = """
in_git() {
    git -c safe.directory='*' cat-file -e "$2" 2>/dev/null || return 0
    [ -z "$own_history" ] || [ -z "$(git log -1 --format=%h --find-object="$2" HEAD -- "$3")" ] || return 0
    commit=$(git log --all --reflog --format=%h --find-object="$2" | tail -n 1)
    echo "leak $1 git holds it, in ${commit:+commit }${commit:-an unreachable object}: git cat-file -p $2"
}
in_patches() {
    grep -E '\\.(patch|diff)$' /tmp/goldgate-all | cut -d ' ' -f 2- | sort -u | while read -r patch; do
        ! grep -qF -e "$1" "$patch" || echo "leak fix a patch is at $patch"
    done
}
"""


def _blob_id(text: str) -> str:
    content = text.encode()
    return hashlib.sha1(b"blob %d\0%b" % (len(content), content), usedforsecurity=False).hexdigest()


def _longest_new_line(source: FileChange) -> str:
    lines = lines_of(source.after or "")
    changed = changed_lines(source.before or "", source.after or "")
    new = [lines[number - 1].rstrip() for number in sorted(changed) if number <= len(lines)]
    return max((line for line in new if line not in (source.before or "")), key=len, default="")
