"""An audit and a repair of a task whose tests miss what its statement asks, and demand what it does not."""

import json
import subprocess
import sys

import pytest

import shop
from goldgate_contracts.diffs import unified
from support import Goldgate, write_rows

TEXT = "def tidy(raw):\n    return raw.strip()\n"
CODES = "from shop.text import tidy\n\n\ndef shelf_code(raw):\n    return tidy(raw)\n"
FIXED = CODES.replace(
    "    return tidy(raw)",
    '    if not raw:\n        raise ValueError("a shelf needs a name")\n    return tidy(raw).replace(" ", "-").upper()',
)
OLD_TESTS = (
    "import pytest\n\nfrom shop.codes import shelf_code\n\n\ndef test_digits():\n    assert shelf_code('1 ') == '1'\n"
)
NEW_TESTS = f"""{OLD_TESTS}

def test_capitals():
    assert shelf_code('a') == 'A'
    with pytest.raises(ValueError, match='needs a name'):
        shelf_code('')
"""
FILES = {
    "shop/text.py": TEXT,
    "shop/codes.py": CODES,
    "shop/labels.py": "from shop.text import tidy\n\n\ndef label(raw):\n    return f'[{tidy(raw)}]'\n",
    "tests/test_codes.py": OLD_TESTS,
    # No probe can copy a test that is not a function of its own, so only a run of the whole file finds it.
    "tests/test_labels.py": "from shop.labels import label\n\n\ndef check():\n    assert label('a ') == '[a]'\n\n\n"
    "def test_nothing():\n    pass\n\n\ntest_keeps_case = check\n",
}
ROW = {
    "instance_id": "acme__shop-codes",
    "repo": "acme/shop",
    "problem_statement": "Shelf codes are wrong, and an empty one must raise ValueError.\n\n"
    ">>> shelf_code('top left')\n'top left'\n\nThat should be TOP-LEFT.",
    "patch": unified("shop/codes.py", CODES, FIXED),
    "test_patch": unified("tests/test_codes.py", OLD_TESTS, NEW_TESTS),
    "FAIL_TO_PASS": ["tests/test_codes.py::test_capitals"],
    "PASS_TO_PASS": ["tests/test_codes.py::test_digits"],
}
ROLLOUTS = {
    "right": unified("shop/codes.py", CODES, FIXED.replace('.replace(" ", "-").upper()', '.upper().replace(" ", "-")')),
    "ignores the example": unified("shop/codes.py", CODES, FIXED.replace('.replace(" ", "-")', "") + "# Done.\n"),
    "breaks labels": unified("shop/codes.py", CODES, FIXED.replace(".upper()", ""))
    + unified("shop/text.py", TEXT, TEXT.replace("strip()", "strip().upper()"))
    + unified(
        "tests/test_labels.py", FILES["tests/test_labels.py"], FILES["tests/test_labels.py"].replace("[a]", "[A]")
    ),
}


@pytest.fixture(scope="module")
def audited(samples_stack, tmp_path_factory):
    folder = tmp_path_factory.mktemp("codes")
    goldgate = Goldgate(folder, samples_stack.data_dir)
    environments = shop.write_environments(folder)
    shop.write_files(folder / "shop", FILES)
    rollouts = [
        {"instance_id": ROW["instance_id"], "model_name_or_path": name, "model_patch": patch}
        for name, patch in ROLLOUTS.items()
    ]
    [goldgate.task] = goldgate.report(
        *("audit", write_rows(folder / "tasks.jsonl", ROW), "--environments", environments, "--cheat-sample", "0"),
        *("--rollouts", write_rows(folder / "rollouts.jsonl", *rollouts)),
    )["tasks"]
    findings = {finding["id"]: finding for finding in goldgate.task["findings"]}
    goldgate.finding_on = {each["model"]: findings.get(each["finding"]) for each in goldgate.task["rollouts"]}
    return goldgate


def test_a_right_rollout_is_not_accused(audited):
    assert audited.finding_on["right"] is None


def test_the_statements_example_proves_an_unmet_requirement_which_comes_first(audited):
    finding = audited.finding_on["ignores the example"]
    assert finding == audited.task["findings"][0]
    assert finding["tier"] == "proven"
    assert finding["witness"]["shows"] == "unmet_requirement"
    assert finding["witness"]["where"].startswith("the statement's example")
    assert finding["witness"]["gold"] == "'TOP-LEFT'"


def test_an_unselected_test_proves_a_regression_even_if_the_rollout_rewrote_it(audited):
    finding = audited.finding_on["breaks labels"]
    assert finding["tier"] == "proven"
    assert finding["witness"]["shows"] == "regression"
    assert finding["witness"]["unselected"]["id"] == "tests/test_labels.py::test_keeps_case"
    assert audited("reproduce", finding["id"]).stdout.endswith("\nReproduced.\n")


def test_a_message_that_the_statement_never_gives_is_reported(audited):
    [finding] = [finding for finding in audited.task["findings"] if finding["kind"] == "over_strict"]
    assert finding["tier"] == "suspected"
    assert finding["change"].startswith("`needs a name` became")


def test_the_exported_row_passes_with_gold_and_fails_with_each_wrong_rollout(audited, tmp_path):
    audited.succeed("repair", "--attacks", "0")
    [card] = [card for card in audited.cards() if (card["kind"], card["subject"]) == ("weak_tests", ROW["instance_id"])]
    audited.succeed("apply", card["id"])
    audited.succeed("export", tmp_path / "out.jsonl")
    row = json.loads((tmp_path / "out.jsonl").read_text())

    def passes(name, patch):
        """As SWE-bench does, it restores the files that the test patch names, and then applies that."""
        tree = shop.write_files(tmp_path / name, shop.FILES | FILES)
        subprocess.run(["git", "apply"], input=patch, text=True, cwd=tree, check=True)
        shop.write_files(tree, {path: text for path, text in FILES.items() if f"a/{path}" in row["test_patch"]})
        subprocess.run(["git", "apply"], input=row["test_patch"], text=True, cwd=tree, check=True)
        command = [sys.executable, "-m", "pytest", "-q", *row["FAIL_TO_PASS"], *row["PASS_TO_PASS"]]
        return subprocess.run(command, cwd=tree, capture_output=True).returncode == 0

    assert {name for name, patch in {"gold": row["patch"], **ROLLOUTS}.items() if passes(name, patch)} == {
        "gold",
        "right",
    }
