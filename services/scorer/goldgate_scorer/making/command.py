"""Carries out `task from-commit`."""

from collections.abc import Iterator, Sequence

from goldgate_contracts import jobs
from goldgate_contracts.making import TaskMade, TaskRequested
from goldgate_contracts.tasks import RepositoryTask, Solution
from goldgate_infra.errors import GoldgateError
from goldgate_infra.failures import failure_reason
from goldgate_scorer.kinds.measured import rounded_up
from goldgate_scorer.making.sorting import SortedTests, sort_tests
from goldgate_scorer.workers.client import Workers, WorkFailedError

_TESTS_NAMED = 3
_ENVIRONMENT_OPTIONS = "--dependency, --requirements, --install, --python, --image or --test-command"
_STOPS = {
    "timed_out": "ran out of time",
    "out_of_memory": "ran out of memory",
    "output_limit": "printed too much",
    "did_not_apply": "did not start, because the fix does not apply to the built tree",
    "grader_failed": "did not start, because they could not be put into the built tree",
}


async def make_task(request: TaskRequested, workers: Workers) -> TaskMade:
    await workers.introduce(jobs.IntroduceGate)
    draft, run_context, remarks = await _built(request, workers)

    async def run_suite(solution: Solution, seconds: float | None) -> Sequence[jobs.SuiteResult]:
        job = jobs.RunSuite(bench=run_context, task=draft, solution=solution, runs=request.runs, seconds=seconds)
        return (await workers.ask(job)).results

    after = await run_suite(draft.gold, seconds=None)
    _check_suite_runs(after[-1], draft)
    # Without the fix a test may never end, and that is a failure like any other.
    seconds = rounded_up(5 * min(result.seconds for result in after), least=20, factor=2)
    before = await run_suite(Solution(), seconds)
    tests = sort_tests([result.statuses for result in before], [result.statuses for result in after])
    if not tests.fail_to_pass:
        raise GoldgateError(_why_no_test_shows_the_fix(tests, after[-1]))

    task = draft.model_copy(update={"fail_to_pass": (*tests.fail_to_pass,), "pass_to_pass": (*tests.pass_to_pass,)})
    grading = jobs.GradeCandidates(bench=run_context, task=task, solutions=(task.gold,), seconds=seconds)
    [gold] = (await workers.ask(grading)).runs
    if gold.outcome != "passed":
        raise GoldgateError(
            f"The fix passed the tests in {request.runs} runs, and then failed them ({failure_reason(gold)}). "
            "A test is flaky. Give more --runs, so that it is found and left out."
        )
    return TaskMade(
        task=task,
        environment=run_context.environment,
        flaky=tuple(tests.flaky),
        broken_by_fix=tuple(tests.broken_by_fix),
        always_failing=tuple(tests.always_failing),
        skipped=tuple(tests.skipped),
        remarks=(*remarks, *_remarks_on(tests, before[-1])),
    )


async def _built(request: TaskRequested, workers: Workers) -> tuple[RepositoryTask, jobs.RunContext, list[str]]:
    """Settle the draft's Python and its packages, and have its environment built. The last item holds remarks."""
    draft = request.draft
    sandbox = jobs.sandbox_for(draft, request.sandbox)

    def changed(**fields: object) -> RepositoryTask:
        return draft.model_copy(update={"environment": draft.environment.model_copy(update=fields)})

    try:
        if request.pythons:
            search = jobs.FindPython(occasion=workers.command_id, sandbox=sandbox, versions=request.pythons)
            draft = changed(python=(await workers.ask(search)).version)
        run_context = await workers.prepare(draft, sandbox)
    except WorkFailedError as error:
        raise GoldgateError(f"The task cannot run. {error}\nTo change it, give {_ENVIRONMENT_OPTIONS}.") from error
    if not request.pin_packages:
        return draft, run_context, []
    listed = await workers.ask(jobs.ListPackages(bench=run_context, task=draft))
    direct = [dependency for dependency in draft.environment.dependencies if "://" in dependency]
    pinned = changed(dependencies=(*listed.releases, *direct))
    try:
        return pinned, await workers.prepare(pinned, sandbox), []
    except WorkFailedError as error:
        return draft, run_context, [f"The packages are not pinned, so a later build may differ. With pins: {error}"]


def _check_suite_runs(result: jobs.SuiteResult, draft: RepositoryTask) -> None:
    if result.stopped:
        raise GoldgateError(f"With the fix, the tests {_STOPS[result.stopped]}.{_ending(result)}")
    if not result.statuses:
        raise GoldgateError(
            f"With the fix, the log of `{draft.test_command}` holds no result of a test in the format "
            f"{draft.log_format!r}.{_ending(result)}\nGive --log-format, {_ENVIRONMENT_OPTIONS}."
        )


def _why_no_test_shows_the_fix(tests: SortedTests, after: jobs.SuiteResult) -> str:
    lines = ["No test fails without the fix and passes with it."]
    for group, what in (
        (tests.pass_to_pass, "Passing even without the fix"),
        (tests.flaky, "Flaky"),
        (tests.skipped, "Skipped or expected to fail"),
        ([*tests.always_failing, *tests.broken_by_fix], "Failing with the fix"),
    ):
        if group:
            more = ", and others" if len(group) > _TESTS_NAMED else ""
            lines.append(f"{what} ({len(group):,}): {', '.join(group[:_TESTS_NAMED])}{more}.")
    if tests.always_failing or tests.broken_by_fix:
        lines[-1] += _ending(after)
        lines.append(f"If the environment lacks something, give {_ENVIRONMENT_OPTIONS}.")
    return "\n".join(lines)


def _remarks_on(tests: SortedTests, before: jobs.SuiteResult) -> Iterator[str]:
    if before.stopped:
        yield f"Without the fix, the tests {_STOPS[before.stopped]}, so an audit will be slow to show that they fail."
    elif unreported := sum(test not in before.statuses for test in tests.fail_to_pass):
        yield (
            f"Without the fix, {unreported:,} of the tests in FAIL_TO_PASS give no result, because their file does not "
            "load or compile, or an earlier test crashes. If they use a new name, the statement must give it."
        )


def _ending(result: jobs.SuiteResult) -> str:
    return " The log ends with:\n" + "\n".join(f"    {line}" for line in result.log.split("\n"))
