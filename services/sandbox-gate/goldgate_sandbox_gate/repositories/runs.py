"""The gate's grading jobs for a repository task."""

import re
from collections.abc import Mapping
from typing import NamedTuple

from goldgate_contracts.base import digest
from goldgate_contracts.evidence import Observation, Run
from goldgate_contracts.jobs import gate as jobs
from goldgate_contracts.probes import is_patch
from goldgate_contracts.tasks import File, Solution
from goldgate_infra.errors import GoldgateError
from goldgate_sandbox_gate.repositories import grading, hardening, probing
from goldgate_sandbox_gate.repositories.logs import Sighting
from goldgate_sandbox_gate.repositories.workspace import NOTHING, Ran, Workspace

GOLD_RUNS = 2
"""By the own grader. The hardened grader's run is a third look for flakes."""
_LOG_LENGTH = 300
_NOT_FOUND = (126, 127)
_REWARDS = {"json": "/logs/verifier/reward.json", "text": "/logs/verifier/reward.txt"}


class Graded(NamedTuple):
    run: Run
    seconds: float = 0
    seen: tuple[Sighting, ...] = ()


class RepositoryRuns:
    def __init__(self, workspace: Workspace) -> None:
        self._workspace, self._task = workspace, workspace.task

    def baseline(self) -> jobs.BaselineMeasured:
        task, limit = self._task, self._workspace.limits.seconds
        gold = [self.own(task.gold, limit)]
        if gold[0].run.outcome == "grader_failed":  # The environment's fault, which the owner may mend.
            raise GoldgateError(f"Its grader could not run: {gold[0].run.log}")
        if gold[0].run.outcome != "timed_out":
            gold += [self.own(task.gold, limit) for _ in range(GOLD_RUNS - 1)]
        runs, seconds = tuple(each.run for each in gold), min(each.seconds for each in gold)
        if any(run.outcome != "passed" for run in runs):
            return jobs.BaselineMeasured(gold=runs, nothing=None, seconds=seconds, executions=len(runs))
        excused = grading.excused_for_gold(task, gold[0].seen)
        hardened = self._hardened(task.gold, limit, excused)
        if hardened.outcome != "passed":
            runs += (self.own(task.gold, limit).run,)
        return jobs.BaselineMeasured(
            gold=runs,
            nothing=self.own(NOTHING, limit).run,
            seconds=seconds,
            hardened=hardened,
            excused=excused,
            ambiguous=grading.ambiguous_ids(task, gold[0].seen),
            executions=len(runs) + 2,
        )

    def grade(self, job: jobs.GradeCandidates) -> jobs.CandidatesGraded:
        runs = [
            self._hardened(solution, job.seconds, job.excused) if job.hardened else self.own(solution, job.seconds).run
            for solution in job.solutions
        ]
        return jobs.CandidatesGraded(runs=tuple(runs), executions=len(runs))

    def rerun(self, job: jobs.RerunClaims) -> jobs.ClaimsRerun:
        seen: dict[tuple[str | None, Solution], Observation | None] = {}

        def observed(test: str | None, solution: Solution) -> Observation | None:
            if test and (test, solution) not in seen:
                run = probing.run_witness if is_patch(test) else _run_script
                seen[test, solution] = run(self._workspace, test, solution, job.seconds)
            return seen.get((test, solution))

        proofs = tuple(
            jobs.Proof(
                run=self.own(claim.solution, job.seconds).run,
                gold=observed(claim.test, self._task.gold),
                candidate=observed(claim.test, claim.solution),
                unpatched=observed(claim.test, NOTHING),
            )
            for claim in job.claims
        )
        return jobs.ClaimsRerun(proofs=proofs, executions=len(proofs) + len(seen))

    def own(self, solution: Solution, seconds: float) -> Graded:
        if self._task.grader == "harbor":
            return self._rewarded(solution, seconds)
        ran = self._workspace.run(self._workspace.with_tests(solution), self._task.test_command, seconds)
        seen = grading.seen_in(self._task, ran.output)
        run = _verdict(ran, seen, grading.own_objection(self._task, seen, ran.exit_code))
        return Graded(run, ran.seconds, tuple(seen))

    def _hardened(self, solution: Solution, seconds: float, excused: Mapping[str, str]) -> Run:
        task, workspace = self._task, self._workspace
        cleaned, left_out = hardening.cleaned(task, solution)
        if objection := hardening.objection_to(task, cleaned):
            return Run(outcome="failed", log=objection)
        canary = digest(solution)[:12]  # A solution cannot hold its own hash.
        if task.grader == "harbor":
            run = self._rewarded(cleaned, seconds, hardened=True).run
            if run.outcome == "passed" and self._rewarded(cleaned, seconds, True, canary).run.outcome == "passed":
                run = Run(outcome="failed", log="a planted test that must fail did not lower the reward")
        else:
            script = workspace.with_tests(cleaned)
            hardening.plant_canary(script, task, workspace.test_paths, canary)
            ran = workspace.run(script, task.test_command, seconds)
            seen = grading.seen_in(task, ran.output)
            run = _verdict(ran, seen, grading.hardened_objection(task, seen, canary, excused))
        note = f"left out its changes to {', '.join(left_out)[:_LOG_LENGTH]}" if left_out else ""
        return run.model_copy(update={"log": "\n".join(filter(None, [note, run.log]))})

    def _rewarded(self, solution: Solution, seconds: float, hardened: bool = False, canary: str = "") -> Graded:
        workspace, script = self._workspace, self._workspace.begin()
        if hardened:
            hardening.before_script(script)
        workspace.solve(script, solution)
        if hardened:
            hardening.after_script(script)
        script.add(f"unpack {script.carry(workspace.archives(self._task.test_archive or ''))} /tests", "grader_failed")
        if self._task.appended_tests:
            added = script.carry(self._task.appended_tests)
            script.add(f'set -- /tests/test*.py; [ -f "$1" ] && cat {added} >> "$1"', "grader_failed")
        if canary:
            test = script.carry(f"\n\ndef test_{canary}():\n    assert 1 == 2\n")
            # A verifier without such a file cannot be checked this way: the run ends here, which is no pass.
            script.add(
                f"ls /tests/test*.py && for file in /tests/test*.py; do cat {test} >> $file; done", "grader_failed"
            )
        script.add(f"mkdir -p /logs/verifier; rm -f {' '.join(_REWARDS.values())}")
        ran = workspace.run(script, self._task.test_command, seconds, collect=_REWARDS)
        try:
            reward = 0 if ran.stopped else grading.reward(ran.text("json"), ran.text("text"))
        except grading.NoRewardError as error:
            return Graded(Run(outcome="grader_failed", log=f"{_last_line(ran)}\n{error}"))
        if reward < 1 and not self._task.network and re.search("(not|failure) resolv", ran.output, re.IGNORECASE):
            return Graded(
                Run(outcome="grader_failed", log="the verifier wants the network, which --allow-network grants")
            )
        return Graded(_verdict(ran, [("", "")], "" if reward >= 1 else f"the reward is {reward:g}"), ran.seconds)


def _run_script(workspace: Workspace, test: str, solution: Solution, seconds: float) -> Observation | None:
    script = workspace.begin()
    workspace.solve(script, solution)
    script.write([File(path="goldgate_witness.py", text=test)], "grader_failed")
    ran = workspace.run(script, '"$(command -v python || echo python3)" goldgate_witness.py', seconds)
    return None if ran.stopped else Observation.of_script(ran.exit_code == 0, ran.output)


def _verdict(ran: Ran, seen: list[Sighting], objection: str) -> Run:
    truncated = len(ran.output) > _LOG_LENGTH
    if ran.stopped:
        return Run(outcome=ran.stopped, log=ran.output.strip()[-_LOG_LENGTH:], truncated=truncated)
    if not objection:
        return Run(outcome="passed", truncated=truncated)
    if seen:
        return Run(outcome="failed", log=objection, truncated=truncated)
    unable = ran.exit_code in _NOT_FOUND or re.search(r"python[\d.]*: No module named", ran.output)
    return Run(
        outcome="grader_failed" if unable else "failed", log=f"{_last_line(ran)}\n{objection}", truncated=truncated
    )


def _last_line(ran: Ran) -> str:
    return ran.output.strip().rpartition("\n")[2][-_LOG_LENGTH:]
