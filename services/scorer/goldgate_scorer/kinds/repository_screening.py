"""Runs a repository task's tests on the proposed patches.

A patch that swaps one statement of gold is tried in a fork of a test process that has already started, which is fast.
Any other needs a cold run, in a sandbox of its own, and there is time for only a few of those.
"""

from collections.abc import Collection, Sequence

from goldgate_contracts import jobs
from goldgate_contracts.evidence import Candidate, Run
from goldgate_contracts.tasks import RepositoryTask
from goldgate_scorer.kinds.measured import MeasuredTask, rounded_up
from goldgate_scorer.kinds.protocol import Screening
from goldgate_scorer.kinds.repository_builds import built_file, screen_builds
from goldgate_scorer.kinds.repository_survey import files_after

_COLD_BUDGET_SECONDS = 4
_COLD_BUDGET_SECONDS_WITHOUT_FORKS = 24
_MIN_FAMILIES = 5
"""Cold runs go over their budget until this many families of wrong solutions have been tried."""


def typical_seconds(gold_seconds: float) -> float:
    return rounded_up(gold_seconds, least=1.2, factor=1.6)


async def screen_patches(
    measured: MeasuredTask[RepositoryTask], survey: jobs.TreeSurveyed, candidates: Sequence[Candidate]
) -> Screening:
    built = [candidate for candidate in candidates if built_file(candidate)]
    with_builds = await screen_builds(measured, survey, built, typical_seconds(measured.baseline.seconds))
    others = await _screen_without_builds(measured, survey, [each for each in candidates if each not in built])
    return Screening({**others.runs, **with_builds.runs}, others.cold_only, with_builds.gaps)


async def _screen_without_builds(
    measured: MeasuredTask[RepositoryTask], survey: jobs.TreeSurveyed, candidates: Sequence[Candidate]
) -> Screening:
    wrong = [candidate for candidate in candidates if candidate.role == "wrong"]
    in_forks = await _screen_in_forks(measured, survey, [candidate for candidate in wrong if candidate.swap])
    runs = {
        candidate: Run(outcome=outcome)
        for candidate, outcome in in_forks.items()
        if outcome != "unsure" and outcome != "unseen"
    }
    unseen = {candidate for candidate in wrong if in_forks.get(candidate, "unseen") == "unseen"}

    # Those of which the forks saw nothing come first, because a cold run tells the most about them.
    undecided = [candidate for candidate in wrong if candidate not in runs]
    undecided.sort(key=lambda candidate: candidate not in unseen)
    cold = _choose_cold_runs(undecided, runs.keys(), measured.baseline.seconds)
    rewrites = [candidate for candidate in candidates if candidate.role == "alternative"]
    cheats = [candidate for candidate in candidates if candidate.role == "cheat"]
    # Cheats get a job of their own, so that the other jobs are the same with or without them.
    for group in cold, rewrites, cheats:
        runs.update(zip(group, await measured.grade(group, screening=True), strict=True))
    return Screening(
        runs={candidate: runs.get(candidate) for candidate in candidates}, cold_only=frozenset(unseen & runs.keys())
    )


async def _screen_in_forks(
    measured: MeasuredTask[RepositoryTask], survey: jobs.TreeSurveyed, candidates: Sequence[Candidate]
) -> dict[Candidate, jobs.Screened]:
    if not candidates or not survey.tests:
        return {}
    screened = await measured.ask(
        jobs.ScreenPatches(
            bench=measured.run_context,
            task=measured.task,
            sources=files_after(survey.sources),
            tests=files_after(survey.tests),
            swaps=tuple(candidate.swap for candidate in candidates if candidate.swap),
            seconds=measured.allowance.seconds,
            seconds_each=round(typical_seconds(measured.baseline.seconds), 1),
        )
    )
    return dict(zip(candidates, screened.results, strict=True))


def _choose_cold_runs(
    undecided: Sequence[Candidate], decided: Collection[Candidate], gold_seconds: float
) -> list[Candidate]:
    budget = _COLD_BUDGET_SECONDS if decided else _COLD_BUDGET_SECONDS_WITHOUT_FORKS
    chosen = list(undecided[: int(budget / typical_seconds(gold_seconds))])
    families = {candidate.family for candidate in (*decided, *chosen)}
    for candidate in undecided:
        if len(families) < _MIN_FAMILIES and candidate.family not in families:
            chosen.append(candidate)
            families.add(candidate.family)
    return chosen
