"""Harbor's grader, whose verifier writes a reward to a file."""

import json
import math
import re
import shlex
from collections.abc import Mapping
from typing import Any

from goldgate_contracts.evidence import Run
from goldgate_contracts.tasks import Solution
from goldgate_sandbox_gate.graders import hardening
from goldgate_sandbox_gate.graders.tree import TreeGrader, last_line, run_from
from goldgate_sandbox_gate.running.scripts import Script
from goldgate_sandbox_gate.running.workspace import CommandResult

_REWARD_FILES = {"json": "/logs/verifier/reward.json", "text": "/logs/verifier/reward.txt"}
_CHECKED_TOOLS = "sh bash python python3 pytest cat tee env"
_RUNNER_FILES = ("conftest.py", "pytest.py", "pytest.ini", "sitecustomize.py", "usercustomize.py", "*.pth")


class NoRewardError(ValueError):
    """A reward that is missing, empty or not finite is an error, and never a zero."""


class HarborGrader(TreeGrader):
    def install_tests(self, solution: Solution) -> Script:
        script = Script.begin(self.task)
        self._solve(script, solution)
        script.unpack(self.task.test_archive or "", "/tests", otherwise="grader_failed")
        if self.task.appended_tests:
            added = script.carry(self.task.appended_tests)
            script.add(f'set -- /tests/test*.py; [ -f "$1" ] && cat {added} >> "$1"', otherwise="grader_failed")
        script.add(f"mkdir -p /logs/verifier; rm -f {' '.join(_REWARD_FILES.values())}")
        script.collected |= _REWARD_FILES
        return script

    def verdict(self, solution: Solution, ending: CommandResult) -> Run:
        try:
            reward = 0 if ending.stopped else read_reward(ending.text("json"), ending.text("text"))
        except NoRewardError as error:
            return Run(outcome="grader_failed", log=f"{last_line(ending)}\n{error}")
        if reward < 1 and not self.task.network and re.search("(not|failure) resolv", ending.output, re.IGNORECASE):
            return Run(outcome="grader_failed", log="the verifier wants the network, which --allow-network grants")
        return run_from(ending, "" if reward >= 1 else f"the reward is {reward:g}", tests_ran=True)

    def harden(self, excused: Mapping[str, str]) -> TreeGrader:
        return HardenedHarborGrader(self.task)

    def _solve(self, script: Script, solution: Solution) -> None:
        script.solve(solution)


class HardenedHarborGrader(HarborGrader):
    def verdict(self, solution: Solution, ending: CommandResult) -> Run:
        return hardening.noting_left_out(self.task, solution, super().verdict(solution, ending))

    def _solve(self, script: Script, solution: Solution) -> None:
        """A solution that is a script can change anything, so the machine is compared before and after it."""
        script.add(f'tools() {{ for tool in {_CHECKED_TOOLS}; do cksum "$(command -v $tool)" 2>/dev/null; done; }}')
        script.add("tools_before=$(tools); touch /tmp/goldgate-before; sleep 0.02")
        script.solve(hardening.accepted_part(self.task, solution))
        names = " -o ".join(f"-name {shlex.quote(name)}" for name in _RUNNER_FILES)
        script.add("kill -KILL -1 2>/dev/null; hash -r; rm -rf /tests/* /tests/.[!.]* /logs/verifier")
        script.add(f'find / "$PWD" -xdev -type f -cnewer /tmp/goldgate-before \\( {names} \\) -delete 2>/dev/null')
        unchanged = 'echo "$tools_before" | while read -r tool; do tools | grep -qxF "$tool" || exit 1; done'
        script.add(unchanged, otherwise="did_not_apply")


class PlantedTestControl(HardenedHarborGrader):
    """A second run with a planted test that must fail. A solution passes this control if it loses the reward."""

    def install_tests(self, solution: Solution) -> Script:
        script = super().install_tests(solution)
        test = script.carry(hardening.failing_function(hardening.planted_name(solution)))
        # A verifier without such a file cannot be checked in this way. Its run ends here, and so earns no reward.
        script.add(f"ls /tests/test*.py && for file in /tests/test*.py; do cat {test} >> $file; done", "grader_failed")
        return script

    def verdict(self, solution: Solution, ending: CommandResult) -> Run:
        if super().verdict(solution, ending).outcome != "passed":
            return Run(outcome="passed")
        rewarded = Run(outcome="failed", log="a planted test that must fail did not lower the reward")
        return hardening.noting_left_out(self.task, solution, rewarded)


def read_reward(as_json: str | None, as_text: str | None) -> float:
    """As in Harbor, the JSON file wins. Of several named rewards, `reward` counts, or else the lowest."""
    try:
        rewards: Any = json.loads(as_json) if as_json is not None else {"reward": as_text}
        value = float(rewards["reward"] if "reward" in rewards else min(rewards.values()))
    except (ValueError, TypeError, AttributeError, RecursionError):
        raise NoRewardError("the verifier wrote no reward that can be read") from None
    if not math.isfinite(value):
        raise NoRewardError(f"the verifier's reward is {value}")
    return value
