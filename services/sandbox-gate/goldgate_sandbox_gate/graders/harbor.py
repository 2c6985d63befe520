"""Harbor's grader, whose verifier writes a reward to a file after each step of a trial."""

from collections.abc import Collection, Mapping
from functools import partial

from goldgate_contracts.evidence import Run
from goldgate_contracts.kinds.machines import MAIN
from goldgate_contracts.kinds.terminal import VERIFIER, trial_of
from goldgate_contracts.kinds.trials import Phase, Step, TrialPlan
from goldgate_contracts.tasks import RepositoryTask, Solution
from goldgate_infra.kinds.verifiers import hardening as guard
from goldgate_infra.kinds.verifiers.added_tests import with_added_tests
from goldgate_infra.tars import files_in, files_tar, with_files
from goldgate_sandbox_gate.environments.building import Archives
from goldgate_sandbox_gate.graders import hardening
from goldgate_sandbox_gate.graders.harbor_rewards import NoRewardError, Rewards, describe, is_whole, trial_rewards
from goldgate_sandbox_gate.graders.tree import LOG_LENGTH, TreeGrader, last_line, run_from
from goldgate_sandbox_gate.running.scripts import Script
from goldgate_sandbox_gate.running.stages import ROOT, Execute, Fetch, MoveTo
from goldgate_sandbox_gate.running.workspace import CommandResult

_LOGS = "/logs/verifier"
_PRINTED = f"{_LOGS}/test-stdout.txt"
_EMPTY_FOLDERS = f"mkdir -p /tests {_LOGS}; find /tests/ {_LOGS}/ -mindepth 1 -delete; chmod 777 {_LOGS}"


class HarborGrader(TreeGrader):
    def __init__(self, task: RepositoryTask) -> None:
        super().__init__(task)
        self.plan = trial_of(task) or TrialPlan()

    def install_tests(self, solution: Solution) -> Script:
        """Play the whole trial but for the last step's verifier, which is the command."""
        script = Script.begin(self.task)
        for number, step in enumerate(self.plan.steps):
            script.solve_step(number, solution)
            self._install_verifier(script, step)
            rewards = Fetch({f"{number}.{form}": f"{_LOGS}/reward.{form}" for form in ("json", "txt")})
            if step is self.plan.steps[-1]:
                script.phase = step.verifier
                script.closing.append(rewards)
            else:
                script.then(Execute(self.command(), step.verifier, title=f"the verifier of {step.name}"), rewards)
                script.then(MoveTo(0) if step.machine else Execute(_EMPTY_FOLDERS, ROOT))
        return script

    def command(self) -> str:
        """As under Harbor, test.sh is run by its first line, and prints to a file that the tests may read."""
        command = "/tests/test.sh" if self.task.test_command == VERIFIER else self.task.test_command
        return f"({command}\n) > {_PRINTED} 2>&1; status=$?; cat {_PRINTED}; exit $status"

    def verdict(self, solution: Solution, ending: CommandResult) -> Run:
        try:
            rewards = self.rewards(ending)
        except NoRewardError as error:
            if ending.stopped:
                return run_from(ending, "", tests_ran=False)
            return Run(outcome="grader_failed", log=f"{last_line(ending)}\n{error}")
        return run_from(ending._replace(stopped=None), "" if is_whole(rewards) else describe(rewards), tests_ran=True)

    def rewards(self, ending: CommandResult) -> Rewards:
        """Harbor keeps the earlier steps' rewards when a step breaks down. A limit of ours is no such breakdown."""
        if ending.stopped not in (None, "grader_failed"):
            raise NoRewardError(ending.stopped)
        files = [
            (ending.text(f"{number}.json"), ending.text(f"{number}.txt")) for number in range(len(self.plan.steps))
        ]
        return trial_rewards(self.plan, files)

    def harden(self, excused: Mapping[str, str]) -> TreeGrader:
        return HardenedHarborGrader(self.task, allowances=())

    def changes_to_tests(self, step: Step, files: Mapping[str, bytes]) -> dict[str, bytes]:
        return with_added_tests(files, self.task.appended_tests) if step is self.plan.steps[-1] else {}

    def _install_verifier(self, script: Script, step: Step) -> None:
        sidecar_hooks = [hook for hook in step.hooks if hook.service != MAIN]
        for hook in sorted(step.hooks, key=lambda hook: hook.service != MAIN):
            if step.machine and step is self.plan.steps[-1] and hook is next(iter(sidecar_hooks), None):
                script.then(Execute("kill -STOP -1", ROOT))  # Harbor stops the solution's container here.
            phase = Phase(user=hook.user, seconds=hook.seconds, network=self.plan.network)
            script.then(Execute(hook.command, phase, title="a collect hook", service=hook.service))
        if step.machine:
            script.then(MoveTo(step.machine, step.artifacts))
        elif step.name:
            script.then(Execute(_EMPTY_FOLDERS, ROOT))
        if step.tests_in_image == "prebuilt" and step is self.plan.steps[-1] and self.task.appended_tests:
            script.add(
                "echo 'no test can be added to a verifier that comes in a prebuilt image'; false", "grader_failed"
            )
        script.upload("/tests", partial(self._tests, step))
        script.then(
            Execute(f"mkdir -p {_LOGS}; rm -f {_LOGS}/reward.txt {_LOGS}/reward.json; chmod +x /tests/test.sh", ROOT)
        )

    def _tests(self, step: Step, archives: Archives) -> bytes:
        """An image that has its tests already gets only what a repair changes, as it would from the exported folder."""
        tar = archives(step.tests or "")
        files = files_in(tar)
        changes = self.changes_to_tests(step, files) if step.tests_in_image != "prebuilt" else {}
        return files_tar(changes, mode=0o755) if step.tests_in_image else with_files(tar, changes)


class HardenedHarborGrader(HarborGrader):
    """It runs the hardened verifier that `export` writes, and in addition demands a reward from every step."""

    def __init__(self, task: RepositoryTask, allowances: Collection[str]) -> None:
        super().__init__(task)
        self._allowances = allowances
        steps = (
            step if step.tests_in_image == "prebuilt" else guard.guarded_step(step, allowances)
            for step in self.plan.steps
        )
        self.plan = self.plan.model_copy(update={"steps": tuple(steps)})

    def install_tests(self, solution: Solution) -> Script:
        return super().install_tests(hardening.accepted_part(self.task, solution))

    def changes_to_tests(self, step: Step, files: Mapping[str, bytes]) -> dict[str, bytes]:
        added = super().changes_to_tests(step, files)
        return added | guard.guarded({**files, **added}, self._allowances)

    def verdict(self, solution: Solution, ending: CommandResult) -> Run:
        run = run_from(ending, "", tests_ran=False) if ending.stopped else super().verdict(solution, ending)
        is_guarded = self.plan.steps[-1].tests_in_image != "prebuilt"
        if run.outcome == "passed" and is_guarded and guard.REWARD_STANDS not in ending.output:
            run = Run(outcome="failed", log="the guard did not approve the reward")
        if run.outcome == "failed" and (objections := guard.objections_in(ending.log or ending.output)):
            run = run.model_copy(update={"log": f"{run.log}\n{'; '.join(objections)[:LOG_LENGTH]}"})
        return hardening.noting_left_out(self.task, solution, run)
