"""Terminal tasks: Harbor's folders, in which a script changes a machine and a verifier writes a reward.

The log stores one as a `RepositoryTask` whose grader is `harbor`. Task hashes depend on that, so it stays so.
"""

import re
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING

from goldgate_contracts.base import digest
from goldgate_contracts.kinds.repository import RepositoryTask, with_definitions
from goldgate_contracts.kinds.trials import TrialPlan
from goldgate_contracts.solutions import File, Solution

if TYPE_CHECKING:
    from goldgate_contracts.added_tests import AddedTest

GRADER = "harbor"
VERIFIER = "bash /tests/test.sh"
"""The `test_command` of a task whose owner has not given another."""
_STEP_HEADING = "# goldgate: step "


def trial_of(task: RepositoryTask) -> TrialPlan | None:
    """Return the whole trial of a terminal task, with the task's archives in its last step. Other tasks have none."""
    if task.grader != GRADER:
        return None
    trial = task.trial or TrialPlan()
    last = trial.steps[-1].model_copy(update={"tests": task.test_archive, "solution": task.solution_archive})
    return trial.model_copy(update={"steps": (*trial.steps[:-1], last)})


def script_of_steps(scripts: Mapping[str, str]) -> str:
    """Join the scripts of named steps into the one script that a solution has."""
    return "".join(f"{_STEP_HEADING}{name}\n" + script.removesuffix("\n") + "\n" for name, script in scripts.items())


def script_for_step(script: str, name: str) -> str:
    """Return the part of a script that runs in one step. A script that names no steps runs whole in each."""
    _, *parts = re.split(rf"^{_STEP_HEADING}(.+?)\r?$\n?", script, flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True)).get(name, "") if parts and name else script


def split_before_last_step(script: str) -> tuple[str, str]:
    """Return all that comes before the script of the last step, and that script."""
    headings = list(re.finditer(rf"^{_STEP_HEADING}.+\n", script, flags=re.MULTILINE))
    start = headings[-1].end() if headings else 0
    return script[:start], script[start:]


def beside_gold(task: RepositoryTask, script: str) -> str:
    """Mark a script as an altered gold, so that it finds the other files of the solution folder as gold does."""
    return script.removesuffix("\n") + f"\n{_key_to_solution_folder(task)}\n"


def may_see_solution_folder(task: RepositoryTask, script: str) -> bool:
    gold = task.gold.script
    return bool(gold) and (script.startswith(gold) or _key_to_solution_folder(task) in script)


def _key_to_solution_folder(task: RepositoryTask) -> str:
    """Only someone who has the folder can compute this line."""
    return f"# goldgate: altered from gold {digest(task.solution_archive)[:16]}"


def with_tests(task: RepositoryTask, tests: Sequence["AddedTest"], files: Sequence[File]) -> RepositoryTask:
    return task.model_copy(update={"appended_tests": with_definitions(task.appended_tests, tests)})


def with_gold(task: RepositoryTask, gold: Solution) -> RepositoryTask:
    """The solution folders belong to the old gold, so a solution that takes its place does not get them."""
    if gold == task.gold:
        return task
    trial = task.trial
    if trial:
        steps = tuple(step.model_copy(update={"solution": None}) for step in trial.steps)
        trial = trial.model_copy(update={"steps": steps})
    return task.model_copy(update={"gold": gold, "solution_archive": None, "trial": trial})
