"""Says what an audit of a function task could not look at, so that the task is not passed as sound."""

import re
from collections.abc import Sequence

from goldgate_contracts import jobs
from goldgate_contracts.evidence import Candidate
from goldgate_contracts.syntax import changed_definitions
from goldgate_contracts.tasks import FunctionTask
from goldgate_contracts.text import shortened
from goldgate_infra.scenarios.extraction import scenarios_in
from goldgate_infra.scenarios.scenario import Scenario
from goldgate_scorer.kinds.measured import MeasuredTask


def gaps_in(
    measured: MeasuredTask[FunctionTask], survivors: Sequence[Candidate], compared: jobs.SurvivorsCompared
) -> tuple[str, ...]:
    gaps = []
    if not compared.probes:
        gaps.append("goldgate could not probe this task: it found no input of its own on which gold gives a result")
    elif survivors and _only_repeat_the_tests(measured.task, compared):
        gaps.append("altered solutions pass the tests, and goldgate found no way to vary the tests' inputs")
    elif compared.reached is not None and (unreached := _unreached(measured.task, survivors, compared.reached)):
        names = shortened(", ".join(unreached), 100)
        gaps.append(f"solutions with changes in {names} pass the tests, and no probe reached that code")
    opaque = sum(call.gold.text.endswith(" object>") for call in compared.calls)
    if survivors and 2 * opaque > compared.probes:
        gaps.append("gold returns objects that goldgate cannot look into, so altered solutions may differ unseen")
    hardened = measured.baseline.hardened
    if hardened and hardened.outcome != "passed":
        cause = hardened.log.rpartition("\n")[2] or hardened.outcome
        gaps.append(f"goldgate cannot harden this task: its hardened grader rejects gold ({shortened(cause, 100)})")
    return tuple(gaps)


def _only_repeat_the_tests(task: FunctionTask, compared: jobs.SurvivorsCompared) -> bool:
    answered = [call.arguments for call in compared.calls if call.gold.how != "raised"]
    if not all(map(Scenario.from_text, answered)):
        return False
    return set(answered) <= {scenario.text for scenario in scenarios_in(task)}


def _unreached(task: FunctionTask, survivors: Sequence[Candidate], reached: Sequence[str]) -> list[str]:
    """Return the functions in which a survivor differs and no probe ran. One that nothing mentions is dead code."""
    gold = task.problem.gold
    own = {function.name for _, function in changed_definitions("", gold) if function} - set(reached)
    text = "\n".join([task.problem.specification, task.tests, re.sub(r"\bdef \w+", "", gold)])
    needed = own & set(re.findall(r"\w+", text))
    changes = (changed_definitions(gold, survivor.source) for survivor in survivors if needed)
    return sorted(needed & {function.name for changed in changes for _, function in changed if function})
