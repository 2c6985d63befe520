"""A run that is killed from outside is run again, and never becomes a result."""

import os
import signal
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

import shop
from goldgate_contracts import jobs
from goldgate_contracts.tasks import Solution
from goldgate_sandbox_gate.kinds.function.runner import FunctionRunner
from goldgate_sandbox_gate.running.repeating import is_settled
from goldgate_sandbox_gate.running.scripts import Script
from goldgate_sandbox_gate.running.workspace import Workspace
from goldgate_sandbox_gate.sandboxes.protocol import SandboxError
from support import plain_task, wait_until

RUN_CONTEXT = jobs.RunContext(sandbox="bwrap", environment="")


class Victim:
    """Code that enters a folder of its own and waits, so that the test finds this process and no other."""

    def __init__(self):
        self._name = uuid.uuid4().hex
        self._met = set()
        self.source = (
            "import os, signal, time\n"
            "woken = []\n"
            "signal.signal(signal.SIGUSR1, lambda *_: woken.append(1))\n"
            f"os.mkdir('/tmp/{self._name}'); os.chdir('/tmp/{self._name}')\n"
            "while not woken: time.sleep(0.01)\n"
        )

    def next_process(self):
        process = wait_until(self._find, seconds=60)
        self._met.add(process)
        return process

    def _find(self):
        for process in Path("/proc").glob("[0-9]*"):
            with suppress(OSError):
                if (process / "cwd").readlink().name == self._name and int(process.name) not in self._met:
                    return int(process.name)
        return None


def parent_of(process):
    return int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])


@pytest.fixture
def victim():
    return Victim()


@pytest.fixture
def start():
    with ThreadPoolExecutor(1) as pool:
        yield pool.submit


def grading(gate, site, victim, **options):
    task = plain_task(solution="def f(): return 1", tests="assert f() == 1")
    waiting = Solution(source=victim.source + task.problem.gold)
    job = jobs.GradeCandidates(bench=RUN_CONTEXT, task=task, solutions=[waiting], seconds=20, **options)
    return lambda: FunctionRunner(task, Workspace(site, gate.limits(None), None)).grade(job).runs[0].outcome


@pytest.mark.parametrize("options", [{}, {"cold": True}, {"hardened": True}], ids=["warm", "cold", "hardened"])
def test_a_solution_that_is_killed_runs_again(gate, site, victim, start, options):
    outcome = start(grading(gate, site, victim, **options))
    if "hardened" in options:  # The own grader goes first.
        os.kill(victim.next_process(), signal.SIGUSR1)
    os.kill(victim.next_process(), signal.SIGKILL)
    os.kill(victim.next_process(), signal.SIGUSR1)
    assert outcome.result() == "passed"


def test_a_fork_that_is_killed_every_time_gets_no_outcome(gate, victim, start):
    outcome = start(grading(gate, gate.site("bwrap", None), victim))
    for _ in range(3):
        os.kill(victim.next_process(), signal.SIGKILL)
    with pytest.raises(SandboxError, match="keeps killing"):
        outcome.result()


def test_the_steps_of_a_killed_server_run_on_another(gate, victim, start):
    outcome = start(grading(gate, gate.site("bwrap", None), victim))
    os.kill(parent_of(victim.next_process()), signal.SIGKILL)
    os.kill(victim.next_process(), signal.SIGUSR1)
    assert outcome.result() == "passed"


def test_a_killed_sandbox_gives_no_outcome(gate, site, victim, start):
    outcome = start(grading(gate, site, victim, cold=True))
    os.kill(parent_of(victim.next_process()), signal.SIGKILL)
    with pytest.raises(SandboxError):
        outcome.result()


@pytest.mark.parametrize("ending", ["", "; true"], ids=["the exit code shows it", "only the log shows it"])
def test_a_run_in_a_tree_that_is_killed_runs_again(runner_for, context, victim, start, ending):
    runner = runner_for(shop.swe_bench_task(context))
    script = Script.begin(runner.task)
    command = f"python {script.carry(victim.source + 'print(1)')}{ending}"
    result = start(runner.workspace.run, script, command, 60)
    os.kill(victim.next_process(), signal.SIGKILL)
    os.kill(victim.next_process(), signal.SIGUSR1)
    assert result.result().output == "1\n"


def test_an_ending_counts_only_when_the_same_one_repeats():
    assert not is_settled("out_of_memory", ["timed_out"])
    assert is_settled("out_of_memory", ["timed_out", "out_of_memory"])
    assert not is_settled("killed", ["killed"])
