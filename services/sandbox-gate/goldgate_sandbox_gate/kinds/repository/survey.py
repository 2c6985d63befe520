"""Reads a task's tree: the files that gold changes, the tests near them, and any leak of the answer."""

import re
import shlex
from collections import defaultdict
from collections.abc import Sequence

from goldgate_contracts.evidence import FileChange
from goldgate_contracts.jobs import gate as jobs
from goldgate_contracts.syntax import changed_definitions
from goldgate_contracts.tasks import File, RepositoryTask
from goldgate_sandbox_gate.graders.tree import TreeGrader
from goldgate_sandbox_gate.kinds.repository.inspecting import inspect_tree, read_files
from goldgate_sandbox_gate.kinds.repository.leaks import find_leaks
from goldgate_sandbox_gate.running.scripts import Script, touched_paths
from goldgate_sandbox_gate.running.workspace import Workspace

_RUNNER_SETTINGS = ("conftest.py", "pytest.ini", "tox.ini", "setup.cfg", "pyproject.toml")
_MAX_RELATED_FILES = 4
_MAX_WRITTEN_FILES = 20
_MAX_NAMES_SEARCHED = 8
_TEST_FILES = "--include='test*.py' --include='*_test.py' --include='*_tests.py'"


def survey(grader: TreeGrader, workspace: Workspace) -> jobs.TreeSurveyed:
    task = grader.task
    test_paths = grader.test_paths()
    source_paths = touched_paths(task.gold) or _written_by_gold_script(task, workspace)
    runners = [word.removeprefix("./") for word in task.test_command.split() if re.fullmatch(r"[\w./-]+/[\w.-]+", word)]
    settings = [
        *_RUNNER_SETTINGS,
        *(path for path in runners[:1] if path not in test_paths and not path.startswith("/")),
    ]
    before = read_files(workspace, Script.begin(task), [*source_paths, *test_paths, *settings])
    after = read_files(workspace, grader.install_tests(task.gold), [*source_paths, *test_paths])

    def changes(paths: Sequence[str]) -> tuple[FileChange, ...]:
        readable = [path for path in paths if path in before and path in after]
        return tuple(FileChange(path=path, before=before[path], after=after[path]) for path in readable)

    sources, tests = changes(source_paths), changes(test_paths)
    related = read_files(workspace, Script.begin(task), _related_tests(grader, workspace, sources))
    return jobs.TreeSurveyed(
        sources=tuple(source for source in sources if source.before != source.after),
        tests=tests,
        related=tuple(File(path=path, text=text) for path, text in related.items()),
        settings=tuple(File(path=path, text=before[path]) for path in settings if path in before),
        leaks=tuple(dict.fromkeys(find_leaks(task, workspace, sources, tests))),
        executions=5,
    )


def _written_by_gold_script(task: RepositoryTask, workspace: Workspace) -> list[str]:
    script = Script.begin(task)
    script.add("touch /tmp/goldgate-before; sleep 0.02")
    script.solve(task.gold)
    find = "find . -xdev -type f -name '*.py' -cnewer /tmp/goldgate-before 2>/dev/null"
    found = inspect_tree(workspace, script, find).output.split("\n")
    return sorted(path.removeprefix("./") for path in found if path.startswith("./"))[:_MAX_WRITTEN_FILES]


def _related_tests(grader: TreeGrader, workspace: Workspace, sources: Sequence[FileChange]) -> list[str]:
    """Find the test files that name what gold changes, or whose path resembles its path. Rare clues count the most."""
    names = {
        name
        for source in sources
        for owner, function in changed_definitions(source.before, source.after)
        for name in (owner, function.name if function else "")
        if len(name) > 3 and not name.startswith("__")
    }
    # A line of output is a test file's path, after the number of the name that it mentions if there is one.
    searches = [f"grep -rlE {_TEST_FILES} 'def test' . | sed 's/^/ /'"]
    for number, name in enumerate(sorted(names)[:_MAX_NAMES_SEARCHED]):
        searches.append(f"grep -rlw {_TEST_FILES} -e {shlex.quote(name)} . | sed 's/^/{number} /'")
    lines = inspect_tree(workspace, Script.begin(grader.task), "; ".join(searches)).output.split("\n")

    source_words = {word for source in sources for word in _words(source.path)}
    paths_by_clue = defaultdict[str, set[str]](set)
    for name_number, _, path in (line.partition(" ./") for line in lines if " ./" in line):
        for clue in {name_number} if name_number else _words(path) & source_words:
            paths_by_clue[clue].add(path)
    scores = defaultdict[str, float](float)
    for clue, paths in sorted(paths_by_clue.items()):
        for path in paths - set(grader.test_paths()):
            scores[path] += (2 if clue.isdigit() else 1) / len(paths) ** 0.5
    return sorted(scores, key=lambda path: (-scores[path], path))[:_MAX_RELATED_FILES]


def _words(path: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[a-z]{3,}", path.lower())} - {"test"}
