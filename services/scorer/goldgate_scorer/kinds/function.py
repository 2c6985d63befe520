"""The steps that are particular to a function task."""

from collections.abc import Sequence

from goldgate_contracts import jobs
from goldgate_contracts.evidence import TIE_BREAK, Call, Candidate, FileChange, Observation
from goldgate_contracts.models import PromptContext
from goldgate_contracts.reports import Witness
from goldgate_contracts.tasks import SOLUTION_FILE, File, FunctionTask
from goldgate_contracts.values import OpaqueError, call_text, parse, render
from goldgate_scorer.kinds.protocol import Accusation, Allowance, Compared, Remark, Steps, rounded_up

MAX_CANDIDATES, MIN_CANDIDATES = 72, 12
"""More than that adds hardly a true finding, and several false ones."""
_SCREENING_BUDGET_SECONDS = 5


def function_allowance(gold_seconds: float) -> Allowance:
    typical = rounded_up(gold_seconds, least=0.008, factor=4)
    affordable = int(_SCREENING_BUDGET_SECONDS / typical)
    return Allowance(3 * typical, max(5, 10 * typical), min(max(affordable, MIN_CANDIDATES), MAX_CANDIDATES))


def _as_probe(text: str) -> str | None:
    """A model may leave the comma out of a tuple of one."""
    try:
        value = parse(text.strip())
    except OpaqueError:
        return None
    return render(value if isinstance(value, tuple) else (value,))


class FunctionSteps(Steps[FunctionTask]):
    claims_per_round = None

    @property
    def allowance(self) -> Allowance:
        return function_allowance(self.baseline.seconds)

    @property
    def brief(self) -> PromptContext:
        return PromptContext(kind="function", statement=self.task.statement, gold=self.task.problem.gold)

    @property
    def sources(self) -> tuple[FileChange, ...]:
        return (FileChange(path=SOLUTION_FILE, before=self.task.problem.gold, after=self.task.problem.gold),)

    @property
    def test_files(self) -> tuple[File, ...]:
        return (File(path="", text=self.task.tests),)

    async def propose(self, cheats: bool) -> Sequence[Candidate]:
        job = jobs.ProposeCandidates(problem=self.task.problem, limit=self.allowance.candidates, seed=self.seed)
        return [candidate for candidate in (await self.ask(job)).candidates if cheats or candidate.role != "cheat"]

    async def compare(self, survivors: Sequence[Candidate]) -> Compared:
        """With no survivor, gold alone is probed."""
        return await self.compare_others(survivors)

    async def compare_others(self, survivors: Sequence[Candidate], arguments: Sequence[str] = ()) -> Compared:
        task, tested = self.task, self.baseline.tested
        proposal = await self.ask(jobs.ProposeProbes(problem=task.problem, tested=tested, seed=self.seed))
        compared = await self.ask(
            jobs.CompareSurvivors(
                bench=self.bench,
                task=task,
                probes=tuple(dict.fromkeys([*filter(None, map(_as_probe, arguments)), *proposal.probes])),
                sources=tuple(survivor.source for survivor in survivors),
                seconds=self.allowance.screening_seconds,
            )
        )
        calls, differences = compared.calls, compared.differences
        of_tie_breaks = (seen for each, seen in zip(survivors, differences, strict=True) if each.family == TIE_BREAK)
        ties = tuple(sorted({difference.call for seen in of_tie_breaks for difference in seen}))
        judged = await self.ask(
            jobs.JudgeDifferences(task=task, tested=tested, calls=calls, differences=differences, ties=ties)
        )
        accusations = [
            Accusation(survivor, ruling, self._witness(calls[ruling.call], difference.candidate))
            for survivor, ruling, seen in zip(survivors, judged.witnesses, differences, strict=True)
            for difference in seen
            if ruling and difference.call == ruling.call
        ]
        accusations.sort(key=lambda each: ((each.witness.candidate or "").startswith("raises"), each.ruling.call))
        suspect = judged.gold_suspect
        remarks = [Remark("gold_suspect", suspect, self._witness(calls[suspect.call]))] if suspect else []
        return Compared(accusations, compared.probes, remarks)

    def _witness(self, call: Call, result: Observation | None = None) -> Witness:
        shown = {example.arguments: example.result for example in self.task.problem.examples}
        return Witness(
            call=call_text(self.task.problem.entry_point or "", call.arguments),
            arguments=call.arguments,
            gold=str(call.gold),
            candidate=str(result) if result else None,
            expected=None if result else shown.get(call.arguments),
        )
