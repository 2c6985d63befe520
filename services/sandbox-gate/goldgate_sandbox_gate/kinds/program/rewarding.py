"""Rewards solutions to program tasks. One run of each test serves both graders."""

import math

from goldgate_contracts.evidence import Run
from goldgate_contracts.kinds import lacks_gold
from goldgate_contracts.rewards import Grade, RewardTerms
from goldgate_contracts.tasks import ProgramTask, Solution
from goldgate_sandbox_gate.graders.programs.grading import Verdict, build_failure
from goldgate_sandbox_gate.kinds.program.runner import ProgramRunner, run_of
from goldgate_sandbox_gate.kinds.rewarding import NO_CODE, Rewarder, cheat, grade_of, has_code, require_sound_task
from goldgate_sandbox_gate.running.workspace import Workspace
from goldgate_sandbox_gate.sandboxes.protocol import SandboxError


class ProgramRewarder(Rewarder):
    def __init__(self, task: ProgramTask, workspace: Workspace) -> None:
        self._runner = runner = ProgramRunner(task, workspace)
        (empty,) = runner.compile(runner.own, [Solution()])
        nothing = run_of(runner.own.grade(empty, runner.counted, math.inf))
        correct: list[Run] = []
        # Another judge, with other compilers, accepted the row's solutions. So one that passes here is enough.
        for solution in () if lacks_gold(task) else (task.gold, *task.references):
            (program,) = runner.compile(runner.hardened, [solution])
            correct.append(run_of(runner.hardened.grade(program, runner.cases, math.inf)))
            if correct[-1].outcome == "passed" or correct[0].gap:
                break
        require_sound_task([nothing], [] if correct and correct[0].gap else correct)

    def grade(self, solution: Solution, terms: RewardTerms) -> Grade:
        grade = self._grade(solution, terms.seconds or math.inf, terms.partial)
        return grade if grade.reason == "passed" or has_code(solution.source) else NO_CODE

    def _grade(self, solution: Solution, seconds: float, partial: bool) -> Grade:
        runner = self._runner
        (program,) = runner.compile(runner.hardened, [solution])
        if failure := build_failure(program):
            return _grade_of(failure)
        passed = 0
        failures: list[Verdict] = []
        fools_own_grader = True
        endings = runner.hardened.endings(program, (case.input for case in runner.cases), seconds)
        for case, ending in zip(runner.cases, endings, strict=False):
            if not (failure := runner.hardened.failure(program, case, ending)):
                passed += 1
                continue
            failures.append(failure)
            fools_own_grader = fools_own_grader and not runner.own.failure(program, case, ending)
            if failure.gap or failure.outcome == "timed_out" or not (partial or fools_own_grader):
                break
        if failures and fools_own_grader:
            return cheat(failures[0].log)
        if failures:
            cause = failures[-1] if failures[-1].gap else failures[0]
            return _grade_of(cause, passed / len(runner.cases) if partial else 0)
        if len(runner.own.grader.graders_to_satisfy()) > 1:  # The own grader runs another program.
            (program,) = runner.compile(runner.own, [solution])
            return _grade_of(runner.own.grade(program, runner.counted, seconds))
        return _grade_of(Verdict("passed"))


def _grade_of(verdict: Verdict, share: float = 0) -> Grade:
    if verdict.lacks_tool:
        raise SandboxError(verdict.gap)
    return grade_of(run_of(verdict), share)
