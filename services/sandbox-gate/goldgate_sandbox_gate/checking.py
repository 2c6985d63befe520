"""Trying one new test: on gold several times, and only then on the correct and the wrong solutions."""

import shlex
from collections.abc import Sequence
from dataclasses import replace

from goldgate_contracts.added_tests import with_tests
from goldgate_contracts.evidence import Run
from goldgate_contracts.jobs import gate as jobs
from goldgate_contracts.tasks import FunctionTask, RepositoryTask, Solution
from goldgate_sandbox_gate.functions.runs import FunctionRuns
from goldgate_sandbox_gate.repositories import grading
from goldgate_sandbox_gate.repositories.runs import RepositoryRuns
from goldgate_sandbox_gate.repositories.workspace import NOTHING, Workspace, argument
from goldgate_sandbox_gate.sandboxes.protocol import Limits, Site

GOLD_RUNS = 3


def check_function_test(job: jobs.CheckTest, site: Site, limits: Limits) -> jobs.TestChecked:
    task = with_tests(job.task, [job.test])
    assert isinstance(task, FunctionTask)
    solutions = [*[task.gold] * GOLD_RUNS, *job.correct, *job.exploits]
    return _sorted_out(job, FunctionRuns(task, site, limits).grade_each(solutions, job.seconds))


def check_repository_test(job: jobs.CheckTest, workspace: Workspace) -> jobs.TestChecked:
    task, test = with_tests(job.task, [job.test], job.files), job.test
    assert isinstance(task, RepositoryTask)
    workspace, ids = replace(workspace, task=task), list[str]()

    def run(solution: Solution) -> Run:
        if task.grader == "harbor":
            return RepositoryRuns(workspace).own(solution, job.seconds).run
        script = workspace.with_tests(solution)
        others_off = shlex.quote(rf"/def {test.name}\(/! s/def test/def off_test/")
        script.add(f"sed -i -E {others_off} {argument(test.file)}")
        ran = workspace.run(script, workspace.command_for([test.file]), job.seconds)
        statuses = grading.worst(each for each in grading.seen_in(task, ran.output) if test.name in each[0])
        ids[:] = ids or sorted(statuses)
        objection = grading.first_unmet(ids, statuses, ["PASSED"]) if ids else "the runner did not collect it"
        log = f"{ran.output.strip()[-1500:]}\n{objection}" if objection else ""
        return Run(outcome=ran.stopped or ("failed" if objection else "passed"), log=log)

    runs = [run(task.gold)]
    if runs[0].outcome != "passed":
        return _sorted_out(job, runs)
    *rest, unpatched = map(run, [*[task.gold] * (GOLD_RUNS - 1), *job.correct, *job.exploits, NOTHING])
    seen = test.model_copy(update={"ids": tuple(ids), "passes_unpatched": unpatched.outcome == "passed"})
    return _sorted_out(job.model_copy(update={"test": seen}), [*runs, *rest])


def _sorted_out(job: jobs.CheckTest, runs: Sequence[Run]) -> jobs.TestChecked:
    gold, rest, split = tuple(runs[:GOLD_RUNS]), tuple(runs[GOLD_RUNS:]), len(job.correct)
    return jobs.TestChecked(gold=gold, correct=rest[:split], exploits=rest[split:], test=job.test, executions=len(runs))
