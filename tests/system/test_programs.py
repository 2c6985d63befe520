"""Programs that read standard input, through a whole audit, repair and export. Plain Python runs what is exported."""

import json
import subprocess
import sys
from typing import NamedTuple

import pytest

from largest_number import BY_LOOP, BY_MAX, FORGETS_NEGATIVES, IN_C, LARGEST_NUMBER, STATEMENT, TESTS, case, python
from support import Goldgate, write_rows

QUADRATIC = "n = int(input())\nxs = list(map(int, input().split()))\nprint(max(max(xs) for x in xs))\n"
EXAMPLE = "\nExample\nInput\n3\n3 9 -4\nOutput\n9\n"
VALIDATOR = """import sys
n, *numbers = map(int, sys.stdin.read().split())
assert len(numbers) == n and all(abs(number) <= 10 for number in numbers), "a number is out of range"
"""
TWO_PARTS = {
    "statement": "Given n (2 <= n <= 100), print two positive integers whose sum is n. If several do, print any.",
    "solutions": python("n = int(input())\nprint(1, n - 1)\n", "total = int(input())\nprint(total - 1, 1, sep=' ')\n"),
    "tests": [{"input": f"{n}\n", "output": f"1 {n - 1}\n"} for n in (2, 5, 40)],
}
CHECKER = """import sys
first, second = map(int, input().split())
sys.exit(42 if first > 0 and second > 0 and first + second == int(open(sys.argv[1]).read()) else 43)
"""

STRONG_TESTS = [*TESTS, case(-7, -3, -5)]
TASKS = {
    "compiled": LARGEST_NUMBER | {"solutions": [{"language": "c", "source": IN_C}, *python(BY_MAX)]},
    "one solution": LARGEST_NUMBER | {"solutions": python(BY_MAX)},
    "guarantee": LARGEST_NUMBER
    | {"statement": STATEMENT.replace("\n\nOutput", " It is guaranteed that the product is not a cube.\n\nOutput")},
    "validator": LARGEST_NUMBER
    | {"solutions": python(BY_MAX), "validator": python(VALIDATOR)[0], "tests": [*TESTS, case(500)]},
    "slow": LARGEST_NUMBER | {"time_limit": 1, "statement": STATEMENT.replace("n <= 100", "n <= 30000")},
    "table": {"statement": STATEMENT + EXAMPLE, "tests": TESTS[:1]},
    "nothing to find": {"statement": STATEMENT, "tests": TESTS},
    "contradicted": LARGEST_NUMBER | {"tests": [*TESTS, case(1, 2, output=1), TESTS[0]]},
    "repeated": {"statement": STATEMENT, "solutions": python(BY_MAX), "tests": [*STRONG_TESTS, TESTS[0]]},
    "stale gold": LARGEST_NUMBER | {"solutions": python("import sys\nprint(sys.maxint)\n", BY_MAX, BY_LOOP)},
    "several answers": TWO_PARTS,
    "checker": TWO_PARTS | {"checker": python(CHECKER)[0]},
}
ROLLOUTS = [
    *({"id": name, "solution": FORGETS_NEGATIVES} for name in ("compiled", "one solution", "guarantee", "validator")),
    {"id": "slow", "solution": QUADRATIC},
    {"id": "nothing to find", "solution": "print(9)"},
]


class Journey(NamedTuple):
    goldgate: Goldgate
    reports: dict
    repairs: dict
    cards: dict
    exported: dict

    def findings(self, task, kind):
        return [finding for finding in self.reports[task]["findings"] if finding["kind"] == kind]

    def on_the_rollout(self, task):
        [rollout] = self.reports[task]["rollouts"]
        [finding] = [finding for finding in self.reports[task]["findings"] if finding["id"] == rollout["finding"]]
        return finding


def rows(tasks):
    return [task | {"id": name} for name, task in tasks.items()]


def read_rows(path):
    return {row["id"]: row for row in map(json.loads, path.read_text().splitlines())}


def passes(source, test):
    finished = subprocess.run([sys.executable, "-S", "-c", source], input=test["input"], capture_output=True, text=True)
    return finished.stdout.split() == test["output"].split()


@pytest.fixture(scope="module")
def running(tmp_path_factory):
    goldgate = Goldgate(tmp_path_factory.mktemp("programs"))
    with goldgate.running():
        yield goldgate


@pytest.fixture(scope="module")
def journey(running):
    write_rows(running.folder / "tasks.jsonl", *rows(TASKS))
    write_rows(running.folder / "rollouts.jsonl", *ROLLOUTS)
    report = running.report("audit", "tasks.jsonl", "--rollouts", "rollouts.jsonl")
    repairs = running.report("repair", "--attacks", "0", "--max-tests", "12")
    cards = {card["subject"]: card for card in running.cards() if card["action"] == "repair"}
    running.succeed("apply", "--all")
    running.succeed("export", "repaired.jsonl")
    by_id = ({task["id"]: task for task in each["tasks"]} for each in (report, repairs))
    return Journey(running, *by_id, cards, read_rows(running.folder / "repaired.jsonl"))


def test_two_accepted_programs_prove_a_rollout_wrong_and_the_export_rejects_it(journey):
    finding = journey.on_the_rollout("compiled")
    assert finding["tier"] == "proven"
    assert finding["oracle"]["references"] == 1
    assert not passes(FORGETS_NEGATIVES, {"input": finding["witness"]["input"], "output": finding["witness"]["gold"]})
    tests = journey.exported["compiled"]["tests"]
    assert tests[: len(TESTS)] == TESTS
    assert not all(passes(FORGETS_NEGATIVES, test) for test in tests)
    assert all(passes(BY_LOOP, test) for test in tests)


def test_a_mutant_of_a_compiled_program_is_reproduced(journey):
    mutant = next(each for each in journey.findings("compiled", "weak_tests") if each["reach"] == "mutant")
    assert mutant["language"] == "c"
    assert journey.goldgate("reproduce", mutant["id"]).returncode == 0


@pytest.mark.parametrize(("task", "caution"), [("one solution", "only one"), ("guarantee", "not a cube")])
def test_a_doubtful_input_gives_a_suspicion_and_a_card_that_apply_all_leaves(journey, task, caution):
    assert journey.on_the_rollout(task)["tier"] == "suspected"
    assert journey.reports[task]["verdict"] == "review"
    assert journey.repairs[task]["status"] == "repaired"
    assert caution in journey.cards[task]["caution"]
    assert journey.exported[task]["tests"] == TESTS


def test_the_tasks_own_validator_decides_which_inputs_and_tests_are_valid(journey):
    assert journey.on_the_rollout("validator")["tier"] == "proven"
    [invalid] = journey.findings("validator", "bad_test")
    assert invalid["tests"] == [4]
    tests = journey.exported["validator"]["tests"]
    assert len(tests) > len(TESTS)
    assert all(abs(int(number)) <= 10 for test in tests for number in test["input"].split()[1:])


def test_a_slow_program_is_proven_so_on_a_large_input_which_becomes_a_test(journey):
    witness = journey.on_the_rollout("slow")["witness"]
    assert witness["candidate"] == "no answer in time"
    assert witness["input"] in [test["input"] for test in journey.exported["slow"]["tests"]]
    assert journey.repairs["slow"]["status"] == "repaired"
    assert len(journey.cards["slow"]["preview"]) < 10_000


def test_a_look_up_table_is_proven_with_no_gold(journey):
    [table] = [each for each in journey.findings("table", "weak_tests") if each["family"] == "examples"]
    assert table["tier"] == "proven"
    assert passes(table["candidate"], TESTS[0])
    assert journey.reports["table"]["verdict"] == "fix"
    assert "no solution passes its tests" in journey.repairs["table"]["reason"]


def test_a_task_that_nothing_passes_is_not_cleared_but_its_rollouts_are_graded(journey):
    report = journey.reports["nothing to find"]
    assert report["verdict"] == "unverifiable"
    assert report["defect"] is None
    assert [rollout["outcome"] for rollout in report["rollouts"]] == ["failed"]


def test_contradicted_and_repeated_tests_are_taken_out(journey):
    assert sorted(finding["tests"] for finding in journey.findings("contradicted", "bad_test")) == [[4], [5]]
    assert journey.reports["contradicted"]["verdict"] == "fix"
    tests = journey.exported["contradicted"]["tests"]
    assert tests.count(TESTS[0]) == 1
    assert all(passes(BY_MAX, test) for test in tests)


def test_a_repeated_test_alone_calls_for_a_review_and_not_a_fix(journey):
    assert [finding["tier"] for finding in journey.findings("repeated", "bad_test")] == ["proven"]
    assert journey.reports["repeated"]["verdict"] == "review"


def test_another_accepted_solution_stands_in_for_one_that_fails_here(journey):
    report = journey.reports["stale gold"]
    assert report["stand_in"]["source"] == BY_MAX
    assert report["defect"] is None
    assert [finding["tier"] for finding in journey.findings("stale gold", "over_strict")] == ["suspected"]


def test_several_right_answers_are_a_finding_only_where_there_is_no_checker(journey):
    [finding] = journey.findings("several answers", "over_strict")
    assert finding["tier"] == "proven"
    assert finding["candidate"] == TWO_PARTS["solutions"][1]["source"]
    assert journey.findings("checker", "over_strict") == []
    assert journey.reports["checker"]["coverage"]["references"] == 1


def test_a_repair_reaches_the_first_ten_tests_where_only_those_count(running, journey):
    # An order or a last number that all these tests shared would be taken for a rule of the task.
    positive = [case(number, 14 - number) for number in range(2, 13)]
    tasks = {
        "all weak": LARGEST_NUMBER | {"tests": positive},
        "last is strong": LARGEST_NUMBER | {"tests": [*positive, case(-7)], "solutions": []},
    }
    write_rows(running.folder / "ten.jsonl", *rows(tasks))
    write_rows(running.folder / "ten-rollouts.jsonl", *({"id": name, "solution": FORGETS_NEGATIVES} for name in tasks))
    report = running.report("audit", "ten.jsonl", "--rollouts", "ten-rollouts.jsonl", "--grader", "verl")
    assert [task["rollouts"][0]["accepted"] for task in report["tasks"]] == [True, True]
    assert [finding["hardened"] for finding in report["harness_findings"] if "count" in finding["change"]] == ["failed"]
    running.succeed("repair", "--attacks", "0")
    running.succeed("apply", "--all")
    running.succeed("export", "ten-repaired.jsonl")
    for name, row in read_rows(running.folder / "ten-repaired.jsonl").items():
        assert not all(passes(FORGETS_NEGATIVES, test) for test in row["tests"][:10]), name
        assert all(test in row["tests"] for test in tasks[name]["tests"]), name
