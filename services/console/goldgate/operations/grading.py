"""Asks the hardened grader for the rewards of a batch of completions."""

from collections import defaultdict
from collections.abc import Sequence

from goldgate.formats.completions import Completion, solution_in
from goldgate.log.connection import Connection
from goldgate_contracts.base import digest
from goldgate_contracts.repairs import GradingRequested, SolutionsGraded
from goldgate_contracts.tasks import SandboxName, Solution, Task


async def rewards(
    connection: Connection, tasks: Sequence[Task], completions: Sequence[Completion], sandbox: SandboxName | None
) -> list[float]:
    """Return 1.0 or 0.0 for each completion. `tasks` has the task of each, and they must be on the log."""
    task_hashes = [digest(task) for task in tasks]
    by_task = defaultdict[str, list[Solution]](list)
    for task_hash, task, completion in zip(task_hashes, tasks, completions, strict=True):
        by_task[task_hash].append(solution_in(completion, task))
    solutions = {task_hash: tuple(batch) for task_hash, batch in by_task.items()}
    graded = await connection.command(GradingRequested(solutions=solutions, sandbox=sandbox), SolutionsGraded)
    runs = {task_hash: iter(batch) for task_hash, batch in graded.runs.items()}
    return [float(next(runs[task_hash]).outcome == "passed") for task_hash in task_hashes]
