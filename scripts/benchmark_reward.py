"""The figures of docs/benchmarks.md for the reward, beside the harnesses that trainers use.

    python scripts/benchmark_reward.py DATA [PART ...]

DATA holds functions/HumanEval.jsonl, functions/HumanEval.samples.jsonl, training/apps_train.jsonl and
training/apps_train.rollouts.jsonl. The parts are speed, programs, latency, gates and endurance; by default all run.
The peers are installed in a folder of their own. CPU time is that of this process and of all that it starts.
"""

import itertools
import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

from deployment import Deployment
from measuring import cpu_seconds_so_far, megabytes_now
from plain_harnesses import read_rows

from goldgate import Reward
from goldgate_sandbox_gate.environments.sites import Sites
from goldgate_sandbox_gate.running.batches import Batch, Step

PEERS = "human-eval==1.0.3", "verl==0.9.1", "numpy"
BATCH = 64
ROUNDS = 3
ENDURANCE = 100_000

# Each reads its work from standard input, and prints the CPU seconds of the grading alone, and how many passed.
_PEER = """
import json, os, sys
from concurrent.futures import ThreadPoolExecutor
{imports}
work = json.load(sys.stdin)
before = sum(os.times()[:4])
passed = {grading}
print(json.dumps([sum(os.times()[:4]) - before, passed]))
"""
_HUMAN_EVAL = _PEER.format(
    imports="from human_eval.evaluation import check_correctness",
    grading="sum(ThreadPoolExecutor(int(sys.argv[1])).map(lambda each: check_correctness(*each, 3)['passed'], work))",
)
_IMPORT_PRIME_CODE = "sys.path.append(os.environ['PYTHONPATH'] + '/verl/utils/reward_score'); import prime_code"
_PRIME_CODE = {
    "as verl calls it": "prime_code.compute_score(code, tests, continuous=True)[0] == 1",
    "its first pass alone": "set(prime_code.apps_check_correctness(tests, code, 5, False)[0]) == {True}",
}

_numbers = itertools.count()


class Sample(NamedTuple):
    task_id: str
    source: str

    def distinct(self) -> "Sample":
        """Return it with a comment that no earlier one had, so that no stored grade is used."""
        return self._replace(source=f"{self.source}\n# {next(_numbers)}\n")


def graded(reward: Reward, samples: Sequence[Sample], size: int = BATCH) -> list[float]:
    rewards = []
    for start in range(0, len(samples), size):
        batch = [sample.distinct() for sample in samples[start : start + size]]
        rewards += reward([sample.source for sample in batch], task_id=[sample.task_id for sample in batch])
    return rewards


def _as_verl_stores(tests: dict[str, Any]) -> dict[str, Any]:
    """prime_code wants a call's arguments as lines of JSON, and its result as JSON."""
    if "fn_name" not in tests:
        return tests
    inputs = ["\n".join(map(json.dumps, arguments)) for arguments in tests["inputs"]]
    return tests | {"inputs": inputs, "outputs": list(map(json.dumps, tests["outputs"]))}


def cpu_of(work: Callable[[], object]) -> float:
    before = cpu_seconds_so_far()
    work()
    return cpu_seconds_so_far() - before


class Benchmark:
    def __init__(self, data: Path, scratch: Path) -> None:
        self._data, self._scratch = data, scratch
        self._tasks = data / "functions/HumanEval.jsonl"
        rows = read_rows(data / "functions/HumanEval.samples.jsonl")
        self._samples = [Sample(row["task_id"], row["solution"]) for row in rows]
        random.Random(0).shuffle(self._samples)  # A batch then spans about 50 tasks, which is the harder case.

    def speed(self) -> None:
        rows = {row["task_id"]: row | {"prompt": ""} for row in read_rows(self._tasks)}
        work = [(rows[sample.task_id], sample.source) for sample in self._samples]
        each = 1000 / len(work)
        before = cpu_seconds_so_far()
        with self._reward("speed") as reward:
            reward.prepare()
            print(f"starting, and preparing {len(rows)} tasks: {cpu_seconds_so_far() - before:.1f} CPU s")
            for _ in range(ROUNDS):
                before, rewards = cpu_seconds_so_far(), graded(reward, self._samples)
                ours = cpu_seconds_so_far() - before
                print(f"goldgate {ours * each:.2f} ms ({sum(rewards):.0f} pass), one fork {_one_fork():.2f} ms")
                for threads in "4", "1":  # Its default is 4, and it needs less CPU with 1.
                    theirs, passed = self._peer(_HUMAN_EVAL, work, threads)
                    print(f"  human-eval ×{threads}: {theirs * each:.2f} ms ({passed} pass), {theirs / ours:.2f}×")

    def programs(self) -> None:
        tasks = self._data / "training/apps_train.jsonl"
        tests = {str(row["problem_id"]): _as_verl_stores(json.loads(row["input_output"])) for row in read_rows(tasks)}
        rollouts = read_rows(self._data / "training/apps_train.rollouts.jsonl")
        samples = [Sample(str(row["problem_id"]), each["code"]) for row in rollouts for each in row["gen_solutions"]]
        work = [(sample.source, tests[sample.task_id]) for sample in samples]
        each = 1000 / len(samples)
        for partial in False, True:
            with Reward(tasks, partial=partial, data_dir=self._scratch / "programs") as reward:
                reward.prepare()
                before, rewards = cpu_seconds_so_far(), graded(reward, samples)
                seconds = cpu_seconds_so_far() - before
            print(f"goldgate, partial={partial}: {seconds * each:.0f} ms ({rewards.count(1)} of {len(samples)} pass)")
        for name, passes in _PRIME_CODE.items():
            program = _PEER.format(imports=_IMPORT_PRIME_CODE, grading=f"sum({passes} for code, tests in work)")
            seconds, passed = self._peer(program, work)
            print(f"prime_code, {name}: {seconds * each:.0f} ms ({passed} pass)")

    def latency(self) -> None:
        def report(name: str, goes_on: Callable[[int], bool]) -> float:
            milliseconds: list[float] = []
            for sample in itertools.cycle(self._samples):
                if not goes_on(len(milliseconds)):
                    break
                started = time.perf_counter()
                graded(reward, [sample])
                milliseconds.append(1000 * (time.perf_counter() - started))
            slow = statistics.quantiles(milliseconds, n=20)[-1]
            print(f"{name}: median {statistics.median(milliseconds):.1f} ms, 95% {slow:.1f} ms, of {len(milliseconds)}")
            return slow

        with self._reward("latency") as reward:
            graded(reward, self._samples)
            calm = report("alone", lambda count: count < len(self._samples))
            argv = [sys.executable, "-m", "goldgate", "audit", self._tasks, "--data-dir", self._scratch / "latency"]
            with subprocess.Popen(argv, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) as audit:
                busy = report("during an audit", lambda _: audit.poll() is None)
            print(f"the 95th percentile grows {busy / calm:.2f} times")

    def gates(self) -> None:
        def rates() -> list[float]:
            graded(reward, self._samples * 3)  # Each gate prepares each task once.
            found = []
            for size in BATCH, len(self._samples):
                started = time.perf_counter()
                graded(reward, self._samples * ROUNDS, size)
                found.append(ROUNDS * len(self._samples) / (time.perf_counter() - started))
            return found

        with (
            Deployment(self._scratch, services=()) as deployment,
            mock.patch.dict(os.environ, deployment.settings("console"), GOLDGATE_GATE_WORKERS="1"),
            Reward(self._tasks) as reward,
        ):
            first = deployment.add_gate()
            one = rates()
            deployment.add_gate()
            for name, alone, both in zip(("in batches of 64", "in one call"), one, rates(), strict=True):
                print(f"{name}: one gate {alone:.0f} a second, two gates {both:.0f}: {both / alone:.2f} times")
            samples = self._half_failing(2000)
            calm = graded(reward, samples, len(samples))
            with ThreadPoolExecutor() as pool:
                batch = pool.submit(graded, reward, samples, len(samples))
                time.sleep(1)
                was_running = not batch.done()
                deployment.kill(first)
                changed = sum(before != after for before, after in zip(calm, batch.result(), strict=True))
            print(f"a gate killed during a batch ({was_running}): {changed} of {len(calm)} rewards changed")

    def endurance(self) -> None:
        def log_bytes() -> int:
            return sum(file.stat().st_size for file in (self._scratch / "endurance/log").rglob("*") if file.is_file())

        samples, rewards = self._half_failing(ENDURANCE // 10), Counter[float]()
        with self._reward("endurance") as reward:
            before, started = log_bytes(), time.perf_counter()
            for _ in range(10):
                rewards.update(graded(reward, samples))
                print(f"after {rewards.total():,}: {megabytes_now():.0f} MB, {time.perf_counter() - started:.0f} s")
            grown = log_bytes() - before
        print(f"{rewards[1]:,} passed. The log grew by {grown / rewards.total():.2f} bytes for each")

    def _half_failing(self, count: int) -> list[Sample]:
        """Every other one has its function return None."""
        names = {row["task_id"]: row["entry_point"] for row in read_rows(self._tasks)}
        return [
            Sample(task_id, f"{source}\ndef {names[task_id]}(*arguments): pass\n" if number % 2 else source)
            for number, (task_id, source) in zip(range(count), itertools.cycle(self._samples), strict=False)
        ]

    def _reward(self, name: str) -> Reward:
        return Reward(self._tasks, data_dir=self._scratch / name)

    @cached_property
    def _peers(self) -> Path:
        folder = self._scratch / "peers"
        subprocess.run(
            [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "-t", folder, *PEERS, "tqdm"], check=True
        )
        return folder

    def _peer(self, program: str, work: Sequence[Any], *arguments: str) -> tuple[float, int]:
        """The peers have no sandbox, so they are at least kept off the network."""
        argv = ["bwrap", "--dev-bind", "/", "/", "--unshare-net", sys.executable, "-c", program, *arguments]
        environment = os.environ | {"PYTHONPATH": str(self._peers), "OPENBLAS_NUM_THREADS": "1"}
        printed = subprocess.check_output(argv, input=json.dumps(work), env=environment, text=True)
        seconds, passed = json.loads(printed.splitlines()[-1])
        return seconds, passed


def _one_fork() -> float:
    """Return the milliseconds of a confined fork that runs nothing, with no service around it."""
    batch = Batch(_SITES.site("bwrap", None), _SITES.limits(None))
    steps = [Step({"action": "grade", "harness": "script", "source": "", "tests": "", "seed": 0}, 1)] * 1000
    batch.warm(steps[:1])
    return cpu_of(lambda: batch.warm(steps))


_SITES = Sites({}.__getitem__)

if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        benchmark = Benchmark(Path(sys.argv[1]), Path(temporary))
        for part in sys.argv[2:] or ("speed", "programs", "latency", "gates", "endurance"):
            print(f"## {part}", flush=True)
            getattr(benchmark, part)()
