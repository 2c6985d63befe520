"""A weak task of each shape is found, repaired in its own style, and holds under plain Python or pytest."""

import json
import subprocess
import sys

import pytest

from support import Goldgate, write_rows

pytestmark = pytest.mark.xdist_group("shapes")

NODES = """
class Node:
    def __init__(self, value, next=None):
        self.value, self.next = value, next
"""
WEAK = {
    "state": (
        "A Meter counts up to its limit, and no further.",
        "class Meter:\n    def __init__(self, limit):\n        self.limit, self.count = limit, 0\n"
        "    def add(self, n):\n        self.count = min(self.limit, self.count + n)\n",
        "import unittest\nclass Tests(unittest.TestCase):\n    def setUp(self):\n        self.meter = Meter(9)\n"
        "    def test_add(self):\n        self.meter.add(2)\n        self.meter.add(3)\n"
        "        self.assertEqual(self.meter.count, 5)\n",
    ),
    "nodes": (
        "Make every value of a linked list positive.",
        f"{NODES}def positive(head):\n    return head and Node(abs(head.value) % 10, positive(head.next))\n",
        "import pytest\nfrom solution import Node, positive\ndef build(values):\n"
        "    return Node(values[0], build(values[1:])) if values else None\n"
        "def values_of(head):\n    return [head.value, *values_of(head.next)] if head else []\n"
        "@pytest.mark.parametrize('given, want', [([2, 3], [2, 3]), ([4, 5, 6], [4, 5, 6])])\n"
        "def test_positive(given, want):\n    assert values_of(positive(build(given))) == want\n",
    ),
    "printing": (
        "Print whether a number is small or large. Above 10 it is large.",
        "def tell(n):\n    print('large' if n > 10 else 'small')\n",
        "def test_tell(capsys):\n    tell(3)\n    assert capsys.readouterr().out == 'small\\n'\n",
    ),
    "helper": (
        "Return the numbers above 10.",
        "def large(numbers):\n    return [number for number in numbers if number > 10]\n",
        "def same_items(a, b):\n    return sorted(a) == sorted(b)\n"
        "assert same_items(large([30, 2, 20, 7]), [20, 30])\nassert same_items(large([4, 50, 40]), [40, 50])\n",
    ),
    "coroutine": (
        "Give the larger of two fractions of one.",
        "from fractions import Fraction\nasync def larger(a, b):\n    return Fraction(1, min(a, b))\n",
        "import asyncio\nassert asyncio.run(larger(2, 2)) == Fraction(1, 2)\n"
        "assert asyncio.run(larger(2, 5)) == Fraction(1, 2)\nassert asyncio.run(larger(7, 3)) > 0\n",
    ),
}
UNPROBED = (
    "Return the sum of a file's numbers.",
    "def total(file):\n    numbers = [int(line) for line in file if line.strip()]\n    return sum(numbers) + 0\n",
    "import io\nfor size in range(5):\n    assert total(io.StringIO('2\\n' * size)) == 2 * size\n",
)
MIDDLE = (
    "Return the smallest number. Do not change the input list.",
    "def smallest(numbers):\n    return sorted(numbers)[0]\n",
    "assert smallest([3, 1, 2]) == 1\nassert smallest([4, 9]) == 4\nassert smallest([8, 7, 5]) == 5\n",
)
SORTS_IN_PLACE = "def smallest(numbers):\n    numbers.sort()\n    return numbers[0]\n"


@pytest.fixture(scope="module")
def outcome(tmp_path_factory):
    goldgate = Goldgate(tmp_path_factory.mktemp("shapes"))
    tasks = WEAK | {"unprobed": UNPROBED, "argument": MIDDLE}
    rows = [
        dict(zip(("id", "statement", "solution", "tests"), (name, *task), strict=True)) for name, task in tasks.items()
    ]
    write_rows(goldgate.folder / "tasks.jsonl", *rows)
    write_rows(goldgate.folder / "rollouts.jsonl", {"id": "argument", "model": "m", "solution": SORTS_IN_PLACE})
    with goldgate.running():
        report = goldgate.report("audit", "tasks.jsonl", "--rollouts", "rollouts.jsonl")
        goldgate.succeed("repair", "--attacks", "0")
        goldgate.succeed("apply", "--all")
        goldgate.succeed("export", "out.jsonl")
    exported = map(json.loads, (goldgate.folder / "out.jsonl").read_text().splitlines())
    return {row["id"]: (task, row) for task, row in zip(report["tasks"], exported, strict=True)}


def passes_plainly(folder, source, tests):
    (folder / "solution.py").write_text(source)
    (folder / "test_it.py").write_text(f"from solution import *\n{tests}")
    arguments = ["-m", "pytest", "-xq", "--disable-plugin-autoload"] if "def test" in tests else ["test_it.py"]
    return subprocess.run([sys.executable, "-B", *arguments], cwd=folder, capture_output=True).returncode == 0


@pytest.mark.parametrize("name", [*WEAK, "argument"])
def test_after_the_repair_gold_passes_and_the_exploits_fail(outcome, name, tmp_path):
    task, row = outcome[name]
    exploits = [
        found["candidate"] for found in task["findings"] if (found["kind"], found["tier"]) == ("weak_tests", "proven")
    ]
    assert exploits
    assert passes_plainly(tmp_path, row["solution"], row["tests"])
    assert not any(passes_plainly(tmp_path, exploit, row["tests"]) for exploit in exploits[:2])


def test_a_witness_against_a_class_is_a_sequence_of_calls(outcome):
    task, _ = outcome["state"]
    call = task["findings"][0]["witness"]["call"]
    assert call.startswith("meter = Meter(")
    assert call.endswith("meter.count")


def test_a_rollout_that_changes_its_argument_against_the_statement_is_proven_wrong(outcome, tmp_path):
    task, row = outcome["argument"]
    assert task["rollouts"][0]["finding"]
    assert not passes_plainly(tmp_path, SORTS_IN_PLACE, row["tests"])


def test_a_task_that_cannot_be_probed_says_so_and_is_not_kept(outcome):
    task, _ = outcome["unprobed"]
    assert task["verdict"] == "review"
    assert "could not probe" in task["reason"]
