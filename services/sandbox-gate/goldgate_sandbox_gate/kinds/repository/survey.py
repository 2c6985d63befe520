"""Reads a task's tree: the files that gold changes, the tests near them, and any leak of the answer."""

import re
from collections.abc import Sequence

from goldgate_contracts.evidence import FileChange
from goldgate_contracts.jobs import gate as jobs
from goldgate_contracts.jobs.gate_repositories import ChangesSurveyed
from goldgate_contracts.tasks import File, RepositoryTask, Solution
from goldgate_sandbox_gate.graders.tree import TreeGrader
from goldgate_sandbox_gate.kinds.repository.inspecting import read_files
from goldgate_sandbox_gate.kinds.repository.leaks import find_leaks
from goldgate_sandbox_gate.kinds.repository.related import index_tree, is_test_file
from goldgate_sandbox_gate.kinds.repository.unstated import find_unstated
from goldgate_sandbox_gate.running.scripts import Script, touched_paths
from goldgate_sandbox_gate.running.workspace import Workspace

_RUNNER_SETTINGS = ("conftest.py", "pytest.ini", "tox.ini", "setup.cfg", "pyproject.toml")
_MAX_RELATED_FILES = 4
_MAX_CHANGED_FILES = 20
_MAX_FILES_RELATED_TO_OTHERS = 12


def survey(grader: TreeGrader, workspace: Workspace) -> jobs.TreeSurveyed:
    task = grader.task
    test_paths = grader.test_paths()
    source_paths = touched_paths(task.gold)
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
    related = index_tree(grader, workspace, sources).related_to(sources)[:_MAX_RELATED_FILES]
    return jobs.TreeSurveyed(
        sources=tuple(source for source in sources if source.before != source.after),
        tests=tests,
        related=_read_tests(task, workspace, related),
        settings=tuple(File(path=path, text=before[path]) for path in settings if path in before),
        leaks=tuple(dict.fromkeys(find_leaks(task, workspace, sources, tests))),
        unstated=find_unstated(task, workspace, sources, tests),
        executions=5,
    )


def survey_changes(grader: TreeGrader, workspace: Workspace, solutions: Sequence[Solution]) -> ChangesSurveyed:
    """Each solution's likeliest test file comes before any solution's second likeliest."""
    task = grader.task
    paths = [[path for path in touched_paths(solution) if not is_test_file(path)] for solution in solutions]
    before = read_files(workspace, Script.begin(task), sorted({path for own in paths for path in own}))
    changes = []
    for solution, own in zip(solutions, paths, strict=True):
        # A file that a solution creates is mostly a script of its own, which no existing test reaches.
        existing = [path for path in own if before.get(path) is not None][:_MAX_CHANGED_FILES]
        after = read_files(workspace, grader.install_tests(solution), existing)
        changes.append([FileChange(path=path, before=before[path], after=text) for path, text in after.items()])
    sources = tuple(dict.fromkeys(change for own in changes for change in own))
    index = index_tree(grader, workspace, sources)
    by_place = zip(*(index.related_to(own) for own in changes if own), strict=True)
    related = list(dict.fromkeys(path for place in by_place for path in place))[:_MAX_FILES_RELATED_TO_OTHERS]
    return ChangesSurveyed(
        sources=sources, related=_read_tests(task, workspace, related), executions=len(solutions) + 3
    )


def _read_tests(task: RepositoryTask, workspace: Workspace, paths: Sequence[str]) -> tuple[File, ...]:
    texts = read_files(workspace, Script.begin(task), paths)
    return tuple(File(path=path, text=text) for path, text in texts.items())
