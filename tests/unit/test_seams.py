"""Only the folders that hold the kinds, graders and languages may ask which one they have."""

import ast
from typing import get_args

import pytest

from goldgate_contracts.kinds import KindName
from goldgate_contracts.tasks import Grader, LogFormat, RepositoryTask
from support import ROOT

SEAM_FOLDERS = {"kinds", "graders", "test_logs", "toolchains", "languages"}
TASK_CLASSES = {"FunctionTask", "RepositoryTask"}
REPOSITORY_GRADERS = get_args(RepositoryTask.model_fields["grader"].annotation)
NAMES = {*get_args(KindName), *get_args(Grader), *REPOSITORY_GRADERS, *get_args(LogFormat)}
PACKAGES = sorted(
    file.parent for pattern in ("*/goldgate*", "services/*/goldgate*") for file in ROOT.glob(f"{pattern}/py.typed")
)


def questions_in(source):
    """Yield the line of each test of a task's class, and of each comparison or table with a name from a seam."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(func=ast.Name("isinstance"), args=[_, classes]) | ast.MatchClass(cls=classes):
                asks = any(name in ast.unparse(classes) for name in TASK_CLASSES)
            case ast.Call(func=ast.Name("kind_of") | ast.Attribute(attr="kind_of")):
                asks = True
            case ast.Compare():
                asks = any(map(is_a_name, [node.left, *node.comparators]))
            case ast.MatchValue():
                asks = is_a_name(node.value)
            case ast.Dict():
                asks = sum(map(is_a_name, node.keys)) > 1
            case _:
                asks = False
        if asks:
            yield node.lineno


def is_a_name(node):
    if isinstance(node, ast.Tuple | ast.List | ast.Set):
        return any(map(is_a_name, node.elts))
    return isinstance(node, ast.Constant) and node.value in NAMES


@pytest.mark.parametrize("package", PACKAGES, ids=lambda package: package.name)
def test_nothing_outside_the_seams_asks_for_a_kind_a_grader_or_a_log_format(package):
    files = [file for file in package.rglob("*.py") if not SEAM_FOLDERS & set(file.relative_to(package).parts)]
    assert files
    assert [f"{file.relative_to(ROOT)}:{line}" for file in files for line in questions_in(file.read_text())] == []


@pytest.mark.parametrize(
    "source",
    [
        "isinstance(task, tasks.RepositoryTask)",
        "match task:\n    case FunctionTask(): pass",
        "task.kind == 'repository'",
        "task.grader in ('harbor', 'other')",
        "match task.grader:\n    case 'evalplus': pass",
        "{'function': 1, 'repository': 2}[task.kind]",
        "kind_of(task)",
    ],
)
def test_each_way_of_asking_is_noticed(source):
    assert list(questions_in(source))
