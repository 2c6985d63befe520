"""Calls gold and the surviving solutions on the same inputs, and lists where they differ."""

import ast
import json
import marshal
import re
import textwrap
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Literal, NamedTuple

from goldgate_contracts.evidence import Call, Difference, Observation
from goldgate_contracts.jobs import gate as jobs
from goldgate_contracts.tasks import FunctionTask
from goldgate_contracts.values import MAX_LENGTH, OpaqueError, parse_arguments
from goldgate_infra.large_inputs import LargeInput
from goldgate_infra.purity import only_computes
from goldgate_infra.scenarios.interface import contract_parameters
from goldgate_infra.scenarios.scenario import Scenario
from goldgate_sandbox_gate.graders import function_grader
from goldgate_sandbox_gate.inside import wire
from goldgate_sandbox_gate.inside.calls import END_OF_SOLUTION, REACHED
from goldgate_sandbox_gate.kinds.function.scenario_code import OwnScenarios, code_of, definitions_for
from goldgate_sandbox_gate.running.batches import Batch, Step, StepResult, generous

_MAX_OVERRUNS = 2
_PROBES_FOR_SLOW_GOLD = 25
_MAX_PROBING_SECONDS = 3
_LIKE_JSON = re.compile(r"""\((?:[-0-9.,\[\] ]++|'[^'"\\]*+')*+\)""")
_HOW: dict[str, Literal["returned", "raised", "changed"]] = {
    wire.RETURNED: "returned",
    wire.RAISED: "raised",
    wire.CHANGED: "changed",
}


class ProbeLimits(NamedTuple):
    """What one solution may spend on its probes. With 0 lines they are not counted, which is several times faster."""

    seconds_in_all: float
    seconds_each: float
    lines_in_all: int = 0
    lines_each: int = 0

    def generous(self) -> "ProbeLimits":
        return self._replace(seconds_in_all=generous(self.seconds_in_all), seconds_each=generous(self.seconds_each))


_GOLD_LINES_IN_ALL, _GOLD_LINES_EACH = 600_000, 20_000
_SURVIVOR_LINES_IN_ALL, _SURVIVOR_LINES_EACH = 2_000_000, 400_000
_FIRST_TRY = ProbeLimits(seconds_in_all=0.04, seconds_each=0.003)
"""No survivor gets through its budget of lines in this time. So the budget decides, and the machine's load does not."""
_SECONDS_EACH_WHILE_COUNTING = 0.12


class _ChosenProbe(NamedTuple):
    arguments: str
    gold_line: str
    """What gold gave on it, as a line of the report."""
    reached: list[str]
    """The names of the functions that ran, and the numbers of any branches."""

    @property
    def functions(self) -> list[str]:
        return [name for name in self.reached if not name.isdecimal()]

    @property
    def branches(self) -> tuple[int, ...]:
        return tuple(sorted(int(number) for number in self.reached if number.isdecimal()))


class Prober:
    def __init__(self, task: FunctionTask, batch: Batch) -> None:
        self._task = task
        self._batch = batch
        self._marshalled: dict[str, bytes] = {}

    def compare(self, job: jobs.CompareSurvivors) -> jobs.SurvivorsCompared:
        """Gold goes first and chooses the probes. It goes again beside the survivors, which exposes what is random."""
        self._marshalled = {probe: data for probe in job.probes if (data := _marshalled(probe))}
        probes = self._allowed(job.probes)
        seconds = min(10 * job.seconds, _MAX_PROBING_SECONDS)
        executions = 1
        gold_limits = ProbeLimits(3 * seconds, seconds / 5, _GOLD_LINES_IN_ALL, _GOLD_LINES_EACH)
        chosen = self._choose(probes, gold_limits, job.with_branches)
        first_try = _FIRST_TRY
        last_try = ProbeLimits(
            generous(seconds), _SECONDS_EACH_WHILE_COUNTING, _SURVIVOR_LINES_IN_ALL, _SURVIVOR_LINES_EACH
        )
        if not chosen:  # Gold is slow on every input, so it gets only the first few, and time limits them.
            executions += 1
            chosen = self._choose(probes[:_PROBES_FOR_SLOW_GOLD], ProbeLimits(3 * seconds, seconds / 5))
            first_try = ProbeLimits(seconds, job.seconds)
            last_try = first_try.generous()
        if not chosen:
            no_differences = tuple(() for _ in job.sources)
            return jobs.SurvivorsCompared(calls=(), differences=no_differences, probes=0, executions=executions)

        sources = self._task.problem.gold, *job.sources
        steps = [self.step(source, range(len(chosen)), first_try, last_try) for source in sources]
        for at in range(1, 1 + job.variants):  # A mutant that loops on one input is not worth the wait for a second.
            steps[at] = replace(steps[at], settings={**steps[at].settings, "max_overruns": 1})
        gold, *survivors = self._lines_of(steps, [probe.arguments for probe in chosen], own=sources[: 1 + job.variants])
        steady = [position for position, line in enumerate(gold[: len(chosen)]) if line == chosen[position].gold_line]
        return jobs.SurvivorsCompared(
            calls=tuple(Call(arguments=chosen[position].arguments, gold=_read(gold[position])) for position in steady),
            differences=tuple(_differences(gold, survivor, steady) for survivor in survivors),
            probes=sum(not gold[position].startswith(wire.RAISED) for position in steady),
            reached=tuple(sorted({name for position in steady for name in chosen[position].functions})),
            unanswered=tuple(_unanswered(survivor, steady) for survivor in survivors),
            branches=tuple(chosen[position].branches for position in steady if job.with_branches),
            executions=executions + len(steps),
        )

    def _lines_of(self, steps: list[Step], probes: Sequence[str], own: Sequence[str]) -> list[list[str]]:
        """Return each step's report. The first are those of the `own` sources, which may share a process."""
        lines: dict[int, list[str]] = {}
        can_share = len(own) > 1 and only_computes(self._task.problem.gold, function_grader(self._task).test_code)
        pending = [at for at, source in enumerate(own) if can_share and only_computes(source)]
        while pending:
            sources = [steps[at].settings["source"] for at in pending]
            settings = {**steps[0].settings, "action": "observe_each", "sources": sources}
            batch, (shared,) = self._prepared([Step(settings, 1 + len(pending) * steps[0].seconds)], probes)
            *reports, _ = batch.once([shared])[0].report.split(END_OF_SOLUTION)
            lines |= {at: StepResult(report=report).report_lines for at, report in zip(pending, reports, strict=False)}
            for late in pending[len(reports) : len(reports) + 1]:
                steps[late] = steps[late].repeated()
            pending = pending[len(reports) + 1 :]
        apart = [at for at in range(len(steps)) if at not in lines]
        results = self.run([steps[at] for at in apart], probes) if apart else []
        lines |= {at: result.report_lines for at, result in zip(apart, results, strict=True)}
        return [lines[at] for at in range(len(steps))]

    def call_each(self, calls: Sequence[tuple[str, str]], seconds: float) -> dict[tuple[str, str], Observation | None]:
        """Make each call, which is a source and its arguments, as the only call of a fresh process."""
        calls = [
            (source, arguments)
            for source, arguments in dict.fromkeys(calls)
            if is_plain(arguments) or _scenario(arguments)
        ]
        limits = ProbeLimits(seconds, seconds)
        steps = [self.step(source, [position], limits, limits.generous()) for position, (source, _) in enumerate(calls)]
        results = self.run(steps, [arguments for _, arguments in calls])
        return {
            call: observation("".join(result.report_lines[:1])) for call, result in zip(calls, results, strict=True)
        }

    def _choose(self, probes: list[str], limits: ProbeLimits, with_branches: bool = False) -> list[_ChosenProbe]:
        """Return the probes that meet the contract and that gold answers within the limits."""
        step = self.step(
            self._task.problem.gold,
            range(len(probes)),
            limits,
            limits.generous(),
            seed=1,
            choosing_probes=True,
            with_branches=with_branches,
            contract=contract_function(self._task),
        )
        (result,) = self.run([step], probes)
        answered = zip(probes, (line.partition(REACHED) for line in result.report_lines), strict=False)
        return [_ChosenProbe(probe, line, reached.split()) for probe, (reached, _, line) in answered if _is_whole(line)]

    def _allowed(self, probes: Sequence[str]) -> list[str]:
        unread = [probe for probe in probes if probe not in self._marshalled]
        scenarios = {probe: scenario for probe in unread if (scenario := _scenario(probe))}
        own = OwnScenarios(self._task) if scenarios else None
        return [
            probe
            for probe in probes
            if probe in self._marshalled
            or (own.allow(scenarios[probe]) if own and probe in scenarios else is_plain(probe))
        ]

    def run(self, steps: Sequence[Step], probes: Sequence[str]) -> list[StepResult]:
        batch, steps = self._prepared(steps, probes)
        return batch.warm(steps)

    def _prepared(self, steps: Sequence[Step], probes: Sequence[str]) -> tuple[Batch, list[Step]]:
        codes = [self._marshalled.get(probe) or _code(probe) for probe in probes]
        scenarios = {code for code in codes if isinstance(code, str) and code[0] != "("}
        definitions = definitions_for(scenarios, self._task.tests)
        defined = [replace(step, settings={**step.settings, "definitions": definitions}) for step in steps]
        return replace(self._batch, probes=codes), defined

    def step(
        self, source: str, probes: Sequence[int], first_try: ProbeLimits, last_try: ProbeLimits, **unusual: object
    ) -> Step:
        settings = {
            "action": "observe",
            "source": self._task.problem.program(source),
            "entry_point": self._task.problem.entry_point,
            "probes": list(probes),
            "seed": 0,
            "choosing_probes": False,
            "with_branches": False,
            "contract": "",
            "max_overruns": _MAX_OVERRUNS,
            **first_try._asdict(),
            **unusual,
        }
        return Step(settings, first_try.seconds_in_all, last_try._asdict(), last_try.seconds_in_all)


_scenario = lru_cache(maxsize=1024)(Scenario.from_text)


def _code(probe: str) -> str:
    if scenario := _scenario(probe):
        return code_of(scenario)
    return large.source if (large := LargeInput.from_text(probe)) else probe


def _marshalled(probe: str) -> bytes | None:
    """Read arguments that are numbers, simple strings and lists as JSON, which is ten times as fast as Python's parser.

    A proof still compiles its probe, as a test would.
    """
    if not _LIKE_JSON.fullmatch(probe):
        return None
    try:
        arguments = json.loads("[" + probe[1:-1].removesuffix(",").replace("'", '"') + "]")
        return marshal.dumps(tuple(arguments)) if len(arguments) > 1 or probe.endswith(",)") else None
    except (ValueError, RecursionError):
        return None


def is_plain(arguments: str) -> bool:
    """Probes are evaluated next to gold, so one that is code and not a value must never get there."""
    try:
        parse_arguments(arguments)
    except OpaqueError:
        return False
    return arguments.startswith("(")


def contract_function(task: FunctionTask) -> str:
    """Return the task's contract as the source of a function that has the entry point's parameters."""
    parameters = contract_parameters(task)
    if not task.contract or not parameters:
        return ""
    return f"def contract({ast.unparse(parameters)}):\n{textwrap.indent(textwrap.dedent(task.contract), '    ')}\n"


def _differences(gold: list[str], survivor: list[str], steady: list[int]) -> tuple[Difference, ...]:
    differing = [
        (call, survivor[position])
        for call, position in enumerate(steady)
        if position < len(survivor) and survivor[position] != gold[position]
    ]
    observed = [(call, observation(line)) for call, line in differing]
    return tuple(Difference(call=call, candidate=observation) for call, observation in observed if observation)


def _unanswered(survivor: list[str], steady: list[int]) -> tuple[int, ...]:
    answered = {position for position, line in enumerate(survivor) if line[:1] in _HOW}
    return tuple(call for call, position in enumerate(steady) if position not in answered)


def observation(line: str) -> Observation | None:
    """Return None for a probe that was skipped."""
    return _read(line) if line[:1] in _HOW else None


def _read(line: str) -> Observation:
    return Observation(text=line[1:] if _is_whole(line) else f"{line[1:200]}…", how=_HOW[line[0]])


def _is_whole(line: str) -> bool:
    return line[:1] in _HOW and len(line) <= MAX_LENGTH + 1
