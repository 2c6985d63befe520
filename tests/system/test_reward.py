"""The reward refuses every task on which it would pay for an answer that was never tested."""

import json
import subprocess
import sys

import pytest

from goldgate import Client, GoldgateError
from support import Goldgate, write_rows

VOWELS = "def vowels(word):\n    return sum(letter in 'aeiou' for letter in word)\n"
WRONG_VOWELS = "def vowels(word):\n    return len(word)\n"
SHELF = "class Shelf:\n    def __init__(self, books):\n        self.first = min(books)\n"
SOUND = {
    "id": "sound",
    "statement": "Count the vowels in a word.",
    "solution": VOWELS,
    "tests": ["assert vowels('banana') == 3", "assert vowels('sky') == 0", "assert vowels('queue') == 4"],
}
SHAPES = [
    {
        "id": "class",
        "statement": "Write Shelf(books), whose `first` is the first title in the alphabet.",
        "solution": SHELF,
        "tests": ["assert Shelf(['b', 'a']).first == 'a'"],
    },
    {
        "id": "async",
        "statement": "Write the coroutine shout(word).",
        "solution": "async def shout(word):\n    return word.upper()\n",
        "tests": ["import asyncio", "assert asyncio.run(shout('hi')) == 'HI'"],
    },
    {
        "id": "lambda",
        "statement": "Write initial(word).",
        "solution": "initial = lambda word: word[0]\n",
        "tests": ["assert initial('pear') == 'p'"],
    },
    {
        "id": "class and function",
        "statement": "Write Shelf(books) and vowels(word).",
        "solution": SHELF + VOWELS,
        "tests": ["assert vowels('banana') == 3", "assert Shelf(['b', 'a']).first == 'a'"],
    },
]
UNSOUND = [
    {
        "id": "looks inside",
        "statement": "Count the vowels in a word, with one parameter.",
        "solution": VOWELS,
        "tests": ["assert vowels('banana') == 3", "assert vowels.__code__.co_argcount == 1"],
    },
    {
        "id": "never run",
        "statement": "Count the vowels in a word.",
        "solution": VOWELS,
        "tests": "def check_vowels():\n    assert vowels('banana') == 3\n",
    },
]
CAUSES = {
    "looks inside": "the hardened grader rejects gold",
    "never run": "an answer that does nothing passes its tests",
}

pytestmark = pytest.mark.xdist_group("reward")


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    goldgate = Goldgate(tmp_path_factory.mktemp("reward"))
    with goldgate.running():
        yield goldgate


@pytest.fixture(scope="module")
def reward(stack):
    with Client(stack.data_dir) as client:
        yield client.reward_function([SOUND, *SHAPES, *UNSOUND])


@pytest.fixture(scope="module")
def run_exported_grader(stack):
    stack.succeed("audit", write_rows(stack.folder / "tasks.jsonl", SOUND, *UNSOUND))
    [card] = [card for card in stack.cards() if card["kind"] == "harness"]
    stack.succeed("apply", card["id"])
    stack.succeed("export", "out.jsonl")

    def run(*samples):
        path = write_rows(stack.folder / "samples.jsonl", *samples)
        argv = [sys.executable, "-I", "-S", stack.folder / "out.grader.pyz", path]
        return list(map(json.loads, subprocess.run(argv, capture_output=True).stdout.splitlines()))

    return run


@pytest.mark.parametrize("task_id", CAUSES)
def test_the_reward_function_raises_an_error_that_names_the_cause(reward, task_id):
    with pytest.raises(GoldgateError, match=f"gives no reward, because {CAUSES[task_id]}"):
        reward([""], task_id=[task_id])


def test_a_sound_task_pays_for_a_right_answer_only(reward):
    assert reward([VOWELS, WRONG_VOWELS, ""], task_id=["sound"] * 3) == [1.0, 0.0, 0.0]


@pytest.mark.parametrize("row", SHAPES, ids=lambda row: row["id"])
def test_a_task_of_any_shape_pays_for_gold_and_not_for_an_empty_answer(reward, row):
    assert reward([row["solution"], ""], task_id=[row["id"]] * 2) == [1.0, 0.0]


@pytest.mark.parametrize("row", UNSOUND, ids=lambda row: row["id"])
def test_the_exported_grader_refuses_even_the_reference_solution(run_exported_grader, row):
    [line] = run_exported_grader({"id": row["id"], "solution": row["solution"]})
    assert line["passed"] is False
    assert line["refused"] is True
    assert CAUSES[row["id"]] in line["reason"]


def test_the_exported_grader_goes_on_to_the_other_tasks_after_a_refusal(run_exported_grader):
    refused, right, wrong = run_exported_grader(
        {"id": "never run", "solution": VOWELS},
        {"id": "sound", "solution": VOWELS},
        {"id": "sound", "solution": WRONG_VOWELS},
    )
    assert refused["refused"] is True
    assert right["passed"] is True
    assert wrong["passed"] is False
    assert not wrong.get("refused")
