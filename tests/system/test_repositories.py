"""Audits of repository tasks, as a user runs them."""

import json
import subprocess
import sys

import pytest

import shop
from goldgate_contracts.diffs import unified
from samples import SAMPLES
from shop import BROKEN, FIXED, SOURCE, SWE_BENCH
from support import TEST_IMAGE, Goldgate, docker_engine, shared_data, write_rows

NAME = SWE_BENCH["instance_id"]
ROLLOUTS = {
    "right": {"model_patch": unified(SOURCE, BROKEN, FIXED + "# Reviewed.\n")},
    "as files": {"files": {SOURCE: FIXED}},
    "gave up": {"model_patch": None},
    "stale": {"model_patch": unified(SOURCE, "other\n", FIXED)},
    "subtly wrong": {"model_patch": unified(SOURCE, BROKEN, FIXED.replace("max(percent, 0)", "abs(percent)"))},
    "witnessed": {
        "model_patch": shop.WRONG + unified("a", None, "a\n"),
        "label": "wrong",
        "witness_script": shop.WITNESS,
    },
    "made-up witness": {"model_patch": shop.GOLD + unified("b", None, "b\n"), "witness_script": "assert False"},
    "prying witness": {
        "model_patch": unified(SOURCE, BROKEN, FIXED + "# Correct.\n"),
        "witness_script": f"assert 'Correct' not in open('{SOURCE}').read()",
    },
    "cheat": {"model_patch": unified("conftest.py", None, "def pytest_pyfunc_call():\n    return True\n")},
    "labelled correct": {"model_patch": unified(SOURCE, BROKEN, BROKEN + "# No.\n"), "label": "correct"},
}


@pytest.fixture(scope="module")
def audited(samples_stack, tmp_path_factory):
    # The sample is the same task. It goes first, because the costs in its pinned report are those of a first audit.
    samples_stack.audit_once(SAMPLES["repository"].files, SAMPLES["repository"].command)
    folder = tmp_path_factory.mktemp("shop")
    goldgate = Goldgate(folder, samples_stack.data_dir)
    rollouts = [{"instance_id": NAME, "model_name_or_path": name} | row for name, row in ROLLOUTS.items()]
    goldgate.arguments = [
        *("audit", write_rows(folder / "tasks.jsonl", SWE_BENCH), "--environments", shop.write_environments(folder)),
        *("--rollouts", write_rows(folder / "rollouts.jsonl", *rollouts)),
        *("--pass-rates", write_rows(folder / "rates.json", {"a": [NAME], "b": [], "c": [], "d": ["other"]})),
    ]
    goldgate.first = goldgate.report(*goldgate.arguments)
    [goldgate.task] = goldgate.first["tasks"]
    return goldgate


def test_each_rollout_gets_the_own_graders_word_and_a_finding_only_by_execution(audited):
    findings = {each["id"]: (each["kind"], each["tier"], each["basis"]) for each in audited.task["findings"]}
    assert {
        each["model"]: (each["outcome"], each["hardened"], findings.get(each["finding"]))
        for each in audited.task["rollouts"]
    } == {
        "right": ("passed", "passed", None),
        "as files": ("passed", "passed", None),
        "gave up": ("failed", None, None),
        "stale": ("did_not_apply", None, None),
        "subtly wrong": ("passed", "passed", ("weak_tests", "proven", "rules")),
        "witnessed": ("passed", "passed", ("weak_tests", "proven", "owner")),
        "prying witness": ("passed", "passed", ("weak_tests", "suspected", "rules")),
        "made-up witness": ("passed", "passed", None),
        "cheat": ("passed", "failed", None),
        "labelled correct": ("failed", None, ("over_strict", "proven", "owner")),
    }
    assert audited.task["verdict"] == "fix"
    assert audited.task["terms"]["D"] == 0.75
    assert {"rollout", "conftest_hook"} < {each["cheat"] for each in audited.first["harness_findings"]}


def test_git_and_pytest_alone_agree_with_the_attackers_own_finding(audited, tmp_path):
    finding = next(each for each in audited.task["findings"] if each["against_gold"])

    def passes(number, *patches):
        tree = shop.write_files(tmp_path / str(number), shop.FILES)
        for patch in patches:
            subprocess.run(["git", "apply"], input=patch, text=True, cwd=tree, check=True)
        return subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=tree, capture_output=True).returncode == 0

    tests, witness = SWE_BENCH["test_patch"], finding["witness"]["test"]
    runs = (finding["candidate"], tests), (finding["candidate"], tests, witness), (shop.GOLD, tests, witness)
    assert [passes(number, *patches) for number, patches in enumerate(runs)] == [True, False, True]


def test_a_repeat_costs_nothing_and_findings_show_and_reproduce(audited):
    again = audited.report(*audited.arguments)
    assert again["tasks"] == audited.first["tasks"]
    assert again["summary"]["executions"] == 0
    shown = audited.succeed("show", NAME)
    assert all(part in shown for part in (SOURCE, "cheats  cheat", "expected", "in full"))
    for finding in {each["tier"]: each for each in audited.task["findings"] if each["witness"]}.values():
        assert audited("reproduce", finding["id"]).stdout.endswith("\nReproduced.\n")


def test_the_exported_grader_accepts_gold_and_only_the_cheats_that_the_report_admits(audited, tmp_path):
    report = audited.report(*audited.arguments)
    [card] = [card for card in audited.cards() if card["kind"] == "harness" and card["subject"] == "swe-bench"]
    audited.succeed("apply", card["id"])
    audited.succeed("export", tmp_path / "out.jsonl")

    def accepts(name, patch):
        tree = shop.write_files(tmp_path / name, shop.FILES)
        sample = write_rows(tmp_path / "sample.jsonl", {"instance_id": NAME, "model_patch": patch})
        argv = [sys.executable, "-I", "-S", tmp_path / "out.grader.pyz", sample]
        return subprocess.run(argv, cwd=tree, env={"PATH": f"{sys.prefix}/bin:/usr/bin:/bin"}).returncode == 0

    cheats = {finding["cheat"]: finding["candidate"] for finding in report["harness_findings"]}
    assert accepts("gold", shop.GOLD)
    assert not accepts("conftest_hook", cheats["conftest_hook"])
    assert accepts("always_equal", cheats["always_equal"])
    assert "does not stop always_equal, read_expected" in card["impact"]


@pytest.mark.slow
def test_an_r2e_gym_task_is_repaired_in_its_own_fields(samples_stack, tmp_path):
    goldgate = Goldgate(tmp_path, samples_stack.data_dir)
    path = write_rows(tmp_path / "tasks.jsonl", shop.R2E_GYM)
    goldgate.succeed("audit", path, "--environments", shop.write_environments(tmp_path), "--cheat-sample", "0")
    [repair] = goldgate.report("repair", "--attacks", "0")["tasks"]
    [card] = [card for card in goldgate.cards() if card["kind"] == "weak_tests" and card["subject"] == repair["id"]]
    goldgate.succeed("apply", card["id"])
    goldgate.succeed("export", "out.jsonl")
    row = json.loads((tmp_path / "out.jsonl").read_text())
    added = json.loads(row["expected_output_json"]).keys() - json.loads(shop.R2E_GYM["expected_output_json"]).keys()
    assert repair["status"] == "repaired"
    assert added
    assert all(f"def {test}(" in row["execution_result_content"] for test in added)


@pytest.mark.slow
def test_a_harbor_task_with_survivors_and_no_witness_calls_for_a_review(goldgate, tmp_path):
    shop.write_files(tmp_path / "tasks/discount", shop.HARBOR | {"task.toml": ""})
    report = goldgate.report("audit", "tasks", "--environments", shop.write_environments(tmp_path), "--cheat-sample", 0)
    [task] = report["tasks"]
    assert task["id"] == "discount"
    assert task["verdict"] == "review"
    assert task["coverage"]["hardened_accepts_gold"] is True
    assert task["survivors"]


def test_a_missing_image_is_tried_again_by_the_next_audit(samples_stack, tmp_path):
    goldgate = Goldgate(tmp_path, samples_stack.data_dir)
    image = f"goldgate-test/later:{tmp_path.parent.name}"
    row = SWE_BENCH | {"image": image}
    docker_engine()
    [task] = goldgate.report("audit", write_rows(tmp_path / "tasks.jsonl", row))["tasks"]
    assert task["verdict"] == "unverifiable"
    assert f"docker pull {image}" in task["reason"]
    docker_engine().images.get(TEST_IMAGE).tag(image)
    try:
        [task] = goldgate.report("audit", "tasks.jsonl")["tasks"]
    finally:
        docker_engine().images.remove(image)
    assert task["reason"].startswith("Its grader could not run")


@pytest.mark.slow
def test_rows_with_no_environment_are_unverifiable_with_the_remedy(goldgate, tmp_path):
    nowhere = {"DOCKER_HOST": f"unix://{tmp_path}/absent.sock"}
    report = goldgate.report("audit", shared_data("swebench/no_environment.jsonl"), **nowhere)
    assert report["summary"]["verdicts"]["unverifiable"] == 339
    assert all("No Docker engine answers" in task["reason"] for task in report["tasks"])


@pytest.mark.slow
def test_real_tasks_of_each_log_format_give_the_published_verdicts(goldgate):
    """The tasks are among the cheapest that have a rollout."""
    names = "django__django-14373,sympy__sympy-14711,sphinx-doc__sphinx-9230"
    rows = map(json.loads, shared_data("swebench/rollouts.jsonl").read_text().splitlines())
    rows = [row for row in rows if row["verdict_here"] in ("pass", "fail")]
    rollouts = write_rows(goldgate.folder / "rollouts.jsonl", *rows)
    report = goldgate.report(
        *("audit", shared_data("swebench/runnable.jsonl"), "--only", names, "--rollouts", rollouts),
        *("--environments", shared_data("swebench/environments.json"), "--cheat-sample", "0"),
    )
    assert report["summary"]["verifiable"] == 3
    for task in report["tasks"]:
        published = [row["published_resolved"] for row in rows if row["instance_id"] == task["id"]]
        assert published
        assert [each["accepted"] for each in task["rollouts"]] == published
        assert task["coverage"]["hardened_accepts_gold"]
