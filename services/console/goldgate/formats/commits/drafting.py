"""Turns a commit into the draft of a task: a SWE-bench row without its lists of tests, an environment, and a tree."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from goldgate.formats.commits.history import Commit
from goldgate.formats.commits.languages import setup_of
from goldgate.formats.commits.languages.protocol import Choices, Project, Setting, Setup
from goldgate.formats.commits.splitting import Split, split_paths, statement_in
from goldgate.formats.context import Override
from goldgate.formats.fields import first_problem
from goldgate_contracts.tasks import RepositoryTask
from goldgate_infra.errors import GoldgateError

_ID = re.compile(r"\w[\w.+-]{0,199}")
"""An id is also the name of the folder that holds the task's tree."""


class DraftOptions(NamedTuple):
    choices: Choices = Choices()
    id: str | None = None
    statement: str | None = None
    as_tests: Sequence[str] = ()
    as_fix: Sequence[str] = ()
    env: Mapping[str, str] = {}
    network: bool = False


class Draft(NamedTuple):
    row: dict[str, Any]
    entry: dict[str, Any]
    """Its entry for `--environments`, but for the place of its tree."""
    tree: Path
    split: Split
    setup: Setup
    remarks: Sequence[str]

    @property
    def id(self) -> str:
        return str(self.row["instance_id"])

    def completed(self, task: RepositoryTask) -> "Draft":
        """Return the draft with what the runs have settled."""
        lists = {"FAIL_TO_PASS": list(task.fail_to_pass), "PASS_TO_PASS": list(task.pass_to_pass)}
        settled = {"python": task.environment.python, "dependencies": list(task.environment.dependencies)}
        return self._replace(row=self.row | lists, entry=_without_empty(self.entry | settled))


def draft_of(commit: Commit, options: DraftOptions, scratch: Path) -> Draft:
    """The task's tree is the base commit's files alone. Its history could lead a solver to the fix."""
    task_id = options.id or re.sub(r"^\W+|[^\w.+-]", "_", f"{commit.repository.replace('/', '__')}-{commit.id[:7]}")
    if not _ID.fullmatch(task_id):
        raise GoldgateError(f"--id: {task_id!r} may hold only letters, digits and . + - _, and is at most 200 long.")
    split = split_paths(commit.changed_paths(), options.as_tests, options.as_fix)
    statement = statement_in(commit.message) if options.statement is None else options.statement.strip()
    if not statement:
        raise GoldgateError("The statement is empty. Give one with --statement or --statement-file.")
    project = Project(scratch / "before", scratch / "after", split.tests, commit.date, commit.release)
    commit.check_out(commit.base, project.before)
    commit.check_out(commit.id, project.after)
    choices = options.choices
    setup = setup_of(project, choices)
    given = [("Install", choices.install, "--install"), ("Image", choices.image, "--image")]
    setup = setup._replace(
        settings=[*setup.settings, *(Setting(name, value, by) for name, value, by in given if value)]
    )
    row = {
        "instance_id": task_id,
        "repo": commit.repository,
        "base_commit": commit.base,
        "created_at": commit.date.isoformat(),
        "problem_statement": statement,
        "patch": commit.diff(split.fix),
        "test_patch": commit.diff(split.tests),
    }
    return Draft(row, _entry(setup, options), project.before, split, setup, _remarks(commit, options))


def _entry(setup: Setup, options: DraftOptions) -> dict[str, Any]:
    entry = {
        "base": options.choices.image,
        "python": next(iter(setup.pythons), None),
        "go": setup.go,
        "dependencies": list(setup.dependencies),
        "install": setup.install,
        "env": {**setup.env, **options.env},
        "test_command": setup.test_command,
        "log_format": setup.log_format,
        "network": options.network,
    }
    try:
        Override.model_validate(entry | {"folder": "."})
    except ValidationError as error:
        raise GoldgateError(f"The options give no valid environment: {first_problem(error)}") from None
    return _without_empty(entry)


def _remarks(commit: Commit, options: DraftOptions) -> list[str]:
    remarks = []
    if options.statement is None:
        remarks.append(
            "The statement is the commit's message, which may give the fix away or say too little. "
            "Read it, and replace it if need be."
        )
    if submodules := commit.submodules:
        remarks.append(f"The tree lacks the files of these submodules: {', '.join(submodules)}.")
    return remarks


def _without_empty(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value}
