"""The reward in the real TRL, verl and verifiers, on the CPU. Each check is a program that runs where they are."""

import fcntl
import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from support import CACHE, DOUBLE, ROOT, write_rows

HERE = Path(__file__).parent
pytestmark = [pytest.mark.slow, pytest.mark.timeout(3600)]


@pytest.fixture(scope="module")
def python():
    folder = CACHE / "trainers"
    CACHE.mkdir(exist_ok=True)
    with (CACHE / "trainers.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not folder.exists():
            subprocess.run([sys.executable, "-m", "venv", folder], check=True)
        pip = [folder / "bin/python", "-m", "pip", "install", "--quiet"]
        subprocess.run([*pip, "-r", HERE / "requirements.txt", "-e", ROOT], check=True)
        subprocess.run(
            [*pip, "--no-deps", "--upgrade", "--target", folder / "earlier", "verifiers==0.1.14"], check=True
        )
    return folder / "bin/python"


@pytest.fixture
def run(python, tmp_path):
    def run(program, *arguments, **environment):
        write_rows(tmp_path / "tasks.jsonl", DOUBLE)
        argv = [python, HERE / program, *arguments]
        finished = subprocess.run(argv, cwd=tmp_path, env=os.environ | environment, capture_output=True, text=True)
        assert finished.returncode == 0, finished.stderr[-3000:]
        return json.loads((tmp_path / "result.json").read_text())

    return run


@pytest.mark.parametrize("form", ["sync", "async", "pickled"])
def test_grpo_teaches_a_tiny_model_the_right_answer_and_not_the_cheat(run, form):
    first, *_, last = run("with_trl.py", form)
    assert first["goldgate/passed"] < 0.6
    assert first["goldgate/cheat"] > 0
    assert last["reward"] == last["goldgate/passed"] > 0.9


def test_each_of_verls_reward_managers_gets_the_rewards(run):
    assert run("with_verl.py") == {
        "naive": [1, 0, 0, 1],
        "prime": [1, 0, 0, 1],
        "batch": [1, 0, 0, 1],
        "reward loop": [1, 0, 0, 1],
        "reasons": ["passed", "wrong answer", "cheat", "passed"],
    }


def test_a_task_of_verifiers_gets_the_rewards(run):
    assert run("with_verifiers.py", "task") == [1, 0]


def test_a_rubric_of_an_earlier_verifiers_gets_the_rewards(run, python):
    assert run("with_verifiers.py", "rubric", PYTHONPATH=str(python.parents[1] / "earlier")) == [1, 0]
