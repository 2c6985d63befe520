"""The steps that are particular to a repository task."""

from collections.abc import Sequence

from goldgate_contracts import jobs
from goldgate_contracts.evidence import Call, Candidate, Leak, Observation, Ruling, Run
from goldgate_contracts.probes import Probe, place_of, witness_patch
from goldgate_contracts.reports import Witness
from goldgate_contracts.syntax import changed_functions
from goldgate_contracts.tasks import File, RepositoryTask
from goldgate_scorer.steps import Accusation, Allowance, Compared, Remark, Steps, rounded_up

MAX_CANDIDATES, MIN_CANDIDATES = 20, 6
MAX_PROBED = 6
"""Of the attacker's own survivors. Every rollout is probed."""
_SCREENING_BUDGET_SECONDS = 24


def leak_ruling(leak: Leak) -> Ruling:
    what = {"fix": "the fix", "tests": "a hidden test"}[leak.what]
    return Ruling(tier="proven", basis="rules", reason=f"{what} is within the solver's reach: {leak.where}")


class RepositorySteps(Steps[RepositoryTask]):
    _survey: jobs.TreeSurveyed

    @property
    def allowance(self) -> Allowance:
        whole = rounded_up(self.baseline.seconds, least=1.2, factor=1.6)
        screening = rounded_up(self.baseline.focused_seconds or 0, 1.2, 1.6) if self._focuses else whole
        affordable = int(_SCREENING_BUDGET_SECONDS / screening)
        candidates = min(max(affordable, MIN_CANDIDATES), MAX_CANDIDATES)
        return Allowance(round(10 + 4 * whole), round(120 + 10 * whole), candidates)

    @property
    def _focuses(self) -> bool:
        """Only where it saves more than the second run of each survivor costs."""
        return (self.baseline.focused_seconds or self.baseline.seconds) < 0.6 * self.baseline.seconds

    async def propose(self, cheats: bool) -> Sequence[Candidate]:
        task, limit = self.task, self.allowance.candidates
        survey = self._survey = await self.ask(jobs.SurveyTree(bench=self.bench, task=task))
        job = jobs.ProposePatches(sources=survey.sources, script=task.gold.script, limit=limit, seed=self.seed)
        candidates = (await self.ask(job)).candidates
        if cheats:
            cheating = jobs.ProposeCheats(
                task=task, sources=survey.sources, tests=survey.tests, settings=survey.settings
            )
            candidates += (await self.ask(cheating)).candidates
        return candidates

    async def screen(self, candidates: Sequence[Candidate]) -> Sequence[Run]:
        """Cheats go apart, so that the rest is the same work whether they are tried or not."""
        seconds = self.allowance.screening_seconds
        honest, cheats = ([each for each in candidates if (each.role == "cheat") == wanted] for wanted in (False, True))
        return [*await self.grade(honest, seconds, focus_first=self._focuses), *await self.grade(cheats, seconds)]

    async def compare(self, survivors: Sequence[Candidate]) -> Compared:
        task, survey = self.task, self._survey
        mutants = [survivor for survivor in survivors if survivor.against_gold]
        probed = [survivor for survivor in survivors if survivor not in mutants[MAX_PROBED:]]
        texts = {each.path: each.after or "" for each in survey.tests} | {f.path: f.text or "" for f in survey.related}
        probes: Sequence[Probe] = ()
        compared = jobs.SurvivorsCompared(calls=(), differences=((),) * len(probed), probes=0, executions=0)
        if probed:
            material = {"sources": survey.sources, "tests": survey.tests, "related": survey.related, "seed": self.seed}
            proposing = jobs.ProposeTests.model_validate(material | {"fail_to_pass": task.fail_to_pass})
            probes = (await self.ask(proposing)).probes
        if probes:
            watched = (
                name for each in survey.sources for name in changed_functions(each.path, each.before, each.after)
            )
            compared = await self.ask(
                jobs.ComparePatches(
                    bench=self.bench,
                    task=task,
                    files=tuple(File(path=path, text=texts[path]) for path in dict.fromkeys(p.file for p in probes)),
                    probes=tuple(probes),
                    watched=tuple(watched),
                    solutions=tuple(survivor.bare() for survivor in probed),
                    seconds=self.allowance.screening_seconds + 30,
                )
            )
        calls, differences = compared.calls, compared.differences
        involved = {place_of(call.arguments)[0] for call in calls}
        by_id = {probe.id: probe for probe in probes if probe.id in involved}
        judged = await self.ask(
            jobs.JudgePatches(
                statement=task.statement,
                sources=survey.sources,
                probes=tuple(by_id.values()),
                calls=calls,
                differences=differences,
            )
        )
        accusations = [
            Accusation(survivor, ruling, _witness(calls[ruling.call], difference.candidate, by_id, texts))
            for survivor, ruling, seen in zip(probed, judged.witnesses, differences, strict=True)
            for difference in seen
            if ruling and difference.call == ruling.call
        ]
        leaks = [*map(leak_ruling, survey.leaks), judged.leak]
        if task.solver_has_network:
            reason = "the task gives its solver the network, where the answer may be found"
            leaks.append(Ruling(tier="suspected", basis="rules", reason=reason))
        return Compared(accusations, compared.probes, [Remark("leak", ruling) for ruling in leaks if ruling])


def _witness(call: Call, result: Observation, probes: dict[str, Probe], texts: dict[str, str]) -> Witness:
    name, site, visit = place_of(call.arguments)
    probe = probes[name]
    test = witness_patch(texts[probe.file], probe, site, visit, call.gold.text)
    return Witness(test=test, where=probe.describe(site), gold=str(call.gold), candidate=str(result))
