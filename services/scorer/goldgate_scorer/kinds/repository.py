"""The steps that are particular to a repository task."""

from collections.abc import Sequence

from goldgate_contracts import jobs
from goldgate_contracts.evidence import Call, Candidate, FileChange, Leak, Observation, Ruling, Run
from goldgate_contracts.models import PromptContext
from goldgate_contracts.probes import Probe, place_of, witness_patch
from goldgate_contracts.reports import Witness
from goldgate_contracts.syntax import changed_functions
from goldgate_contracts.tasks import File, RepositoryTask
from goldgate_scorer.kinds.protocol import Accusation, Allowance, Compared, Remark, Steps, rounded_up
from goldgate_scorer.kinds.repository_excerpts import repository_brief

MAX_CANDIDATES = 80
_COLD_SECONDS, _COLD_SECONDS_WITHOUT_FORKS = 4, 24
"""For the candidates that forks could not decide."""
_MIN_ATTEMPTS = 5
_PROBED_COLD = 3
"""Of the survivors that no fork could try."""


def leak_ruling(leak: Leak) -> Ruling:
    what = {"fix": "the fix", "tests": "a hidden test"}[leak.what]
    return Ruling(tier="proven", basis="rules", reason=f"{what} is within the solver's reach: {leak.where}")


class RepositorySteps(Steps[RepositoryTask]):
    claims_per_round = 2
    _survey: jobs.TreeSurveyed
    _unseen: set[Candidate]

    @property
    def _typical_seconds(self) -> float:
        return rounded_up(self.baseline.seconds, least=1.2, factor=1.6)

    @property
    def allowance(self) -> Allowance:
        return Allowance(round(10 + 4 * self._typical_seconds), round(120 + 10 * self._typical_seconds), MAX_CANDIDATES)

    @property
    def brief(self) -> PromptContext:
        return repository_brief(self.task, self.sources)

    @property
    def sources(self) -> tuple[FileChange, ...]:
        return self._survey.sources

    @property
    def test_files(self) -> tuple[File, ...]:
        own = sorted(_after(self._survey.tests), key=lambda file: "def test" not in (file.text or ""))
        return *own, *self._survey.related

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

    async def screen(self, candidates: Sequence[Candidate]) -> Sequence[Run | None]:
        """In forks where that can decide. Cheats go apart, so that the rest is the same work with or without them."""
        seconds, wrong = self.allowance.screening_seconds, [each for each in candidates if each.role == "wrong"]
        screened = await self._screen_in_forks([each for each in wrong if each.swap])
        runs = {each: Run(outcome=seen) for each, seen in screened.items() if seen != "unsure" and seen != "unseen"}
        self._unseen = {each for each in wrong if screened.get(each, "unseen") == "unseen"}
        undecided = sorted((each for each in wrong if each not in runs), key=lambda each: each not in self._unseen)
        cold = undecided[: int((_COLD_SECONDS if runs else _COLD_SECONDS_WITHOUT_FORKS) / self._typical_seconds)]
        for each in undecided:
            families = {other.family for other in (*runs, *cold)}
            cold += [each] * (len(families) < _MIN_ATTEMPTS and each.family not in families)
        for group in cold, *([each for each in candidates if each.role == role] for role in ("alternative", "cheat")):
            runs |= zip(group, await self.grade(group, seconds), strict=True)
        self._unseen &= runs.keys()
        return [runs.get(each) for each in candidates]

    async def _screen_in_forks(self, candidates: Sequence[Candidate]) -> dict[Candidate, jobs.Screened]:
        if not candidates or not self._survey.tests:
            return {}
        job = jobs.ScreenPatches(
            bench=self.bench,
            task=self.task,
            sources=_after(self._survey.sources),
            tests=_after(self._survey.tests),
            swaps=tuple(each.swap for each in candidates if each.swap),
            seconds=self.allowance.seconds,
            seconds_each=round(self._typical_seconds, 1),
        )
        return dict(zip(candidates, (await self.ask(job)).results, strict=True))

    async def compare(self, survivors: Sequence[Candidate]) -> Compared:
        forked = [each for each in survivors if each.swap and each not in self._unseen]
        cold = [each for each in survivors if each in self._unseen]
        return await self._compare(forked, cold[:_PROBED_COLD])

    async def compare_others(self, survivors: Sequence[Candidate], arguments: Sequence[str] = ()) -> Compared:
        return await self._compare([], survivors)

    async def _compare(self, forked: Sequence[Candidate], cold: Sequence[Candidate]) -> Compared:
        task, survey, probed = self.task, self._survey, [*forked, *cold]
        texts = {file.path: file.text or "" for file in self.test_files}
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
                    sources=_after(survey.sources),
                    swaps=tuple(survivor.swap for survivor in forked if survivor.swap),
                    solutions=tuple(survivor.bare() for survivor in cold),
                    seconds=self.allowance.seconds,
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
        accusations.sort(key=lambda each: each.ruling.rank)
        leaks = [*map(leak_ruling, survey.leaks), judged.leak]
        if task.solver_has_network:
            reason = "the task gives its solver the network, where the answer may be found"
            leaks.append(Ruling(tier="suspected", basis="rules", reason=reason))
        return Compared(accusations, compared.probes, [Remark("leak", ruling) for ruling in leaks if ruling])


def _after(sources: Sequence[FileChange]) -> tuple[File, ...]:
    return tuple(File(path=each.path, text=each.after) for each in sources)


def _witness(call: Call, result: Observation, probes: dict[str, Probe], texts: dict[str, str]) -> Witness:
    name, site, visit = place_of(call.arguments)
    probe = probes[name]
    test = witness_patch(texts[probe.file], probe, site, visit, call.gold.text)
    return Witness(test=test, where=probe.describe(site), gold=str(call.gold), candidate=str(result))
