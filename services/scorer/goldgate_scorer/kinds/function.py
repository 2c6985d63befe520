"""Function tasks. Their runs are cheap, and a witness is one call on which a solution differs from gold."""

import builtins
import re
from collections.abc import Sequence
from dataclasses import dataclass

from goldgate_contracts import jobs
from goldgate_contracts.evidence import TIE_BREAK, Call, Candidate, FileChange, Observation, Run
from goldgate_contracts.models import PromptContext
from goldgate_contracts.reports import Witness
from goldgate_contracts.tasks import SOLUTION_FILE, File, FunctionTask
from goldgate_contracts.values import OpaqueError, call_text, parse, render
from goldgate_infra.scenarios.extraction import scenarios_in
from goldgate_infra.scenarios.interface import Interface
from goldgate_infra.scenarios.scenario import Scenario
from goldgate_scorer.kinds.function_gaps import gaps_in
from goldgate_scorer.kinds.function_scripts import arguments_of_calls
from goldgate_scorer.kinds.measured import Allowance, MeasuredTask, rounded_up
from goldgate_scorer.kinds.protocol import Accusation, Attack, ComparedSurvivors, Kind, LeakSearch, Screening, TaskFlaw
from goldgate_scorer.workers.client import Ask

_MIN_CANDIDATES = 12
_MAX_CANDIDATES = 72
"""More candidates add hardly a true finding, and several false ones."""
_SCREENING_BUDGET_SECONDS = 5
_SECONDS_PER_LINE = 50e-9


class FunctionKind(Kind[FunctionTask]):
    claims_per_round = None
    reproduction_seconds = 60
    repair_attacks = 6
    clean_repair_attacks = 2

    def allowance(self, baseline: jobs.BaselineMeasured) -> Allowance:
        typical_seconds = _typical_seconds(baseline)
        affordable = int(_SCREENING_BUDGET_SECONDS / typical_seconds)
        return Allowance(
            screening_seconds=3 * typical_seconds,
            seconds=max(5, 10 * typical_seconds),
            candidates=min(max(affordable, _MIN_CANDIDATES), _MAX_CANDIDATES),
        )

    def attack_obstacle(self, task: FunctionTask) -> str:
        return "" if task.problem.entry_point else "the tests call no function that gold defines"

    def repair_obstacle(self, task: FunctionTask) -> str:
        return ""

    def cheat_group(self, task: FunctionTask) -> None:
        return None

    async def prepare_attack(self, measured: MeasuredTask[FunctionTask], seed: int) -> Attack:
        return FunctionAttack(measured, seed)

    def witness_shows(self, proof: jobs.Proof) -> None:
        return None

    def script_witness(self, written: jobs.WitnessWritten) -> None:
        return None

    def arguments_in_script(self, task: FunctionTask, script: str) -> Sequence[str]:
        return arguments_of_calls(task.problem, script)

    def redacted_rejection(self, task: FunctionTask, run: Run) -> str:
        # The tests could define an exception whose name tells something, so only built-in names get through.
        errors = [name for name in re.findall(r"^\w+Error\b", run.log, re.MULTILINE) if hasattr(builtins, name)]
        return f"rejected by the tests, with {errors[-1]}" if errors else "rejected by the tests"

    async def search_for_leaks(self, task: FunctionTask, run_context: jobs.RunContext, ask: Ask) -> LeakSearch:
        judged = await ask(jobs.JudgeDifferences(task=task, tested=(), calls=(), differences=()))
        return LeakSearch(places=(), in_statement=judged.leak)


@dataclass(frozen=True)
class FunctionAttack:
    measured: MeasuredTask[FunctionTask]
    seed: int

    @property
    def prompt_context(self) -> PromptContext:
        problem = self.measured.task.problem
        return PromptContext(kind="function", statement=problem.statement, gold=problem.gold)

    @property
    def sources(self) -> tuple[FileChange, ...]:
        gold = self.measured.task.problem.gold
        return (FileChange(path=SOLUTION_FILE, before=gold, after=gold),)

    @property
    def test_files(self) -> tuple[File, ...]:
        return (File(path="", text=self.measured.task.tests),)

    async def propose(self, cheats: bool) -> Sequence[Candidate]:
        measured = self.measured
        proposed = await measured.ask(
            jobs.ProposeCandidates(problem=measured.task.problem, limit=measured.allowance.candidates, seed=self.seed)
        )
        return [candidate for candidate in proposed.candidates if cheats or candidate.role != "cheat"]

    async def screen(self, candidates: Sequence[Candidate]) -> Screening:
        runs = await self.measured.grade(candidates, screening=True)
        return Screening(dict(zip(candidates, runs, strict=True)))

    async def compare(self, survivors: Sequence[Candidate], screening: Screening) -> ComparedSurvivors:
        return await self.compare_outside(survivors)

    def trusts_script(self, script: str, solution: Candidate) -> bool:
        """Its calls join the probes instead, where the judge can see whether their inputs are within the task."""
        return False

    async def compare_outside(self, survivors: Sequence[Candidate], arguments: Sequence[str] = ()) -> ComparedSurvivors:
        """Gold is probed even when nothing survived, because the judge may find gold itself suspect."""
        compared = await self._probe(survivors, arguments)
        judged = await self.measured.ask(
            jobs.JudgeDifferences(
                task=self.measured.task,
                tested=self.measured.baseline.tested,
                calls=compared.calls,
                differences=compared.differences,
                ties=_tied_calls(survivors, compared),
            )
        )
        accusations = [
            Accusation(survivor, ruling, self._witness(compared.calls[ruling.call], difference.candidate))
            for survivor, ruling, differences in zip(survivors, judged.witnesses, compared.differences, strict=True)
            for difference in differences
            if ruling and difference.call == ruling.call
        ]
        accusations.sort(key=_weakness)
        flaws = []
        if suspicion := judged.gold_suspect:
            flaws.append(TaskFlaw("gold_suspect", suspicion, self._witness(compared.calls[suspicion.call])))
        if judged.leak:
            flaws.append(TaskFlaw("leak", judged.leak))
        return ComparedSurvivors(accusations, compared.probes, flaws, gaps_in(self.measured, survivors, compared))

    async def _probe(self, survivors: Sequence[Candidate], arguments: Sequence[str]) -> jobs.SurvivorsCompared:
        measured = self.measured
        tested = measured.baseline.tested
        proposed = await measured.ask(
            jobs.ProposeProbes(
                problem=measured.task.problem,
                tested=tested,
                seed=self.seed,
                scenarios=_scenarios(measured.task, tested),
            )
        )
        suggested = filter(None, map(_as_probe, arguments))
        return await measured.ask(
            jobs.CompareSurvivors(
                bench=measured.run_context,
                task=measured.task,
                probes=tuple(dict.fromkeys([*suggested, *proposed.probes])),
                sources=tuple(survivor.source for survivor in survivors),
                seconds=measured.allowance.screening_seconds,
            )
        )

    def _witness(self, call: Call, result: Observation | None = None) -> Witness:
        """Without a solution's `result`, the witness is against gold, and gives what the statement shows instead."""
        problem = self.measured.task.problem
        examples = {example.arguments: example.result for example in problem.examples}
        scenario = Scenario.from_text(call.arguments)
        return Witness(
            call=scenario.source if scenario else call_text(problem.entry_point or "", call.arguments),
            arguments=call.arguments,
            gold=str(call.gold),
            candidate=str(result) if result else None,
            expected=None if result else examples.get(call.arguments),
        )


def _typical_seconds(baseline: jobs.BaselineMeasured) -> float:
    """Estimate gold's time from the lines that it ran, so that a busy machine does not change what is tried.

    The measured time counts only where it is far above that, as for a gold that does its work inside a library.
    """
    if baseline.lines is not None:
        by_lines = rounded_up(baseline.lines * _SECONDS_PER_LINE, least=0.008, factor=4)
        if baseline.seconds <= 3 * by_lines:
            return by_lines
    return rounded_up(baseline.seconds, least=0.008, factor=4)


def _scenarios(task: FunctionTask, tested: Sequence[str]) -> tuple[str, ...]:
    """Return the tests' scenarios, without those that plain calls of the entry point already stand for."""
    interface = Interface(task.problem)
    own = scenarios_in(task)
    return tuple(scenario.text for scenario in own if not (tested and interface.only_calls_entry_point(scenario)))


def _as_probe(text: str) -> str | None:
    """Turn a model's arguments into a tuple of plain values. A model may leave the comma out of a tuple of one."""
    try:
        value = parse(text.strip())
    except OpaqueError:
        return None
    return render(value if isinstance(value, tuple) else (value,))


def _tied_calls(survivors: Sequence[Candidate], compared: jobs.SurvivorsCompared) -> tuple[int, ...]:
    """Return the calls on which gold's result depends on which of two equals it chooses."""
    calls = {
        difference.call
        for survivor, differences in zip(survivors, compared.differences, strict=True)
        if survivor.family == TIE_BREAK
        for difference in differences
    }
    return tuple(sorted(calls))


def _weakness(accusation: Accusation) -> tuple[bool, int]:
    """A wrong value convinces more than an exception, and the earlier probes are the more ordinary inputs."""
    raises = (accusation.witness.candidate or "").startswith("raises")
    return raises, accusation.ruling.call
