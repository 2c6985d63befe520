"""Reading a task's tree: what gold changes, the tests near it, and whether the answer lies about."""

import hashlib
import re
import shlex
from collections.abc import Iterator, Sequence

from goldgate_contracts.diffs import changed_lines, lines_of
from goldgate_contracts.evidence import FileChange, Leak
from goldgate_contracts.jobs import gate as jobs
from goldgate_contracts.syntax import changed_definitions
from goldgate_contracts.tasks import File
from goldgate_infra.errors import GoldgateError
from goldgate_sandbox_gate.repositories.workspace import Ran, Script, Workspace, argument, touched
from goldgate_sandbox_gate.sandboxes.protocol import FILES, VENV

_SETTINGS = ("conftest.py", "pytest.ini", "tox.ini", "setup.cfg", "pyproject.toml")
_MAX_FILE_BYTES = 1_000_000
_MAX_RELATED, _MAX_WRITTEN = 4, 20
_MIN_SECRET_BYTES = 40
_SECONDS = 600
_TEST_FILES = "--include='test*.py' --include='*_test.py' --include='*_tests.py'"


def survey(workspace: Workspace) -> jobs.TreeSurveyed:
    task, test_paths = workspace.task, workspace.test_paths
    paths = touched(task.gold) or _written_by_script(workspace)
    runners = [word.removeprefix("./") for word in task.test_command.split() if re.fullmatch(r"[\w./-]+/[\w.-]+", word)]
    settings = [*_SETTINGS, *(path for path in runners[:1] if path not in test_paths and not path.startswith("/"))]
    before = _read(workspace, workspace.begin(), [*paths, *test_paths, *settings])
    after = _read(workspace, workspace.with_tests(task.gold), [*paths, *test_paths])
    sources, tests = (
        tuple(
            FileChange(path=path, before=before[path], after=after[path])
            for path in group
            if path in before.keys() & after
        )
        for group in (paths, test_paths)
    )
    related = _read(workspace, workspace.begin(), _related_tests(workspace, sources))
    return jobs.TreeSurveyed(
        sources=tuple(source for source in sources if source.before != source.after),
        tests=tests,
        related=tuple(File(path=path, text=text) for path, text in related.items()),
        settings=tuple(File(path=path, text=before[path]) for path in settings if path in before),
        leaks=tuple(dict.fromkeys(_leaks(workspace, sources, tests))),
        executions=5,
    )


def _ask(workspace: Workspace, script: Script, command: str, collect: Sequence[str] = ()) -> Ran:
    seconds = max(_SECONDS, workspace.limits.seconds)
    ran = workspace.run(script, command, seconds, {str(number): path for number, path in enumerate(collect)})
    if ran.stopped:
        raise GoldgateError(f"Its tree could not be read ({ran.stopped}): {ran.output.strip()[-300:]}")
    return ran


def _read(workspace: Workspace, script: Script, paths: Sequence[str]) -> dict[str, str | None]:
    """None for a file that is not there. One that is large, or not UTF-8, is left out."""
    files = _ask(workspace, script, ":", paths).files
    texts: dict[str, str | None] = {}
    for number, path in enumerate(paths):
        content = files.get(str(number))
        if content is None or (len(content) < _MAX_FILE_BYTES and content.decode(errors="replace").encode() == content):
            texts[path] = None if content is None else content.decode()
    return texts


def _written_by_script(workspace: Workspace) -> list[str]:
    script = workspace.begin()
    script.add("touch /tmp/goldgate-before; sleep 0.02")
    workspace.solve(script, workspace.task.gold)
    found = _ask(workspace, script, "find . -xdev -type f -name '*.py' -cnewer /tmp/goldgate-before 2>/dev/null").output
    return sorted(path.removeprefix("./") for path in found.split("\n") if path.startswith("./"))[:_MAX_WRITTEN]


def _related_tests(workspace: Workspace, sources: Sequence[FileChange]) -> list[str]:
    """Those that name what gold changes, or whose path resembles its path. Rare names and words count the most."""
    names = {
        name
        for source in sources
        for owner, function in changed_definitions(source.before, source.after)
        for name in (owner, function.name if function else "")
        if len(name) > 3 and not name.startswith("__")
    }
    listing = f"grep -rlE {_TEST_FILES} 'def test' . | sed 's/^/ /'"
    mentions = [
        f"grep -rlw {_TEST_FILES} -e {shlex.quote(name)} . | sed 's/^/{n} /'"
        for n, name in enumerate(sorted(names)[:8])
    ]
    lines = _ask(workspace, workspace.begin(), "; ".join([listing, *mentions])).output.split("\n")
    clues: dict[str, set[str]] = {}
    wanted = {word for source in sources for word in _words(source.path)}
    for clue, _, path in (line.partition(" ./") for line in lines if " ./" in line):
        for each in [clue] if clue else _words(path) & wanted:
            clues.setdefault(each, set()).add(path)
    scores: dict[str, float] = {}
    for clue, paths in sorted(clues.items()):
        for path in paths - set(workspace.test_paths):
            scores[path] = scores.get(path, 0) + (2 if clue.isdigit() else 1) / len(paths) ** 0.5
    return sorted(scores, key=lambda path: (-scores[path], path))[:_MAX_RELATED]


def _words(path: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[a-z]{3,}", path.lower())} - {"test"}


def _leaks(workspace: Workspace, sources: Sequence[FileChange], tests: Sequence[FileChange]) -> Iterator[Leak]:
    """Searched in the tree as the solver gets it: git's objects, copies of files, and patches left about."""
    task, script = workspace.task, workspace.begin()
    secrets = [
        (what, each)
        for what, group in (("fix", sources), ("tests", tests))
        for each in group
        if each.after and each.after != each.before and len(each.after) >= _MIN_SECRET_BYTES
    ]
    script.add("mkdir /tmp/goldgate-fix /tmp/goldgate-tests")
    for what, archive in ("fix", task.solution_archive), ("tests", task.test_archive):
        if archive:
            script.add(f"unpack {script.carry(workspace.archives(archive))} /tmp/goldgate-{what}")
    for number, (what, source) in enumerate(secrets):
        script.add(f"cat {script.carry(source.after or '')} > /tmp/goldgate-{what}/{number}")
    places = "/ " * task.environment.needs_docker + f'"$PWD" {VENV}'
    script.add(f"find {places} -xdev -type f -printf '%s %p\\n' 2>/dev/null | grep -v ' {FILES}/' > /tmp/goldgate-all")
    commands = [_COPIES]
    for what, source in secrets:
        commands.append(f"in_git {what} {_blob_id(source.after or '')} {argument(source.path)}")
        if what == "fix" and len(line := _longest_new_line(source)) >= _MIN_SECRET_BYTES // 2:
            commands.append(f"in_patches {shlex.quote(f'+{line}')}")
    script.add(f"own_history={'' if task.bug else 'HEAD'}\n{_SEARCHES}")
    for line in _ask(workspace, script, "\n".join(commands)).output.split("\n"):
        if found := re.fullmatch(r"leak (fix|tests) (.+)", line):
            yield Leak.model_validate({"what": found[1], "where": found[2][:300]})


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
    lines, changed = lines_of(source.after or ""), changed_lines(source.before or "", source.after or "")
    new = [lines[number - 1].rstrip() for number in sorted(changed) if number <= len(lines)]
    return max((line for line in new if line not in (source.before or "")), key=len, default="")
