"""Looks for a test on which a patch that passes a repository task's tests differs from gold."""

from collections.abc import Mapping, Sequence

from goldgate_contracts import jobs
from goldgate_contracts.evidence import Call, Candidate, Observation, Ruling
from goldgate_contracts.probes import Probe, place_of, witness_patch
from goldgate_contracts.reports import Witness
from goldgate_contracts.syntax import changed_functions
from goldgate_contracts.tasks import File, RepositoryTask
from goldgate_scorer.kinds import leaks
from goldgate_scorer.kinds.measured import MeasuredTask
from goldgate_scorer.kinds.panel import Panel
from goldgate_scorer.kinds.protocol import ComparedSurvivors, Shows, TaskFlaw
from goldgate_scorer.kinds.repository_survey import files_after, ordered_test_files
from goldgate_scorer.kinds.rulings import JudgedComparison

_MAX_FILES_PROBED_FOR_OTHERS = 4


async def compare_patches(
    measured: MeasuredTask[RepositoryTask],
    survey: jobs.TreeSurveyed,
    others: jobs.ChangesSurveyed,
    seed: int,
    panel: Panel,
    *,
    forked: Sequence[Candidate],
    cold: Sequence[Candidate],
) -> ComparedSurvivors:
    """Probe some survivors in forks and some cold. The judge is asked even with none, as it also looks for leaks."""
    suspects = {*forked, *cold}
    cold = panel.beside(cold)
    survivors = [*forked, *cold]
    test_texts = {file.path: file.text or "" for file in ordered_test_files(survey, others.related)}
    probes = await _propose_probes(measured, survey, others, seed) if survivors else ()
    if probes:
        compared = await measured.ask(_probing_job(measured, survey, others, probes, test_texts, forked, cold))
    else:
        compared = jobs.SurvivorsCompared(calls=(), differences=tuple(() for _ in survivors), probes=0, executions=0)

    telling_ids = {place_of(call.arguments)[0] for call in compared.calls}
    telling_probes = {probe.id: probe for probe in probes if probe.id in telling_ids}
    judged = await measured.ask(
        jobs.JudgePatches(
            statement=measured.task.statement,
            sources=survey.sources,
            probes=tuple(telling_probes.values()),
            calls=compared.calls,
            differences=compared.differences,
            voters=panel.voters(survivors, compared),
            gold_standing=panel.gold_standing,
            independent=tuple(position for position, each in enumerate(survivors) if panel.is_independent(each)),
        )
    )

    def witness(ruling: Ruling, result: Observation | None) -> Witness:
        return _witness(compared.calls[ruling.call], result, telling_probes, test_texts)

    comparison = JudgedComparison(survivors, compared, judged, witness)
    return ComparedSurvivors(
        accusations=sorted(comparison.accusations(suspects), key=lambda accusation: accusation.ruling.rank),
        probes=compared.probes,
        flaws=[*comparison.suspicions_of_gold(), *_leak_flaws(survey, judged)],
        better_stand_in=comparison.better_stand_in,
    )


async def _propose_probes(
    measured: MeasuredTask[RepositoryTask], survey: jobs.TreeSurveyed, others: jobs.ChangesSurveyed, seed: int
) -> tuple[Probe, ...]:
    job = jobs.ProposeTests(
        sources=survey.sources,
        tests=survey.tests,
        related=tuple(dict.fromkeys([*survey.related, *others.related[:_MAX_FILES_PROBED_FOR_OTHERS]])),
        fail_to_pass=measured.task.fail_to_pass,
        seed=seed,
        statement=measured.task.statement,
        changed_by_others=others.sources,
    )
    return (await measured.ask(job)).probes


def _probing_job(
    measured: MeasuredTask[RepositoryTask],
    survey: jobs.TreeSurveyed,
    others: jobs.ChangesSurveyed,
    probes: tuple[Probe, ...],
    test_texts: Mapping[str, str],
    forked: Sequence[Candidate],
    cold: Sequence[Candidate],
) -> jobs.ComparePatches:
    paths = dict.fromkeys(probe.file for probe in probes)
    changes = *survey.sources, *others.sources
    watched = dict.fromkeys(name for file in changes for name in changed_functions(file.path, file.before, file.after))
    return jobs.ComparePatches(
        bench=measured.run_context,
        task=measured.task,
        files=tuple(File(path=path, text=test_texts[path]) for path in paths),
        probes=probes,
        watched=tuple(watched),
        sources=files_after(survey.sources),
        swaps=tuple(survivor.swap for survivor in forked if survivor.swap),
        beside_the_fix=tuple(position for position, survivor in enumerate(forked) if survivor.beside_the_fix),
        solutions=tuple(survivor.bare() for survivor in cold),
        seconds=measured.allowance.seconds,
    )


def _witness(
    call: Call, result: Observation | None, probes: Mapping[str, Probe], test_texts: Mapping[str, str]
) -> Witness:
    probe_id, site, visit = place_of(call.arguments)
    probe = probes[probe_id]
    test = witness_patch(test_texts[probe.file], probe, site, visit, call.gold.text)
    return Witness(
        test=test,
        where=probe.describe(site),
        shows=shows(call.gold, call.unpatched),
        gold=str(call.gold),
        candidate=str(result) if result else None,
    )


def shows(gold: Observation | None, unpatched: Observation | None) -> Shows:
    return "regression" if unpatched == gold else "unmet_requirement"


def _leak_flaws(survey: jobs.TreeSurveyed, judged: jobs.DifferencesJudged) -> list[TaskFlaw]:
    rulings = [leaks.ruling_on(leak) for leak in survey.leaks]
    if judged.leak:
        rulings.append(judged.leak)
    return [TaskFlaw("leak", ruling) for ruling in rulings]
