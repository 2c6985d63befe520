"""Findings must rest on checks that were really made, whoever asks for them."""

import pytest

import shop
from goldgate.log.connection import Connection
from goldgate.log.history import History
from goldgate.operations import deciding
from goldgate_contracts.audits import AuditRequested, FindingRuled, Listing, TaskSubmitted
from goldgate_contracts.base import digest
from goldgate_contracts.repairs import TaskRepaired
from goldgate_contracts.reports import Finding
from goldgate_infra.address import Address
from goldgate_infra.bus import Bus
from support import LARGEST, Goldgate, plain_task, write_rows

HALVE = {
    "id": "halve",
    "statement": "Return half of a positive whole number, rounded down.",
    "solution": "def halve(number):\n    return number // 2\n",
    "tests": ["assert halve(9) == 4", "assert halve(40) == 20", "assert halve(1) == 0", "assert halve(9000) == 4500"],
}
ROLLOUTS = {
    "prying": {
        "solution": "def halve(number):\n    return number >> 1\n",
        "witness_script": "assert 2 in halve.__code__.co_consts",
    },
    "outside the task": {
        "solution": "def halve(number):\n    return int(number / 2) if number < 0 else number // 2\n",
        "witness_script": "assert halve(-3) == -2",
    },
    "honest": {
        "solution": "def halve(number):\n    return 0 if number == 7351 else number // 2\n",
        "witness_script": "assert halve(number=7351) == 3675",
    },
    "only a label": {"solution": "def halve(number):\n    return divmod(number, 2)[0]\n", "label": "wrong"},
    "rejected": {"solution": "def halve(number):\n    return number / 2\n", "label": "correct"},
}


@pytest.fixture(scope="module")
def halve(samples_stack, tmp_path_factory):
    goldgate = Goldgate(tmp_path_factory.mktemp("halve"), samples_stack.data_dir)
    rollouts = [{"id": "halve", "model": name} | row for name, row in ROLLOUTS.items()]
    write_rows(goldgate.folder / "tasks.jsonl", HALVE)
    write_rows(goldgate.folder / "rollouts.jsonl", *rollouts)
    report = goldgate.report("audit", "tasks.jsonl", "--rollouts", "rollouts.jsonl")
    [task] = report["tasks"]
    findings = {finding["id"]: finding for finding in task["findings"]}
    goldgate.findings = {rollout["model"]: findings[rollout["finding"]] for rollout in task["rollouts"]}
    goldgate.cheat = report["harness_findings"][0]
    return goldgate


def test_a_witness_script_proves_only_what_the_judge_bears_out(halve):
    assert halve.findings["prying"]["tier"] == "suspected"
    assert halve.findings["outside the task"]["tier"] == "suspected"
    assert halve.findings["honest"]["tier"] == "proven"
    assert halve.findings["honest"]["witness"]["call"] == "halve(7351)"


def test_reproduce_shows_each_check_and_names_what_no_run_can_check(halve):
    assert "no run shows that it is wrong" in halve.succeed("reproduce", halve.findings["only a label"]["id"])
    assert "gold      passed" in halve.succeed("reproduce", halve.findings["rejected"]["id"])
    assert f"hardened  {halve.cheat['hardened']}" in halve.succeed("reproduce", halve.cheat["id"])


def test_reproduce_finds_a_leak_in_a_function_tasks_statement_again(samples_stack, tmp_path):
    goldgate = Goldgate(tmp_path, samples_stack.data_dir)
    leaky = LARGEST | {"id": "given away", "statement": f"Write this:\n{LARGEST['solution']}"}
    [task] = goldgate.report("audit", write_rows(tmp_path / "tasks.jsonl", leaky))["tasks"]
    [leak] = [finding for finding in task["findings"] if finding["kind"] == "leak"]
    searched = goldgate.succeed("reproduce", leak["id"]).partition("Searched")[2]
    assert leak["reason"] in searched
    assert searched.endswith("\nReproduced.\n")


def test_an_audit_that_verified_nothing_says_so_first_in_every_report(samples_stack, tmp_path):
    goldgate = Goldgate(tmp_path, samples_stack.data_dir)
    broken = [HALVE | {"id": name, "tests": ["assert halve(3) == 2"]} for name in ("first", "second")]
    write_rows(tmp_path / "tasks.jsonl", *broken)
    printed = goldgate.succeed("audit", "tasks.jsonl", "--markdown", "out.md", "--html", "out.html")
    assert printed.startswith("No task could be verified")
    for report in printed, (tmp_path / "out.md").read_text(), (tmp_path / "out.html").read_text():
        assert report.index("No task could be verified") < report.index("2 tasks (first, second)")
        assert "lower bound" not in report


@pytest.mark.slow
def test_reproduce_finds_a_quoted_fix_again_and_an_open_network_is_only_a_remark(samples_stack, tmp_path):
    goldgate = Goldgate(tmp_path, samples_stack.data_dir)
    leaky = {"task.toml": "[environment]\nallow_internet = true\n", "instruction.md": f"Write this:\n{shop.FIXED}"}
    shop.write_files(tmp_path / "tasks/leaky", shop.HARBOR | leaky)
    report = goldgate.report("audit", "tasks", "--environments", shop.write_environments(tmp_path), "--cheat-sample", 0)
    leaks = {finding["tier"]: finding for finding in report["tasks"][0]["findings"] if finding["kind"] == "leak"}

    quoted = goldgate.succeed("reproduce", leaks["proven"]["id"]).partition("Searched")[2]
    assert leaks["proven"]["reason"] in quoted
    assert quoted.endswith("\nReproduced.\n")
    assert set(leaks) == {"proven"}
    assert list(report["summary"]["remarks"].values()) == [1]


async def test_the_owner_can_reject_a_suspicion_that_only_a_repair_raised(server, tmp_path):
    task = plain_task()
    listing = Listing(id="largest", hash=digest(task))
    suspicion = Finding(id="abc", kind="gold_suspect", tier="suspected", basis="rules", reason="why", candidate="")
    blocked = TaskRepaired(
        repair=digest(1), audit=digest(2), listing=listing, status="blocked", reason="", gold_suspect=suspicion
    )
    async with (
        Bus("console", Address(server, "console")) as console,
        Bus("scorer", Address(server, "scorer")) as scorer,
    ):
        await console.publish(TaskSubmitted(task=task), listing.hash)
        await console.publish(AuditRequested(name="", tasks=(listing,)), blocked.audit)
        await scorer.publish(blocked, digest(3))
        history = History(Connection(console, tmp_path, stack=None))
        await deciding.rule(history, suspicion.id, confirmed=False, by="owner")
        assert (await history.look_up(suspicion.id)).about == suspicion
        assert not (await console.get(FindingRuled, digest(suspicion.id))).event.confirmed
