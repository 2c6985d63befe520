"""The gate's jobs for a function task."""

from collections.abc import Sequence
from dataclasses import replace

from goldgate_contracts.evidence import Call, Difference, Observation, Run
from goldgate_contracts.jobs import gate as jobs
from goldgate_contracts.tasks import FunctionTask, Solution
from goldgate_contracts.values import MAX_LENGTH, OpaqueError, parse_arguments
from goldgate_sandbox_gate.functions import reading
from goldgate_sandbox_gate.functions.batches import Batch, Step, StepResult
from goldgate_sandbox_gate.functions.inside import wire
from goldgate_sandbox_gate.sandboxes.protocol import Limits, Site

GOLD_RUNS = 5
MAX_DIFFERENCES = 150
_PROBES_FOR_SLOW_GOLD = 25
_SECONDS_PER_PROBE = 0.02
_MAX_PROBING_SECONDS = 3
_HOW = {wire.RETURNED: "returned", wire.RAISED: "raised", wire.CHANGED: "changed"}


class FunctionRuns:
    def __init__(self, task: FunctionTask, site: Site, limits: Limits) -> None:
        """`limits.seconds` is gold's. Every other limit on time comes with its job."""
        self._task, self._problem, self._gold_seconds = task, task.problem, limits.seconds
        self._batch = Batch(site, limits, reading.imported_modules(task))

    def baseline(self) -> jobs.BaselineMeasured:
        gold, seconds = self._problem.gold, self._gold_seconds
        steps = [self._grading(gold, seconds, seed) for seed in range(GOLD_RUNS)]
        steps.append(self._grading(reading.doing_nothing(self._problem), seconds))
        steps.append(self._grading(gold, 3 * seconds, action="record"))
        results = replace(self._batch, log_bytes=1000).warm(steps, halt_at_timeout=True)
        gold_runs = tuple(map(self._run, results[:GOLD_RUNS]))
        sound = all(run.outcome == "passed" for run in gold_runs)
        recorded = results[-1].report.decode(errors="replace").split("\n") if len(results) == len(steps) else []
        return jobs.BaselineMeasured(
            gold=gold_runs,
            nothing=self._run(results[GOLD_RUNS]) if sound else None,
            seconds=min(result.seconds for result in results[:GOLD_RUNS]),
            tested=tuple(filter(_is_plain, recorded)),
            executions=len(results),
        )

    def grade(self, job: jobs.GradeCandidates) -> jobs.CandidatesGraded:
        batch = self._batch
        steps = [self._grading(solution.source, job.seconds) for solution in job.solutions]
        if job.hardened:
            batch = replace(batch, hardened=True, preload=[*batch.preload, "ast", "pickle"])
            trusted = {"gold": self._problem.gold, "functions": reading.functions_to_write(self._problem)}
            steps = [Step({**step.settings, **trusted}, step.seconds) for step in steps]
        elif self._problem.grader == "human-eval" and not job.cold:
            batch = replace(batch, precompiled=self._task.tests)
        results = [batch.cold(step) for step in steps] if job.cold else batch.warm(steps)
        runs = tuple(self._run(result, job.hardened) for result in results)
        return jobs.CandidatesGraded(runs=runs, executions=len(runs))

    def grade_each(self, solutions: Sequence[Solution], seconds: float) -> list[Run]:
        """Each with another random seed."""
        steps = [self._grading(solution.source, seconds, seed) for seed, solution in enumerate(solutions)]
        return list(map(self._run, replace(self._batch, log_bytes=1000).warm(steps)))

    def compare(self, job: jobs.CompareSurvivors) -> jobs.SurvivorsCompared:
        """Gold goes first and picks the probes. It goes again beside the survivors, to expose what is random."""
        probes, total = list(filter(_is_plain, job.probes)), min(10 * job.seconds, _MAX_PROBING_SECONDS)
        usable = self._pick(probes, total, count_lines=True)
        slow = not usable  # Whatever the input, so it gets the first few.
        if slow:
            usable = self._pick(probes[:_PROBES_FOR_SLOW_GOLD], total, count_lines=False)
        if not usable:
            return jobs.SurvivorsCompared(calls=(), differences=((),) * len(job.sources), probes=0, executions=2)
        each = job.seconds if slow else _SECONDS_PER_PROBE
        steps = [
            self._observing(source, range(len(usable)), total, each) for source in (self._problem.gold, *job.sources)
        ]
        second, *survivors = map(_lines, replace(self._batch, probes=[probe for probe, _ in usable]).warm(steps))
        steady = [place for place, line in enumerate(second[: len(usable)]) if line == usable[place][1]]

        def differences(lines: list[str]) -> tuple[Difference, ...]:
            differing = [
                (call, lines[at]) for call, at in enumerate(steady) if at < len(lines) and lines[at] != second[at]
            ]
            seen = [(call, _observation(line)) for call, line in differing[:MAX_DIFFERENCES]]
            return tuple(Difference(call=call, candidate=observation) for call, observation in seen if observation)

        return jobs.SurvivorsCompared(
            calls=tuple(Call(arguments=usable[place][0], gold=_read(second[place])) for place in steady),
            differences=tuple(map(differences, survivors)),
            probes=sum(not second[place].startswith(wire.RAISED) for place in steady),
            executions=1 + slow + len(steps),
        )

    def rerun(self, job: jobs.RerunClaims) -> jobs.ClaimsRerun:
        """Each solution meets the grader in a sandbox of its own. Each call is the only one of a fresh process."""
        sides = [(claim, source) for claim in job.claims for source in (self._problem.gold, claim.solution.source)]
        runs = [self._batch.cold(self._grading(source, job.seconds, seed=1)) for _, source in sides[1::2]]
        calls = [(claim.arguments, source) for claim, source in sides if claim.arguments and _is_plain(claim.arguments)]
        steps = [self._observing(source, [at], job.seconds, job.seconds) for at, (_, source) in enumerate(calls)]
        results = replace(self._batch, probes=[arguments for arguments, _ in calls]).warm(steps)
        answers = {call: _observation("".join(_lines(result)[:1])) for call, result in zip(calls, results, strict=True)}
        seen = [
            self._script(claim.test, source, job.seconds)
            if claim.test
            else answers.get((claim.arguments or "", source))
            for claim, source in sides
        ]
        proofs = zip(map(self._run, runs), seen[::2], seen[1::2], strict=True)
        return jobs.ClaimsRerun(
            proofs=tuple(jobs.Proof(run=run, gold=gold, candidate=candidate) for run, gold, candidate in proofs),
            executions=len(runs) + len(sides),
        )

    def _script(self, script: str, source: str, seconds: float) -> Observation | None:
        settings = {**self._grading(source, seconds).settings, "grader": "script", "tests": script}
        result = self._batch.cold(Step(settings, seconds))
        return None if result.stopped else Observation.of_script(result.code == 0, result.log)

    def _grading(self, source: str, seconds: float, seed: int = 0, action: str = "grade") -> Step:
        problem, task = self._problem, self._task
        settings = {"action": action, "source": source, "seed": seed, "entry_point": problem.entry_point}
        grader: dict[str, object] = {"grader": problem.grader, "tests": task.tests}
        if problem.grader == "evalplus":
            grader |= {"gold": problem.gold, "tolerance": task.tolerance}
        return Step({**settings, **grader}, seconds)

    def _observing(self, source: str, probes: Sequence[int], seconds: float, each: float, **settings: object) -> Step:
        call = {
            "source": source,
            "entry_point": self._problem.entry_point,
            "probes": list(probes),
            "seconds_each": each,
        }
        return Step({"action": "observe", "seed": 0, "count_lines": False, "contract": "", **call, **settings}, seconds)

    def _pick(self, probes: list[str], seconds: float, count_lines: bool) -> list[tuple[str, str]]:
        """The probes that are valid and that gold answers quickly, each with its answer."""
        settings = {"seed": 1, "count_lines": count_lines, "contract": reading.contract_source(self._task)}
        step = self._observing(self._problem.gold, range(len(probes)), 3 * seconds, seconds / 5, **settings)
        lines = _lines(replace(self._batch, probes=probes).warm([step])[0])
        return [(probe, line) for probe, line in zip(probes, lines, strict=False) if _is_whole(line)]

    def _run(self, result: StepResult, hardened: bool = False) -> Run:
        by_exit_code = self._problem.grader == "script" and not hardened
        if result.code == 0 if by_exit_code else result.report.startswith(wire.PASSED):
            return Run(outcome="passed")
        return Run(outcome=result.stopped or "failed", log=result.log)


def _lines(result: StepResult) -> list[str]:
    return result.report.decode(errors="replace").split("\n")[:-1]


def _observation(line: str) -> Observation | None:
    return _read(line) if line[:1] in _HOW else None


def _read(line: str) -> Observation:
    text = line[1:] if _is_whole(line) else f"{line[1:200]}…"
    return Observation.model_validate({"text": text, "how": _HOW[line[0]]})


def _is_whole(line: str) -> bool:
    return line[:1] in _HOW and len(line) <= MAX_LENGTH + 1


def _is_plain(arguments: str) -> bool:
    """Probes are evaluated next to gold, so one that is code and not a value must never get there."""
    try:
        parse_arguments(arguments)
    except OpaqueError:
        return False
    return True
