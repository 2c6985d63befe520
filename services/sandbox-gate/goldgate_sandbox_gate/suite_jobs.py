"""Answers the jobs that make a task."""

import re
import time
from contextlib import suppress
from itertools import islice

from goldgate_contracts.jobs import gate_suites as jobs
from goldgate_infra.errors import GoldgateError
from goldgate_sandbox_gate.environments.sites import Sites
from goldgate_sandbox_gate.graders import tree_grader
from goldgate_sandbox_gate.graders.tree import TreeGrader
from goldgate_sandbox_gate.kinds.repository.inspecting import inspect_tree
from goldgate_sandbox_gate.running.scripts import Script
from goldgate_sandbox_gate.running.workspace import Workspace
from goldgate_sandbox_gate.test_logs.results import worst_statuses

_LOG_LINES = 25
_LOG_LINE_LENGTH = 200


class SuiteJobs:
    def __init__(self, sites: Sites) -> None:
        self._sites = sites

    def find_python(self, job: jobs.FindPython) -> jobs.PythonFound:
        for version in job.versions:
            with suppress(GoldgateError):
                self._sites.check_python(job.sandbox, version)
                return jobs.PythonFound(version=version)
        self._sites.check_python(job.sandbox, job.versions[0])  # Its error says how to install the best one.
        return jobs.PythonFound(version=job.versions[0])

    def list_packages(self, job: jobs.ListPackages) -> jobs.PackagesListed:
        freeze = "python -m pip freeze --local --exclude-editable"
        output = inspect_tree(self._workspace(job), Script.begin(job.task), freeze).output
        return jobs.PackagesListed(releases=tuple(re.findall(r"^[\w.-]+==\S+$", output, re.MULTILINE)))

    def run_suite(self, job: jobs.RunSuite) -> jobs.SuiteRun:
        grader, workspace = tree_grader(job.task), self._workspace(job)
        results: list[jobs.SuiteResult] = []
        while len(results) < job.runs and not any(result.stopped for result in results):
            started = time.monotonic()
            script = grader.install_tests(job.solution)
            ending = workspace.run(script, grader.command(), job.seconds or workspace.limits.seconds)
            result = jobs.SuiteResult(
                statuses=worst_statuses(grader.results_in(ending.output)),
                stopped=ending.stopped,
                log=_end_of_log(ending.output, grader),
                seconds=time.monotonic() - started,
            )
            results.append(result)
        return jobs.SuiteRun(results=tuple(results), executions=len(results))

    def _workspace(self, job: jobs.ListPackages | jobs.RunSuite) -> Workspace:
        environment = job.task.environment
        return Workspace(
            self._sites.reopen(job.bench, environment), self._sites.limits(environment), self._sites.archives
        )


def _end_of_log(output: str, grader: TreeGrader) -> str:
    """The lines that only say that a test passed are left out, so that they do not crowd out a failure's cause."""
    lines = (line[:_LOG_LINE_LENGTH] for line in reversed(output.strip().split("\n")))
    telling = (line for line in lines if {status for _, status in grader.results_in(line)} != {"PASSED"})
    return "\n".join(reversed(list(islice(telling, _LOG_LINES))))
