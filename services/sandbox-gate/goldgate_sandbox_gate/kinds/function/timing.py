"""Calls gold and other solutions on large inputs, to find those that are far slower than gold."""

from collections.abc import Sequence

from goldgate_contracts.evidence import TOO_SLOW, Call, Difference, Observation
from goldgate_contracts.jobs import gate as jobs
from goldgate_contracts.tasks import FunctionTask
from goldgate_infra.large_inputs import LargeInput
from goldgate_sandbox_gate.inside import wire
from goldgate_sandbox_gate.kinds.function.probing import ProbeLimits, Prober, contract_function, observation
from goldgate_sandbox_gate.running.batches import StepResult

# A solution is too slow on a large input if it needs this much time, and this many times gold's.
_SLOW_SECONDS, _SLOW_FACTOR = 1, 30
_GOLD_SECONDS_ON_LARGE_INPUT = 0.3


class Timer:
    def __init__(self, task: FunctionTask, prober: Prober) -> None:
        self._task = task
        self._prober = prober

    def time(self, probes: Sequence[str], sources: Sequence[str]) -> jobs.SurvivorsCompared:
        """Only the inputs that gold answers quickly are tried. A solution stops at the first on which it is late."""
        probes = [probe for probe in probes if LargeInput.from_text(probe)]
        limits = ProbeLimits(_GOLD_SECONDS_ON_LARGE_INPUT, _GOLD_SECONDS_ON_LARGE_INPUT)
        gold_steps = [
            self._prober.step(
                self._task.problem.gold, [position], limits, limits, contract=contract_function(self._task)
            )
            for position in range(len(probes))
        ]
        answered = [
            (Call(arguments=probe, gold=gold), result.seconds)
            for probe, result in zip(probes, self._prober.run(gold_steps, probes), strict=True)
            if (gold := observation("".join(result.report_lines[:1]))) and gold.how != "raised"
        ]
        calls = [call for call, _ in answered]
        seconds = max([_SLOW_SECONDS, *(_SLOW_FACTOR * seconds for _, seconds in answered)])
        limits = ProbeLimits(seconds * (len(calls) + 1), seconds)
        steps = [
            self._prober.step(source, range(len(calls)), limits, limits.generous(), max_overruns=1)
            for source in sources
        ]
        results = (
            self._prober.run(steps, [call.arguments for call in calls]) if calls else [StepResult() for _ in steps]
        )
        return jobs.SurvivorsCompared(
            calls=tuple(calls),
            differences=tuple(_lateness(result, len(calls)) for result in results),
            probes=len(calls),
            executions=len(gold_steps) + (len(steps) if calls else 0),
        )

    def call(self, source: str, probe: str) -> Observation | None:
        """A solution that is not late is taken to give gold's result, since only its time is in question."""
        timed = self.time([probe], [] if source == self._task.problem.gold else [source])
        late = [difference.candidate for differences in timed.differences for difference in differences]
        return next(iter([*late, *(call.gold for call in timed.calls)]), None)


def _lateness(result: StepResult, calls: int) -> tuple[Difference, ...]:
    """No timer can interrupt one long call into a library, so the whole step then runs out of time."""
    lines = [*result.report_lines, *([wire.LATE] if result.stopped == "timed_out" else [])][:calls]
    late = Observation(text=TOO_SLOW)
    return (Difference(call=lines.index(wire.LATE), candidate=late),) if wire.LATE in lines else ()
