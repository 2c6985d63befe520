"""`task from-commit`."""

import tempfile
from argparse import Namespace
from pathlib import Path

from goldgate.formats import output
from goldgate.formats.commits.drafting import DraftOptions, draft_of
from goldgate.formats.commits.history import read_commit
from goldgate.formats.commits.languages.protocol import Choices
from goldgate.formats.commits.task_folder import MadeTasks
from goldgate.formats.files import read_text
from goldgate.formats.requirements import read_requirements
from goldgate.operations.making import make_task
from goldgate.presentation.terminal.making import print_draft, print_made
from goldgate.presentation.terminal.screen import Screen


async def from_commit(options: Namespace, screen: Screen) -> int:
    draft_options = _draft_options(options)
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        commit = read_commit(options.repository, options.commit, options.base, scratch / "clone")
        draft = draft_of(commit, draft_options, scratch)
        tasks = MadeTasks(options.output or Path(draft.id))
        tasks.check_can_take(draft.id, options.replace)
        inputs = options.statement_file, options.requirements, tasks.rows_file, tasks.environments_file
        output.check_writable(options.json, inputs)
        print_draft(screen, draft, options.runs)
        made = await make_task(options.data_dir, draft, scratch / "draft", options.runs, options.sandbox)
        draft = draft.completed(made.task)
        tasks.add(draft)
    report = {
        "id": draft.id,
        "tasks": str(tasks.rows_file),
        "environments": str(tasks.environments_file),
        "fail_to_pass": made.task.fail_to_pass,
        "pass_to_pass": made.task.pass_to_pass,
    }
    left_out = made.model_dump(include={"flaky", "broken_by_fix", "always_failing", "skipped"})
    output.write_json(options.json, report | left_out | {"remarks": [*made.remarks, *draft.remarks]})
    print_made(screen, draft, made, tasks, options.sandbox)
    return 0


def _draft_options(options: Namespace) -> DraftOptions:
    choices = Choices(
        test_command=options.test_command,
        log_format=options.log_format,
        image=options.image,
        python=options.python,
        install=options.install,
        dependencies=options.dependency,
        requirements=read_requirements(options.requirements) if options.requirements else None,
    )
    return DraftOptions(
        choices,
        id=options.id,
        statement=read_text(options.statement_file) if options.statement_file else options.statement,
        as_tests=options.tests,
        as_fix=options.fix,
        env=dict(options.env),
        network=options.allow_network,
    )
