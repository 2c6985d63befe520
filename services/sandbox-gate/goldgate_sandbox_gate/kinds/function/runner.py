"""Runs the jobs of a function task."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from goldgate_contracts.evidence import Call, Observation, Run
from goldgate_contracts.jobs import gate as jobs
from goldgate_contracts.tasks import FunctionTask, Solution
from goldgate_infra.large_inputs import LargeInput
from goldgate_infra.sets import may_make_a_set
from goldgate_sandbox_gate.graders import function_grader
from goldgate_sandbox_gate.graders.function import FunctionGrader, ScriptGrader
from goldgate_sandbox_gate.graders.interface import required_libraries
from goldgate_sandbox_gate.inside import wire
from goldgate_sandbox_gate.inside.recording import NOT_PLAIN
from goldgate_sandbox_gate.kinds.function.budget import batch_for
from goldgate_sandbox_gate.kinds.function.doing_nothing import doing_nothing
from goldgate_sandbox_gate.kinds.function.gaps import with_gap_named
from goldgate_sandbox_gate.kinds.function.probing import Prober, contract_function, is_plain
from goldgate_sandbox_gate.kinds.function.screening import screen_together
from goldgate_sandbox_gate.kinds.function.timing import Timer
from goldgate_sandbox_gate.kinds.protocol import GOLD_RUNS_OF_A_NEW_TEST, checked_test
from goldgate_sandbox_gate.running.batches import Step
from goldgate_sandbox_gate.running.workspace import Workspace

GOLD_RUNS = 5
_OTHER_HASH_SEEDS = 1, 2, 3
_MAX_BREACHES = 3
_LONG_LOG_BYTES = 1000


class FunctionRunner:
    def __init__(self, task: FunctionTask, workspace: Workspace) -> None:
        self._task = task
        self._grader = function_grader(task)
        self._gold_seconds = workspace.limits.seconds
        self._batch = batch_for(self._grader, workspace)
        self._prober = Prober(task, self._batch)
        self._timer = Timer(task, self._prober)

    def baseline(self) -> jobs.BaselineMeasured:
        return with_gap_named(self._measure_baseline(), self._task, self._batch)

    def _measure_baseline(self) -> jobs.BaselineMeasured:
        gold, seconds = self._task.gold, self._gold_seconds
        nothing = doing_nothing(self._task.problem)
        steps = [step_for(self._grader, gold, seconds, seed) for seed in range(GOLD_RUNS)]
        steps.append(step_for(self._grader, nothing, seconds))
        steps.append(step_for(self._grader, gold, 3 * seconds, action="record"))
        results = replace(self._batch, log_bytes=_LONG_LOG_BYTES).warm(steps, halt_at_timeout=True)

        gold_runs = tuple(self._grader.verdict(gold, result) for result in results[:GOLD_RUNS])
        gold_passes = all(run.outcome == "passed" for run in gold_runs)
        other_seeds = self._gold_under_other_hash_seeds() if gold_passes else ()
        breaches = self._breaches_of_contract() if gold_passes else ()
        recorded = results[-1].report_lines if len(results) == len(steps) else []
        counts = [line[1:] for line in recorded if line.startswith(wire.LINES_RUN) and line[1:].isdecimal()]
        return jobs.BaselineMeasured(
            gold=(*gold_runs, *other_seeds),
            nothing=self._grader.verdict(nothing, results[GOLD_RUNS]) if gold_passes else None,
            hardened=self._run_all([gold], seconds, hardened=True)[0] if gold_passes else None,
            seconds=max(min(result.seconds for result in results[:GOLD_RUNS]) - self._batch.overhead_seconds, 0),
            lines=int(counts[-1]) if counts else None,
            tested=() if NOT_PLAIN in recorded else tuple(filter(is_plain, recorded)),
            outside_contract=breaches,
            executions=len(results) + gold_passes + len(other_seeds),
        )

    def _gold_under_other_hash_seeds(self) -> list[Run]:
        """Every other run has the hash seed 0, and a trainer's runs have any. Only a set can make that matter."""
        if not may_make_a_set(self._task.problem.gold):
            return []
        gold, runs = self._task.gold, []
        for seed in _OTHER_HASH_SEEDS:
            (result,) = replace(self._batch, hash_seed=seed).warm([step_for(self._grader, gold, self._gold_seconds)])
            run = self._grader.verdict(gold, result)
            runs.append(run.model_copy(update={"log": run.log and f"{run.log} (with PYTHONHASHSEED={seed})"}))
        return runs

    def _breaches_of_contract(self) -> tuple[Call, ...]:
        if not (contract := contract_function(self._task)):
            return ()
        gold = self._task.gold
        step = step_for(self._grader, gold, 3 * self._gold_seconds, action="list_breaches")
        (result,) = self._batch.warm([replace(step, settings={**step.settings, "contract": contract})])
        shortest = sorted(dict.fromkeys(result.report_lines), key=len)[:_MAX_BREACHES]
        answers = self._prober.call_each([(gold.source, arguments) for arguments in shortest], self._gold_seconds)
        return tuple(Call(arguments=arguments, gold=answer) for (_, arguments), answer in answers.items() if answer)

    def grade(self, job: jobs.GradeCandidates) -> jobs.CandidatesGraded:
        """The hardened grader accepts only what the own grader does, so it sees only the solutions that pass that."""
        if job.hardened and job.passed_own_grader:
            runs = self._run_all(job.solutions, job.seconds, True, job.cold)
            return jobs.CandidatesGraded(runs=tuple(runs), executions=len(runs))
        runs = self._screen(job) if job.screening else self._run_all(job.solutions, job.seconds, cold=job.cold)
        passing = [position for position, run in enumerate(runs) if job.hardened and run.outcome == "passed"]
        if passing:
            hardened = self._run_all([job.solutions[position] for position in passing], job.seconds, True, job.cold)
            for position, run in zip(passing, hardened, strict=True):
                runs[position] = run
        return jobs.CandidatesGraded(runs=tuple(runs), executions=len(runs) + len(passing))

    def _screen(self, job: jobs.GradeCandidates) -> list[Run]:
        runs = screen_together(self._grader, self._batch, job.solutions, job.seconds, job.gold_lines)
        apart = [position for position in range(len(job.solutions)) if position not in runs]
        runs |= zip(apart, self._run_all([job.solutions[position] for position in apart], job.seconds), strict=True)
        return [runs[position] for position in range(len(job.solutions))]

    def compare(self, job: jobs.CompareSurvivors) -> jobs.SurvivorsCompared:
        return self._prober.compare(job)

    def time(self, job: jobs.TimeSolutions) -> jobs.SurvivorsCompared:
        return self._timer.time(job.probes, job.sources)

    def rerun(self, job: jobs.RerunClaims) -> jobs.ClaimsRerun:
        gold = self._task.gold
        calls = [
            (solution.source, claim.arguments)
            for claim in job.claims
            for solution in (gold, claim.solution)
            if claim.arguments
        ]
        answers = self._prober.call_each(calls, job.seconds)

        def observe(claim: jobs.Claim, solution: Solution) -> Observation | None:
            if claim.test:
                return self._run_witness_script(claim.test, solution, job.seconds)
            if claim.arguments and LargeInput.from_text(claim.arguments):
                return self._timer.call(solution.source, claim.arguments)
            return answers.get((solution.source, claim.arguments or ""))

        runs = self._run_all([claim.solution for claim in job.claims], job.seconds, cold=job.cold, seed=1)
        proofs = tuple(
            jobs.Proof(run=run, gold=observe(claim, gold), candidate=observe(claim, claim.solution))
            for claim, run in zip(job.claims, runs, strict=True)
        )
        return jobs.ClaimsRerun(proofs=proofs, executions=3 * len(proofs))

    def check_test(self, job: jobs.CheckTest) -> jobs.TestChecked:
        """Each run has another random seed, so that a test that passes on gold only by chance is seen to fail."""
        solutions = [*(self._task.gold for _ in range(GOLD_RUNS_OF_A_NEW_TEST)), *job.correct, *job.exploits]
        steps = [step_for(self._grader, solution, job.seconds, seed) for seed, solution in enumerate(solutions)]
        results = replace(self._batch, log_bytes=_LONG_LOG_BYTES).warm(steps)
        return checked_test(job, list(map(self._grader.verdict, solutions, results)))

    @staticmethod
    def exported(task: FunctionTask, excused: Mapping[str, str]) -> dict[str, object]:
        step = step_for(function_grader(task).harden(excused), Solution(), seconds=0)
        libraries = required_libraries(task)
        return {"kind": "function", "starter": task.problem.starter, "step": step.settings, "libraries": libraries}

    def _run_all(
        self, solutions: Sequence[Solution], seconds: float, hardened: bool = False, cold: bool = False, seed: int = 0
    ) -> list[Run]:
        grader = self._grader.harden({}) if hardened else self._grader
        batch = replace(
            self._batch,
            hardened=hardened,
            preload=grader.modules_to_preload(),
            precompiled=grader.tests_to_precompile(),
        )
        steps = [step_for(grader, solution, seconds, seed) for solution in solutions]
        results = [batch.cold(step) for step in steps] if cold else batch.warm(steps)
        return list(map(grader.verdict, solutions, results))

    def _run_witness_script(self, script: str, solution: Solution, seconds: float) -> Observation | None:
        grader = ScriptGrader(self._task.model_copy(update={"tests": script}))
        run = grader.verdict(solution, self._batch.cold(step_for(grader, solution, seconds)))
        if run.outcome not in ("passed", "failed"):
            return None
        return Observation.of_script(run.outcome == "passed", run.log)


def step_for(grader: FunctionGrader, solution: Solution, seconds: float, seed: int = 0, action: str = "grade") -> Step:
    return Step(
        {**grader.install_tests(solution), "harness": grader.command(), "action": action, "seed": seed}, seconds
    )
