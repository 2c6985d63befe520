"""Has a drafted task's tests run, to learn which of them it lists."""

from pathlib import Path

from goldgate.formats.commits.drafting import Draft
from goldgate.formats.commits.task_folder import MadeTasks
from goldgate.log.connection import connect
from goldgate_contracts.making import TaskMade, TaskRequested
from goldgate_contracts.tasks import SandboxName


async def make_task(data_dir: Path, draft: Draft, scratch: Path, runs: int, sandbox: SandboxName | None) -> TaskMade:
    """The draft is written and read back as `audit` will read it, so the runs are those that an audit repeats."""
    tasks = MadeTasks(scratch)
    tasks.add(draft._replace(row=draft.row | {"FAIL_TO_PASS": ["not known yet"], "PASS_TO_PASS": []}))
    task, context = tasks.load(draft.id)
    setup = draft.setup
    pythons = () if task.environment and task.environment.base else setup.pythons
    request = TaskRequested.model_validate(
        {"draft": task, "pythons": pythons, "pin_packages": setup.uses_pip, "runs": runs, "sandbox": sandbox}
    )
    async with connect(data_dir) as connection:
        await connection.submit_archives(context.archives)
        return await connection.command(request, TaskMade)
