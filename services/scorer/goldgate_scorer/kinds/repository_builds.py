"""Screens the patches that change a file in another language than Python. Each needs a build and a run of its own."""

import re
from collections.abc import Sequence

from goldgate_contracts import jobs
from goldgate_contracts.diffs import paths_of
from goldgate_contracts.evidence import OTHER_NAME, Candidate, Run
from goldgate_contracts.tasks import RepositoryTask
from goldgate_scorer.kinds.measured import MeasuredTask
from goldgate_scorer.kinds.protocol import Screening
from goldgate_scorer.kinds.repository_survey import files_after

_MAY_NEED_A_BUILD = re.compile(r".*\.(go|java|kt|scala|rs|[cm]?[jt]sx?|[ch](pp|xx)?|cc|cs|swift|pyx)")
"""JavaScript is among these, because its tests may load a bundle in place of the source."""
_BUDGET_SECONDS = 60
_MIN_RUNS = 10


def built_file(candidate: Candidate) -> str | None:
    """Return the file that sets the candidate apart from gold, if there is just one and it may need a build."""
    paths = paths_of(candidate.against_gold)
    return paths[0] if len(paths) == 1 and _MAY_NEED_A_BUILD.fullmatch(paths[0]) else None


def edited_file(candidate: Candidate) -> jobs.EditedFile:
    lines, number = [], 0
    for line in candidate.against_gold.split("\n"):
        if hunk := re.match(r"@@ -(\d+)", line):
            number = int(hunk[1])
        elif number and line.startswith(("-", " ")):
            lines += [number] if line[0] == "-" else []
            number += 1
    return jobs.EditedFile(solution=candidate.bare(), path=built_file(candidate) or "", lines=tuple(lines))


async def screen_builds(
    measured: MeasuredTask[RepositoryTask], survey: jobs.TreeSurveyed, candidates: Sequence[Candidate], seconds: float
) -> Screening:
    """`seconds` is a run's usual time. Changes without effect, and rewrites that do not compile, are dropped."""
    if not candidates:
        return Screening({})
    ordered = sorted(candidates, key=lambda candidate: candidate.role != "alternative")
    edited = tuple(map(edited_file, ordered))
    screened = await measured.ask(
        jobs.ScreenBuilds(
            bench=measured.run_context,
            task=measured.task,
            sources=files_after([file for file in survey.sources if any(each.path == file.path for each in edited)]),
            solutions=edited,
            least=_MIN_RUNS,
            most=int(_BUDGET_SECONDS / seconds),
            seconds=measured.allowance.screening_seconds,
        )
    )
    runs: dict[Candidate, Run | None] = {}
    for candidate, run in zip(ordered, screened.runs, strict=True):
        # Tests that no longer compile once a name has changed do reject that name.
        is_rewrite = candidate.role == "alternative" and candidate.family != OTHER_NAME
        is_invalid_rewrite = is_rewrite and run and run.outcome == "did_not_apply"
        if built_file(candidate) not in screened.without_effect and not is_invalid_rewrite:
            runs[candidate] = run
    gaps = [
        f"the tests pass even if {path} is made invalid, so they do not build or load it, and it got no mutants"
        for path in screened.without_effect
    ]
    on_the_fix = [run for each, run in runs.items() if each.role == "wrong" and not each.beside_the_fix]
    if None in on_the_fix:
        gaps.append(f"there was no time to build {on_the_fix.count(None)} of the {len(on_the_fix)} mutants of the fix")
    return Screening(runs, gaps=tuple(gaps))
