"""Looks for a test of a Go task, with one literal changed, on which a patch that passes differs from gold."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from goldgate_contracts import jobs
from goldgate_contracts.evidence import Candidate, Observation, Ruling
from goldgate_contracts.kinds import go_probes
from goldgate_contracts.probes import place_of
from goldgate_contracts.reports import Witness
from goldgate_contracts.tasks import File, RepositoryTask
from goldgate_scorer.kinds.measured import MeasuredTask
from goldgate_scorer.kinds.panel import Panel
from goldgate_scorer.kinds.protocol import Accusation
from goldgate_scorer.kinds.repository_builds import built_file, edited_file
from goldgate_scorer.kinds.rulings import JudgedComparison

_MAX_PROBED = 12
"""Each survivor costs a build of its own."""
_PLACES_NAMED = 3


class GoComparison(NamedTuple):
    accusations: Sequence[Accusation] = ()
    probes: int = 0
    reached: Collection[Candidate] = ()
    """The solutions whose whole change the probes ran."""


async def compare_in_go(
    measured: MeasuredTask[RepositoryTask],
    survey: jobs.TreeSurveyed,
    test_files: Sequence[File],
    seed: int,
    panel: Panel,
    *,
    survivors: Sequence[Candidate],
    outside: Sequence[Candidate],
) -> GoComparison:
    files = [file for file in test_files if file.path.endswith(go_probes.TEST_SUFFIX) and file.text]
    suspects = [*[each for each in survivors if (built_file(each) or "").endswith(".go")][:_MAX_PROBED], *outside]
    if not files or not suspects:
        return GoComparison()
    task = measured.task
    related = tuple(file for file in files if all(file.path != own.path for own in survey.tests))
    proposed = await measured.ask(
        jobs.ProposeGoTests(
            sources=survey.sources, tests=survey.tests, related=related, fail_to_pass=task.fail_to_pass, seed=seed
        )
    )
    probes = {probe.id: probe for probe in proposed.probes}
    solutions = panel.beside(suspects)
    ran = await measured.ask(
        jobs.CompareGoPatches(
            bench=measured.run_context,
            task=task,
            files=tuple(files),
            probes=proposed.probes,
            solutions=tuple(map(edited_file, solutions)),
            seconds=measured.allowance.seconds,
        )
    )
    compared = jobs.SurvivorsCompared(
        calls=ran.calls, differences=ran.differences, unanswered=ran.unanswered, probes=ran.probes, executions=0
    )
    telling = [probes[place_of(call.arguments)[0]] for call in ran.calls]
    judged = await measured.ask(
        jobs.JudgePatches(
            statement=task.statement,
            sources=survey.sources,
            probes=tuple(telling),
            calls=ran.calls,
            differences=ran.differences,
            voters=panel.voters(solutions, compared),
            gold_standing=panel.gold_standing,
        )
    )
    texts = {file.path: file.text or "" for file in files}

    def witness(ruling: Ruling, result: Observation | None) -> Witness:
        probe = telling[ruling.call]
        return Witness(
            test=go_probes.witness_patch(texts[probe.file], probe, ran.calls[ruling.call].gold),
            where=probe.describe("end"),
            gold=str(ran.calls[ruling.call].gold),
            candidate=str(result) if result else None,
        )

    accusations = JudgedComparison(solutions, compared, judged, witness).accusations(suspects)
    return GoComparison(
        accusations=sorted(accusations, key=lambda accusation: accusation.ruling.rank),
        probes=ran.probes,
        reached={solution for solution, is_reached in zip(solutions, ran.reached, strict=True) if is_reached},
    )


def gap_for(unprobed: Sequence[Candidate]) -> tuple[str, ...]:
    """Say where the survivors are that no new input has tried, so that their task is never called `keep`."""
    if not unprobed:
        return ()
    edits = map(edited_file, unprobed)
    places = list(dict.fromkeys(":".join([each.path, *map(str, each.lines[:1])]) for each in edits))
    named = ", ".join(places[:_PLACES_NAMED]) + (" and elsewhere" if len(places) > _PLACES_NAMED else "")
    subject = "1 altered solution passes" if len(unprobed) == 1 else f"{len(unprobed)} altered solutions pass"
    return (f"{subject}, and no new input could be tried on the code in {named}",)
