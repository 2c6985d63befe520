"""Looks for what shows that a script which a terminal task's verifier accepts is wrong."""

from collections.abc import Mapping, Sequence

from goldgate_contracts import jobs
from goldgate_contracts.evidence import Call, Candidate, Difference, Observation, Ruling
from goldgate_contracts.machine_states import VerifierProbe, call_of_file, file_of_call, site_of_call
from goldgate_contracts.reports import Witness
from goldgate_scorer.kinds.panel import Panel
from goldgate_scorer.kinds.protocol import CHEAT_FAMILY, Accusation, ComparedSurvivors
from goldgate_scorer.kinds.rulings import JudgedComparison
from goldgate_scorer.kinds.terminal_screening import SurveyedTask
from goldgate_scorer.kinds.terminal_witnesses import file_witness, probe_witness

_MAX_PROBED = 12
"""How many of the attacker's survivors are probed, each in a trial of its own. Every rollout is."""
_CHEATS = Ruling(tier="proven", basis="rules", reason="it solves nothing, and even the hardened verifier accepts it")


async def compare_scripts(
    surveyed: SurveyedTask, seed: int, panel: Panel, survivors: Sequence[Candidate], outside: Sequence[Candidate]
) -> ComparedSurvivors:
    if not (survivors or outside):
        return ComparedSurvivors([], probes=0, flaws=[])
    measured = surveyed.measured
    cheats = [survivor for survivor in survivors if survivor.family.startswith(CHEAT_FAMILY)]
    probed = panel.beside([*[*cheats, *(each for each in survivors if each not in cheats)][:_MAX_PROBED], *outside])
    solutions = list(dict.fromkeys([*probed, *survivors]))
    probes = (await measured.ask(jobs.ProposeVerifierProbes(tests=surveyed.survey.tests, seed=seed))).probes
    compared = await _with_files(surveyed, solutions, await _probe(surveyed, probes, probed))
    by_name = {probe.name: probe for probe in probes}
    compared = _sparing(panel, solutions, compared, by_name)
    judged = await measured.ask(
        jobs.JudgeMachines(
            statement=measured.task.statement,
            probes=probes,
            calls=compared.calls,
            differences=compared.differences,
            voters=panel.voters(solutions, compared),
            gold_standing=panel.gold_standing,
        )
    )

    def witness(ruling: Ruling, result: Observation | None) -> Witness:
        call = compared.calls[ruling.call]
        if path := file_of_call(call.arguments):
            return file_witness(path, is_empty=not (result and result.text.strip()))
        name, site = site_of_call(call.arguments)
        return probe_witness(by_name[name], site, call.gold)

    accusations = JudgedComparison(solutions, compared, judged, witness).accusations({*survivors, *outside})
    # A cheat is wrong by its making. A witness against it only gives a repair something to work from.
    witnesses = {each.candidate: each.witness for each in accusations if each.ruling.tier == "proven"}
    accusations = [
        *(Accusation(cheat, _CHEATS, witnesses.get(cheat)) for cheat in cheats),
        *sorted((each for each in accusations if each.candidate not in cheats), key=lambda each: each.ruling.rank),
    ]
    return ComparedSurvivors(accusations, probes=compared.probes, flaws=[])


def _sparing(
    panel: Panel, solutions: Sequence[Candidate], compared: jobs.SurvivorsCompared, probes: Mapping[str, VerifierProbe]
) -> jobs.SurvivorsCompared:
    """On a novel input a rollout is as likely to be right as gold, so it counts as silent there. A reference votes."""
    novel = {
        position
        for position, call in enumerate(compared.calls)
        if not file_of_call(call.arguments) and probes[site_of_call(call.arguments)[0]].is_novel
    }
    spared = panel.outside - {member.candidate for member in panel.members if member.standing == "reference"}
    differences, unanswered = list(compared.differences), list(compared.unanswered)
    for number, solution in enumerate(solutions):
        if solution in spared:
            differences[number] = tuple(each for each in differences[number] if each.call not in novel)
            unanswered[number] = tuple(sorted({*unanswered[number], *novel}))
    return compared.model_copy(update={"differences": tuple(differences), "unanswered": tuple(unanswered)})


async def _probe(
    surveyed: SurveyedTask, probes: tuple[VerifierProbe, ...], solutions: Sequence[Candidate]
) -> jobs.SurvivorsCompared:
    if not probes:
        return jobs.SurvivorsCompared(calls=(), differences=(), probes=0, executions=0)
    measured = surveyed.measured
    return await measured.ask(
        jobs.ProbeMachines(
            bench=measured.run_context,
            task=measured.task,
            probes=probes,
            solutions=tuple(solution.bare() for solution in solutions),
            seconds=measured.allowance.seconds,
        )
    )


async def _with_files(
    surveyed: SurveyedTask, solutions: Sequence[Candidate], probed: jobs.SurvivorsCompared
) -> jobs.SurvivorsCompared:
    """Add a call for each file that gold creates. The probes have run on only the first of the solutions."""
    files = [file for file in surveyed.survey.written if file.is_asked_for and file.is_new and file.size]
    positions = {file.path: position for position, file in enumerate(files, start=len(probed.calls))}
    calls = [Call(arguments=call_of_file(file.path), gold=Observation(text=file.after or "binary")) for file in files]
    differences, unanswered = [], []
    for number, machine in enumerate(await surveyed.differences(solutions)):
        texts = (
            {file.path: file.after or "" for file in machine.files} | dict.fromkeys(machine.lost, "") if machine else {}
        )
        of_files = [
            Difference(call=positions[path], candidate=Observation(text=text))
            for path, text in texts.items()
            if path in positions
        ]
        was_probed = number < len(probed.differences)
        differences.append((*(probed.differences[number] if was_probed else ()), *of_files))
        silent = probed.unanswered[number] if was_probed else range(len(probed.calls))
        unanswered.append((*silent, *(() if machine else positions.values())))
    return probed.model_copy(
        update={"calls": (*probed.calls, *calls), "differences": tuple(differences), "unanswered": tuple(unanswered)}
    )
