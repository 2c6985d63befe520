"""Screens patches to files that may need a build.

A repository's tests may run without a new build, or never load a file, and then every mutant of it would pass. So each
file first gets a control: gold with that file made invalid. It must fail, and it shows what a failed build looks like.
"""

import time
from functools import cache
from pathlib import PurePosixPath
from typing import NamedTuple

from goldgate_contracts.evidence import Run
from goldgate_contracts.jobs import gate_builds as jobs
from goldgate_contracts.tasks import File, Solution
from goldgate_sandbox_gate.graders.tree import TreeGrader
from goldgate_sandbox_gate.running.workspace import Workspace
from goldgate_sandbox_gate.test_logs.results import worst_statuses

_WALL_SECONDS = 300
"""The time on the clock that the runs may take together, once there have been as many as the job needs."""
_INVALID = "\n@@ This line is valid in no language. @@\n"
_NOT_BUILT = Run(outcome="did_not_apply", log="it does not compile or load")


class _Trial(NamedTuple):
    run: Run
    statuses: dict[str, str]
    """Those of the listed tests alone, since any other may be flaky."""
    names_the_file: bool
    """Whether the log holds the changed file's name, as a compiler's error does."""

    def ends_like(self, control: "_Trial") -> bool:
        is_blamed = self.names_the_file or not control.names_the_file
        return self.run.outcome == "failed" and self.statuses == control.statuses and is_blamed


def screen(grader: TreeGrader, workspace: Workspace, job: jobs.ScreenBuilds) -> jobs.BuildsScreened:
    texts = {file.path: file.text or "" for file in job.sources}
    listed = {*job.task.fail_to_pass, *job.task.pass_to_pass, *job.task.statuses}

    # The job's limits follow from gold's CPU time, and a suite that sleeps takes far longer than that.
    started = time.monotonic()
    workspace.run(grader.install_tests(job.task.gold), grader.command(), workspace.limits.seconds)
    gold_seconds = time.monotonic() - started
    limit = max(job.least, min(job.most, int(_WALL_SECONDS / gold_seconds)))

    def attempt(solution: Solution, path: str) -> _Trial:
        ending = workspace.run(grader.install_tests(solution), grader.command(), job.seconds + gold_seconds)
        statuses = worst_statuses(result for result in grader.results_in(ending.output) if result[0] in listed)
        return _Trial(grader.verdict(solution, ending), statuses, PurePosixPath(path).name in ending.output)

    @cache
    def control(path: str) -> _Trial:
        gold = job.task.gold
        invalid = File(path=path, text=texts[path] + _INVALID)
        return attempt(gold.model_copy(update={"files": (*gold.files, invalid)}), path)

    runs: list[Run | None] = [None] * len(job.solutions)
    without_effect: dict[str, None] = {}
    tried = 0
    for position, edited in enumerate(job.solutions):
        if tried == limit:
            break
        if control(edited.path).run.outcome == "passed":
            without_effect[edited.path] = None
            continue
        trial = attempt(edited.solution, edited.path)
        runs[position] = _NOT_BUILT if trial.ends_like(control(edited.path)) else trial.run
        tried += 1
    return jobs.BuildsScreened(
        runs=tuple(runs), without_effect=tuple(without_effect), executions=1 + tried + control.cache_info().misses
    )
