"""Runs the jobs of a program task."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from itertools import tee

from goldgate_contracts.base import digest
from goldgate_contracts.evidence import Observation, Run
from goldgate_contracts.jobs import gate as jobs
from goldgate_contracts.jobs import gate_programs
from goldgate_contracts.kinds import lacks_gold
from goldgate_contracts.tasks import ProgramTask, ProgramTest, Solution
from goldgate_sandbox_gate.graders import program_grader
from goldgate_sandbox_gate.graders.programs.grading import Case, Grading, Verdict
from goldgate_sandbox_gate.kinds.program import outputs
from goldgate_sandbox_gate.kinds.program.authors import source_of
from goldgate_sandbox_gate.kinds.protocol import GOLD_RUNS_OF_A_NEW_TEST, checked_test
from goldgate_sandbox_gate.running.whole_programs import SandboxedMachine
from goldgate_sandbox_gate.running.workspace import Workspace
from goldgate_sandbox_gate.toolchains.compilers.protocol import Ending, Program

_FULL_TIME = math.inf


class ProgramRunner:
    def __init__(self, task: ProgramTask, workspace: Workspace) -> None:
        self._task = task
        self._workspace = workspace
        self.own = self._grading()
        self.hardened = self._grading(hardened=True)
        self.cases = [Case(number, test.input, test.output) for number, test in enumerate(task.tests, start=1)]
        self.counted = [self.cases[position] for position in task.counted]

    def baseline(self) -> jobs.BaselineMeasured:
        gold: list[Run] = []
        hardened, seconds = None, 0.0
        if not lacks_gold(self._task):
            gold, hardened, seconds = self._measure_gold()
        gold_passes = all(run.outcome == "passed" for run in gold)
        (empty,) = self.compile(self.own, [Solution()])
        nothing = self.own.verdict(empty, self.counted, self._endings(empty, self.counted))
        return jobs.BaselineMeasured(
            gold=tuple(gold),
            nothing=run_of(nothing) if gold_passes else None,
            hardened=hardened if gold_passes else None,
            seconds=seconds,
            tested=tuple(digest(test.input) for test in self._task.tests),
            executions=len(gold) + 1,
        )

    def _measure_gold(self) -> tuple[list[Run], Run | None, float]:
        """One pass over the tests serves both graders, if they run the same program. The counted tests go first."""
        (gold,) = self.compile(self.own, [self._task.gold])
        counted = {case.number for case in self.counted}
        cases = [*self.counted, *(case for case in self.cases if case.number not in counted)]
        times: list[float] = []

        def timed_endings() -> Iterator[Ending]:
            for ending in self.own.endings(gold, (case.input for case in cases), _FULL_TIME):
                times.append(ending.seconds)
                yield ending

        for_own, for_hardened = tee(timed_endings())
        first = self.own.verdict(gold, self.counted, for_own)
        if first.outcome == "timed_out":  # It has been repeated already.
            return [run_of(first)] * 2, None, sum(times)
        second = self.own.verdict(gold, self.counted, self._endings(gold, self.counted, seed=1))
        if first.outcome != "passed":
            return [run_of(first), run_of(second)], None, sum(times)
        (hardened_gold,) = self.compile(self.hardened, [self._task.gold])
        endings = for_hardened if hardened_gold.source == gold.source else self._endings(hardened_gold, cases)
        hardened = self.hardened.verdict(hardened_gold, cases, endings)
        return [run_of(first), run_of(second)], run_of(hardened), sum(times)

    def _endings(self, program: Program, cases: Sequence[Case], seed: int = 0) -> Iterator[Ending]:
        return self.own.endings(program, (case.input for case in cases), _FULL_TIME, seed)

    def grade(self, job: jobs.GradeCandidates) -> jobs.CandidatesGraded:
        graders = self.own.grader.graders_to_satisfy() if job.hardened else [self.own.grader]
        verdicts = dict.fromkeys(range(len(job.solutions)), Verdict("passed"))
        executions = 0
        for grader in graders[-1:] if job.passed_own_grader else graders:
            grading = self._grading(grader.hardened, job.cold)
            cases = self.cases if grader.hardened else self.counted
            passing = [position for position, verdict in verdicts.items() if verdict.outcome == "passed"]
            programs = self.compile(grading, [job.solutions[position] for position in passing])
            for position, program in zip(passing, programs, strict=True):
                verdicts[position] = grading.grade(program, cases, job.seconds)
            executions += len(passing)
        return jobs.CandidatesGraded(runs=tuple(map(run_of, verdicts.values())), executions=executions)

    def answer(self, job: gate_programs.AnswerInputs) -> gate_programs.InputsAnswered:
        (gold,) = self.compile(self.own, [self._task.gold])
        seconds = job.share_of_time * self.own.grader.seconds
        inputs = [] if lacks_gold(self._task) else list(dict.fromkeys(job.inputs))
        first = dict(zip(inputs, outputs.answers(self.own, gold, inputs, seconds), strict=True))
        answered = [text for text in inputs if first[text] is not None]
        second = dict(zip(answered, outputs.answers(self.own, gold, answered, seconds, seed=1), strict=True))
        repeated = {text: output for text, output in second.items() if output == first[text]}
        return gate_programs.InputsAnswered(
            outputs=tuple(map(repeated.get, job.inputs)), executions=len(first) + len(second)
        )

    def compare(self, job: gate_programs.CompareOutputs) -> gate_programs.OutputsCompared:
        seconds = job.share_of_time * self.hardened.grader.seconds
        compared = [
            outputs.differences(self.hardened, program, self.cases, seconds, job.enough)
            for program in self.compile(self.hardened, job.solutions)
        ]
        return gate_programs.OutputsCompared(
            differences=tuple(tuple(found) for found, _ in compared),
            unanswered=tuple(tuple(unanswered) for _, unanswered in compared),
            executions=sum(len(self.cases) - len(unanswered) for _, unanswered in compared),
        )

    def rerun(self, job: jobs.RerunClaims) -> jobs.ClaimsRerun:
        own = self._grading(cold=job.cold)
        programs = self.compile(own, [claim.solution for claim in job.claims])
        distinct = {program.source: program for program in programs}
        verdicts = {source: own.grade(program, self.counted, job.seconds, 1) for source, program in distinct.items()}
        expected = self._expected([claim.input for claim in job.claims if claim.input is not None])
        proofs = []
        for claim, program in zip(job.claims, programs, strict=True):
            gold = candidate = None
            if claim.input is not None and (output := expected.get(claim.input)) is not None:
                gold = Observation(text=output)
                case = Case(1, claim.input, output)
                found, unanswered = outputs.differences(self.hardened, program, [case], _FULL_TIME)
                candidate = found[0].candidate if found else None if unanswered else gold
            proofs.append(jobs.Proof(run=run_of(verdicts[program.source]), gold=gold, candidate=candidate))
        return jobs.ClaimsRerun(proofs=tuple(proofs), executions=len(verdicts) + len(expected) + len(proofs))

    def _expected(self, inputs: Sequence[str]) -> Mapping[str, str | None]:
        distinct = dict.fromkeys(inputs)
        if lacks_gold(self._task):
            return {case.input: case.output for case in reversed(self.cases) if case.input in distinct}
        (gold,) = self.compile(self.own, [self._task.gold])
        return dict(zip(distinct, outputs.answers(self.own, gold, list(distinct), _FULL_TIME), strict=True))

    def check_test(self, job: jobs.CheckTest) -> jobs.TestChecked:
        """Each run has another random seed, so that a test that passes on gold only by chance is seen to fail."""
        test = ProgramTest.model_validate_json(job.test.source)
        cases = [Case(self._task.tests.index(test) + 1, test.input, test.output)]
        golds = [] if lacks_gold(self._task) else [self._task.gold] * GOLD_RUNS_OF_A_NEW_TEST
        programs = self.compile(self.own, [*golds, *job.correct, *job.exploits])
        runs = [
            run_of(self.own.grade(program, cases, job.seconds, seed)._replace(credit=None))
            for seed, program in enumerate(programs)
        ]
        return checked_test(job, runs, gold_runs=len(golds))

    @staticmethod
    def exported(task: ProgramTask, excused: Mapping[str, str]) -> dict[str, object]:
        return {
            "kind": "program",
            "grader": task.grader,
            "settings": asdict(program_grader(task)),
            "language": task.language,
            "tests": [[test.input, test.output] for test in task.tests],
            "checker": task.checker and source_of(task.checker),
            "checker_arguments": task.checker.arguments if task.checker else (),
        }

    def _grading(self, hardened: bool = False, cold: bool = False) -> Grading:
        grader = replace(program_grader(self._task), hardened=hardened)
        grading = Grading(grader, SandboxedMachine(self._workspace, cold))
        checker = self._task.checker
        return replace(grading, checker=source_of(checker), checker_arguments=checker.arguments) if checker else grading

    def compile(self, grading: Grading, solutions: Sequence[Solution]) -> list[Program]:
        """Where the tests are code, a solution is in their language, even if it is empty."""
        fixed = self._task.test_code and self._task.language
        sources = [grading.grader.source(fixed or solution.language, solution.source) for solution in solutions]
        return grading.machine.compile(sources)


def run_of(verdict: Verdict) -> Run:
    return Run(outcome=verdict.outcome, log=verdict.log, gap=verdict.gap, credit=verdict.credit)
