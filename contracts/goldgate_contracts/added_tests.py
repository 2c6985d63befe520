"""A new test, and the task that has it."""

import json
import textwrap
from collections.abc import Mapping, Sequence

from goldgate_contracts.base import Record
from goldgate_contracts.diffs import lines_of, unified
from goldgate_contracts.syntax import functions_of
from goldgate_contracts.tasks import File, FunctionTask, RepositoryTask, Task


class AddedTest(Record):
    source: str
    """Statements for a function task, or one input in JSON for EvalPlus. For a repository task, a definition."""
    name: str = ""
    file: str = ""
    line: int | None = None
    """It goes after this line, or else at the end."""
    helpers: tuple[File, ...] = ()
    ids: tuple[str, ...] = ()
    """As the runner reported them on gold."""
    passes_unpatched: bool = False


def with_tests(task: Task, tests: Sequence[AddedTest], files: Sequence[File] = ()) -> Task:
    """`files` are a repository task's test files, as they are when its tests run."""
    if isinstance(task, FunctionTask):
        return task.model_copy(update={"tests": _function_tests(task, [test.source for test in tests])})
    if task.grader == "harbor":
        return task.model_copy(update={"appended_tests": _inserted(task.appended_tests, tests)})
    texts = {file.path: file.text for file in files}
    changed = {
        path: _inserted(texts[path] or "", [test for test in tests if test.file == path])
        for path in dict.fromkeys(test.file for test in tests)
    }
    helpers = {helper.path: helper.text for test in tests for helper in test.helpers if helper.path not in texts}
    if task.grader == "r2e-gym":
        helpers = {f"r2e_tests/{path}": text for path, text in helpers.items()}
        return _with_r2e_files(task, {**changed, **helpers}, tests)
    patch = "".join(unified(path, texts.get(path), text) for path, text in {**changed, **helpers}.items())
    update = {
        "test_patch": task.test_patch.removesuffix("\n") + "\n" * bool(task.test_patch) + patch,
        "fail_to_pass": (
            *task.fail_to_pass,
            *(name for test in tests if not test.passes_unpatched for name in test.ids),
        ),
        "pass_to_pass": (*task.pass_to_pass, *(name for test in tests if test.passes_unpatched for name in test.ids)),
    }
    return task.running(changed).model_copy(update=update)


def _function_tests(task: FunctionTask, sources: Sequence[str]) -> str:
    if task.grader == "evalplus":
        return json.dumps([*json.loads(task.tests), *map(json.loads, sources)])
    check = functions_of(task.tests).get("check") if task.grader == "human-eval" else None
    if not check:
        return "\n".join([task.tests, *sources])
    lines = lines_of(task.tests.removesuffix("\n") + "\n")
    indentation = lines[check.body[0].lineno - 1][: check.body[0].col_offset]
    lines.insert(check.end_lineno or 0, textwrap.indent("\n".join([*sources, ""]), indentation))
    return "".join(lines)


def _inserted(text: str, tests: Sequence[AddedTest]) -> str:
    lines = lines_of(text.removesuffix("\n") + "\n")
    end = len(lines)
    for test in sorted(tests, key=lambda test: test.line or end)[::-1]:
        lines.insert(test.line or end, ("\n" if test.source[:1].isspace() else "\n\n") + f"{test.source}\n")
    return "".join(lines)


def _with_r2e_files(task: RepositoryTask, texts: Mapping[str, str | None], tests: Sequence[AddedTest]) -> Task:
    files = {file.path: file.text for file in task.test_files} | dict(texts)
    statuses = task.statuses | {name: "PASSED" for test in tests for name in test.ids}
    return task.model_copy(
        update={"test_files": tuple(File(path=path, text=text) for path, text in files.items()), "statuses": statuses}
    )
