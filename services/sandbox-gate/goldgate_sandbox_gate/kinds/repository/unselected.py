"""Runs the tests that a repository has and its task does not list. It goes by the runner's log, so by no language."""

from collections.abc import Collection, Mapping, Sequence

from goldgate_contracts.evidence import SCRIPT_PASSES, Observation, UnselectedTest
from goldgate_contracts.jobs import gate_repositories as jobs
from goldgate_contracts.tasks import File, Solution
from goldgate_sandbox_gate.graders.tree import TreeGrader
from goldgate_sandbox_gate.kinds.repository.inspecting import read_files
from goldgate_sandbox_gate.running.scripts import Script, touched_paths
from goldgate_sandbox_gate.running.workspace import CommandResult, Workspace
from goldgate_sandbox_gate.test_logs.results import FAILURES, matching_ids, worst_statuses

_SECONDS_PER_FILE = 15
"""A file on which one of gold's processes needs more CPU time than this is left out."""
_SECONDS_IN_ALL = 30
"""No further file is begun once gold has spent this much CPU time."""
_MAX_BROKEN = 20


def run_all(grader: TreeGrader, workspace: Workspace, job: jobs.RunUnselectedTests) -> jobs.UnselectedTestsRun:
    suite = _Suite(grader, workspace, job.seconds)
    file_of = suite.passing_on_gold(job.files)
    files = list(dict.fromkeys(file_of.values()))
    failing = [suite.failing(solution, files, file_of) for solution in job.solutions]
    # Some tests fail by chance, or only because their files now run together.
    unreliable = set(suite.failing(job.task.gold, files, file_of) if any(failing) else ())
    broken = [
        [UnselectedTest(file=file_of[test], id=test) for test in tests if test not in unreliable] for tests in failing
    ]
    return jobs.UnselectedTestsRun(
        passing=len(file_of) - len(unreliable),
        broken=tuple(tuple(tests[:_MAX_BROKEN]) for tests in broken),
        executions=suite.executions,
    )


def run_one(
    grader: TreeGrader, workspace: Workspace, test: UnselectedTest, solution: Solution, seconds: float
) -> Observation | None:
    """Run the test's whole file, as the test may rely on the others. Return None if a limit ended the run."""
    ending = _Suite(grader, workspace, seconds).run(solution, [test.file])
    if ending.stopped:
        return None
    status = worst_statuses(grader.results_in(ending.output)).get(test.id, "never reported")
    return Observation(text=SCRIPT_PASSES if status == "PASSED" else status.lower())


class _Suite:
    def __init__(self, grader: TreeGrader, workspace: Workspace, seconds: float) -> None:
        self._grader = grader
        self._workspace = workspace
        self._seconds = seconds
        self.executions = 0

    def passing_on_gold(self, files: Sequence[str]) -> dict[str, str]:
        """Return the file of each unlisted test that gold passes. Not every runner's log names a test's file."""
        task = self._grader.task
        file_of: dict[str, str] = {}
        spent = 0.0
        for file in files:
            if spent >= _SECONDS_IN_ALL:
                break
            ending = self.run(task.gold, [file], cpu_seconds=_SECONDS_PER_FILE)
            spent += ending.seconds
            statuses = self._statuses(ending)
            listed = _matches([*task.fail_to_pass, *task.pass_to_pass, *task.statuses], statuses)
            if ending.seconds < _SECONDS_PER_FILE:
                passing = (test for test, status in statuses.items() if status == "PASSED" and test not in listed)
                file_of = dict.fromkeys(passing, file) | file_of
        return file_of

    def failing(self, solution: Solution, files: Sequence[str], tests: Collection[str]) -> list[str]:
        """Return those of the tests that fail, and then those that never ran, as when their file cannot be loaded."""
        if not files:
            return []
        ending = self.run(solution, files)
        statuses = self._statuses(ending)
        failed = [test for test in sorted(tests) if statuses.get(test) in FAILURES]
        return [] if ending.stopped else [*failed, *(test for test in sorted(tests) if test not in statuses)]

    def run(self, solution: Solution, files: Sequence[str], cpu_seconds: int | None = None) -> CommandResult:
        """The files run as the repository has them, whatever the solution has done to them."""
        script = self._grader.install_tests(solution)
        if touched := sorted(set(touched_paths(solution)) & set(files) - set(self._grader.test_paths())):
            originals = read_files(self._workspace, Script.begin(self._grader.task), touched)
            script.write([File(path=path, text=text) for path, text in originals.items()], "grader_failed")
        script.add('export PYTEST_ADDOPTS="$PYTEST_ADDOPTS --continue-on-collection-errors"')
        if cpu_seconds:
            script.add(f"ulimit -S -t {cpu_seconds}")
        self.executions += 1
        return self._workspace.run(script, self._grader.command_for(files), self._seconds)

    def _statuses(self, ending: CommandResult) -> dict[str, str]:
        return {} if ending.stopped else worst_statuses(self._grader.results_in(ending.output))


def _matches(listed: Sequence[str], statuses: Mapping[str, str]) -> set[str]:
    return {match for test in listed for match in matching_ids(test, statuses)}
