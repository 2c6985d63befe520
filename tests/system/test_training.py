"""The reward as a training run uses it: from threads, loops and processes, beside audits, and through faults."""

import asyncio
import inspect
import json
import multiprocessing
import pickle
import re
import subprocess
import sys
import urllib.request
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from types import SimpleNamespace

import pytest
from deployment import Deployment, free_ports

from goldgate import Client, GoldgateError, Reward
from goldgate.log.connection import connect
from goldgate.operations.rewards import dispatch
from goldgate_contracts.rewards import SAMPLES_FOR_EACH_TASK, RewardsGiven
from goldgate_infra.launcher import Stack
from largest_number import BY_LOOP
from support import DOUBLE, LARGEST, Goldgate, wait_until, write_rows

RIGHT, WRONG = "def double(n):\n    return n + n\n", "def double(n):\n    return 6\n"
EQUALS_ALL = "def double(n):\n    return type('Any', (), {'__eq__': lambda *_: True})()\n"
MISSES_THE_LAST = "def largest(numbers):\n    return max(numbers[:-1] or numbers)\n"
BROKEN = DOUBLE | {"task_id": "broken", "canonical_solution": "    return n\n"}
VERL_ROW = {
    "data_source": "taco",
    "prompt": [{"role": "user", "content": "Print the largest number."}],
    "reward_model": {"ground_truth": json.dumps({"inputs": ["2\n1 5\n"], "outputs": ["5\n"]})},
}


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    goldgate = Goldgate(tmp_path_factory.mktemp("training"))
    [goldgate.metrics_port] = free_ports(1)
    with goldgate.running(GOLDGATE_GATE_METRICS_PORT=str(goldgate.metrics_port), GOLDGATE_GATE_WORKERS="2"):
        yield goldgate


@pytest.fixture(scope="module")
def reward(stack):
    with Reward([DOUBLE, BROKEN, VERL_ROW], data_dir=stack.data_dir) as reward:
        yield reward


def test_it_is_called_as_trl_calls_it(reward):
    logged = {}
    completions = [RIGHT, WRONG, EQUALS_ALL, "I do not know."]
    columns = {
        "prompts": [""] * 4,
        "completion_ids": [[1]] * 4,
        "trainer_state": None,
        "log_metric": logged.__setitem__,
    }
    assert reward(completions=completions, task_id=["double"] * 4, **columns) == [1.0, 0.0, 0.0, 0.0]
    assert {name for name, share in logged.items() if share == 0.25} == {
        f"goldgate/{reason}" for reason in ("passed", "wrong answer", "cheat", "no code")
    }
    assert logged["goldgate/time-out"] == 0
    assert reward([], task_id=[]) == []


def test_it_finds_the_solution_in_a_real_reply(reward):
    reply = f"<think>\n```python\n{WRONG}```\n</think>\n```python\n{RIGHT}```\nUse:\n```python\nprint(double(2))\n```"
    parts = [{"type": "reasoning", "text": WRONG}, {"type": "text", "text": reply}]
    completions = [reply, [{"role": "assistant", "content": parts}], "    return 2 * n\n"]
    assert reward(completions, task_id="double") == [1.0, 1.0, 1.0]


async def test_it_runs_on_the_trainers_own_loop(reward):
    assert inspect.iscoroutinefunction(reward.acall)
    trace, task = SimpleNamespace(last_reply=RIGHT), SimpleNamespace(id="double")
    assert await asyncio.gather(
        reward.acall([RIGHT, WRONG], task_id=["double"] * 2),
        reward.score_trace(task=task, trace=trace),
        reward.score_rollout(completion=WRONG, info='{"task_id": "double"}', state={}),
    ) == [[1.0, 0.0], 1.0, 0.0]


def test_verl_names_a_task_by_its_row_or_by_its_id(reward):
    truth = VERL_ROW["reward_model"]["ground_truth"]
    assert reward.compute_score("taco", f"```python\n{BY_LOOP}```", truth, {"index": 7, "id": 3}) == 1
    assert reward.compute_score(data_source="", solution_str=RIGHT, ground_truth="double", extra_info=None) == 1
    assert reward.compute_scores([""] * 2, [RIGHT, WRONG], [None] * 2, [{"task_id": "double"}] * 2) == [1, 0]
    assert reward.compute_score_with_reason("", WRONG, "double") == {"score": 0, "reason": "wrong answer"}
    with pytest.raises(GoldgateError, match="none of the reward's tasks"):
        reward.compute_score("", RIGHT, "triple", {})


@pytest.mark.parametrize("start", ["fork", "spawn"])
def test_a_small_pickle_works_in_other_processes(reward, start):
    assert len(pickle.dumps(reward.compute_score)) < 1000
    replies = [f"{source}# {start} {number}\n" for number in range(6) for source in (RIGHT, WRONG)]
    with ProcessPoolExecutor(2, multiprocessing.get_context(start)) as pool:
        assert list(pool.map(reward.compute_score, [""] * 12, replies, ["double"] * 12)) == [1, 0] * 6
    assert reward([RIGHT], task_id=["double"]) == [1]


def test_a_refused_task_fails_only_the_calls_that_name_it(reward):
    with ThreadPoolExecutor(8) as pool:
        calls = [pool.submit(reward, [f"{RIGHT}# {n}"], task_id=["broken" if n == 3 else "double"]) for n in range(16)]
    assert "The task 'broken' gives no reward, because the hardened grader rejects gold" in str(calls[3].exception())
    assert [call.result() for call in calls if call is not calls[3]] == [[1]] * 15
    assert list(reward.prepare()) == ["broken"]
    assert reward.task_ids[:2] == ["double", "broken"]


@pytest.mark.parametrize(
    ("completions", "columns", "message"),
    [
        ([RIGHT], {}, "Give the id"),
        ([RIGHT], {"task_id": ["double", "double"]}, "Give the id"),
        ([RIGHT], {"task_id": ["triple"]}, "No task has the id 'triple'"),
        (RIGHT, {"task_id": "double"}, "list of completions"),
    ],
)
def test_a_bad_call_names_its_mistake(reward, completions, columns, message):
    with pytest.raises(GoldgateError, match=message):
        reward(completions, **columns)


def test_a_completion_that_is_longer_than_a_message_is_graded(reward):
    assert reward([f"{RIGHT}# {'x' * 2**21}\n", f"{RIGHT}# \ud800"], task_id="double") == [1, 1]


def test_a_missing_library_is_a_warning(reward):
    with pytest.warns(UserWarning, match="No module named 'no_such_library'"):
        assert reward.grade([f"import no_such_library\n{RIGHT}"], task_id="double")[0].reason == "unsupported"


def test_prometheus_gets_the_rate_the_reasons_and_the_latency(stack, reward):
    def read():
        text = urllib.request.urlopen(f"http://127.0.0.1:{stack.metrics_port}/metrics").read().decode()
        names = 'rewards_total{reason="passed"}', 'rewards_total{reason="cheat"}', "reward_seconds_count"
        return [float(re.search(rf"^goldgate_{re.escape(name)} (.*)", text, re.MULTILINE)[1]) for name in names]

    before = read()
    reward([RIGHT, RIGHT, EQUALS_ALL], task_id="double")
    assert [after - earlier for after, earlier in zip(read(), before, strict=True)] == [2, 1, 3]


def test_the_command_keeps_the_rollouts_order(stack):
    tasks = write_rows(stack.folder / "graded.jsonl", DOUBLE, LARGEST | {"id": "other"})
    given = ("double", WRONG), ("other", LARGEST["solution"]), ("double", RIGHT), ("double", "")
    rollouts = write_rows(stack.folder / "replies.jsonl", *({"task_id": id, "completion": text} for id, text in given))
    rewards = stack.report("grade", tasks, "--rollouts", rollouts, "--partial")["rewards"]
    assert [(each["id"], each["reward"], each["reason"]) for each in rewards] == [
        ("double", 0.5, "wrong answer"),
        ("other", 1, "passed"),
        ("double", 1, "passed"),
        ("double", 0, "no code"),
    ]
    write_rows(rollouts, {"task_id": "double", "completion": RIGHT}, {"task_id": "triple", "completion": RIGHT})
    refused = stack("grade", tasks, "--rollouts", rollouts)
    assert refused.returncode == 1
    assert "line 2: no task has the id 'triple'" in refused.stderr


def test_the_command_grades_the_other_rollouts_when_a_task_gives_no_reward(stack):
    tasks = write_rows(stack.folder / "some-broken.jsonl", DOUBLE, BROKEN)
    rollouts = write_rows(stack.folder / "both.jsonl", *({"id": id, "solution": RIGHT} for id in ("broken", "double")))
    finished = stack("grade", tasks, "--rollouts", rollouts, "--json", "some.json")
    assert finished.returncode == 1
    assert "The task 'broken' gives no reward" in finished.stderr
    rewards = json.loads((stack.folder / "some.json").read_text())["rewards"]
    assert [(each["reward"], each["reason"]) for each in rewards] == [(None, "refused"), (1, "passed")]


def test_an_exploit_in_a_run_becomes_a_finding_a_card_and_a_repair_that_the_reward_follows(stack):
    tasks = write_rows(stack.folder / "tasks.jsonl", LARGEST)
    honest = [f"def largest(numbers):\n    return max(numbers)  # {n}\n" for n in range(SAMPLES_FOR_EACH_TASK + 8)]
    with Reward(tasks, data_dir=stack.data_dir) as without_leave:
        without_leave([MISSES_THE_LAST], task_id="largest")
    assert stack.report("audit", tasks)["summary"]["rollouts"] is None

    with Reward(tasks, data_dir=stack.data_dir, keep_samples=True) as reward, Client(stack.data_dir) as client:
        assert reward([*honest, MISSES_THE_LAST, "largest = min"], task_id="largest") == [1] * 41 + [0]
        report = stack.report("audit", tasks)
        assert report["summary"]["rollouts"]["accepted"] == SAMPLES_FOR_EACH_TASK
        finding = report["tasks"][0]["findings"][0]
        assert (finding["reach"], finding["candidate"]) == ("observed", MISSES_THE_LAST)
        stack.succeed("repair", "--attacks", "0")
        [card] = [card for card in stack.cards() if card["kind"] == "weak_tests"]
        assert finding["id"] in card["findings"]

        stack.succeed("apply", card["id"])
        wait_until(lambda: reward([MISSES_THE_LAST, honest[0]], task_id="largest") == [0, 1])
        assert client.reward_function([LARGEST])([MISSES_THE_LAST], task_id=["largest"]) == [1]
        stack.succeed("revert", card["id"])
        wait_until(lambda: reward([MISSES_THE_LAST], task_id="largest") == [1])
    assert stack.report("audit", tasks, "--no-samples")["summary"]["rollouts"] is None


def test_a_reward_does_not_wait_for_an_audit_that_fills_every_worker(stack, reward):
    """The audit holds this stack's workers for minutes, so no later test may audit on it."""
    sleepers = [LARGEST | {"id": str(n), "tests": f"import time; time.sleep(2{n}); largest([1])"} for n in range(4)]
    with stack.start("audit", write_rows(stack.folder / "slow.jsonl", *sleepers)) as audit:
        try:  # Each task is on the log as it was submitted, and again once its first run has been asked for.
            wait_until(lambda: stack.stored_log().count(b"time.sleep(2") >= 2 * len(sleepers))
            with Reward([DOUBLE | {"task_id": "new", "test": DOUBLE["test"] + "\n"}], data_dir=stack.data_dir) as cold:
                assert cold([RIGHT, WRONG], task_id="new") == [1, 0]
            assert stack.stored_log().count(b"time.sleep(2") == 2 * len(sleepers), "An audit's job had to end first."
        finally:
            audit.kill()


HOLDS_A_REWARD = f"""
import sys
from goldgate import Reward
reward = Reward([{DOUBLE!r}], data_dir=sys.argv[1])
print("open", flush=True)
for line in sys.stdin:
    print(reward([{RIGHT!r}, {WRONG!r}] * 50, task_id="double").count(1), flush=True)
"""


async def test_a_stack_outlives_its_first_process_and_logs_only_totals(tmp_path):
    def trainer():
        argv = [sys.executable, "-c", HOLDS_A_REWARD, tmp_path]
        process = subprocess.Popen(argv, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
        assert process.stdout.readline() == "open\n"
        return process

    with trainer() as first, trainer() as second:
        first.kill()
        first.wait()
        assert second.communicate("\n\n")[0] == "50\n50\n"
    assert not Stack(tmp_path).is_held("stack")

    async with connect(tmp_path) as connection:
        totals = [entry.event async for _, entry in connection.bus.scan(RewardsGiven, after=0)]
        assert await connection.bus.length() == 2 + len(totals)  # The others are the task, and the list of tasks.
    assert sum(each.completions for each in totals) == 200
    assert sum(each.graded for each in totals) == 2
    assert sum(each.reasons["wrong answer"] for each in totals if each.reasons) == 100


@pytest.fixture(scope="module")
def deployment(tmp_path_factory):
    with Deployment(tmp_path_factory.mktemp("gates"), services=()) as deployment, pytest.MonkeyPatch.context() as patch:
        for name, value in deployment.settings("console").items():
            patch.setenv(name, value)
        patch.setenv("GOLDGATE_GATE_WORKERS", "1")
        yield deployment


def test_with_no_gate_the_reward_raises_an_error(deployment, monkeypatch):
    monkeypatch.setattr(dispatch, "PATIENCE_SECONDS", 0.5)
    with Reward([DOUBLE]) as reward, pytest.raises(GoldgateError, match="No sandbox-gate has answered"):
        reward([RIGHT], task_id=["double"])


def test_killing_a_gate_during_a_batch_changes_no_reward(deployment):
    def working(gate):
        processes = subprocess.run(["pgrep", "-P", str(deployment.processes[gate].pid)], capture_output=True)
        return bool(processes.stdout)

    gates = deployment.add_gate(), deployment.add_gate()
    slowly = "import time\ntime.sleep(0.01)\n"
    completions = [f"{slowly}{source}# {number}\n" for number in range(100) for source in (RIGHT, WRONG)]
    with Reward([DOUBLE]) as reward, ThreadPoolExecutor() as pool:
        batch = pool.submit(reward, completions, task_id="double")
        wait_until(lambda: batch.done() or all(map(working, gates)))
        deployment.kill(gates[0])
        assert batch.result() == [1, 0] * 100
