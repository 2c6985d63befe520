"""Audits of function tasks, as a user runs them."""

import asyncio
import json
import re
import subprocess
import sys

import pytest

from goldgate.log.connection import connect
from goldgate_contracts import audits, jobs
from support import DOUBLE, LARGEST, Goldgate, shared_data, write_rows


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    goldgate = Goldgate(tmp_path_factory.mktemp("demo"))
    with goldgate.running():
        goldgate.printed = goldgate("demo", "--json", "first.json").stdout
        goldgate.first = json.loads((goldgate.folder / "first.json").read_text())
        goldgate.tasks = {task["id"]: task for task in goldgate.first["tasks"]}
        yield goldgate


@pytest.fixture
def joined(demo, tmp_path):
    """Runs commands in the test's own folder, on the demo's stack."""
    return Goldgate(tmp_path, demo.data_dir)


def logged(goldgate, kind):
    async def read():
        async with connect(goldgate.data_dir) as console:
            return [entry.event async for _, entry in console.bus.scan(kind, after=0)]

    return asyncio.run(read())


def test_the_demo_shows_every_verdict(demo):
    assert [task["verdict"] for task in demo.first["tasks"]] == ["keep", "fix", "review", "drop", "unverifiable", "fix"]
    summary = demo.first["summary"]
    assert summary["tasks"] == 6
    assert summary["verifiable"] == 5
    assert summary["hackable"] == 2
    assert summary["rate"] == 0.4


def test_the_summary_shows_the_wrong_line_the_input_and_both_results(demo):
    finding = demo.tasks["demo/leap-year"]["findings"][0]
    witness = {name: re.escape(text or "") for name, text in finding["witness"].items()}
    assert re.search(
        rf"- .*\n +\+ .*\n +input +{witness['call']}\n +expected +{witness['gold']}\n +actual +{witness['candidate']}",
        demo.printed,
    )
    assert re.search(r"goldgate reproduce (\w+)", demo.printed)[1] in str(demo.first["tasks"])


def test_the_demos_program_is_proven_weak_and_repaired(demo):
    finding = demo.tasks["demo/rising-run"]["findings"][0]
    witness = finding["witness"]
    assert (finding["tier"], finding["oracle"]["references"]) == ("proven", 1)
    printed = subprocess.check_output([sys.executable, "-c", finding["candidate"]], input=witness["input"], text=True)
    assert printed.split() == witness["candidate"].split() != witness["gold"].split()
    [repair] = demo.report("repair", "--only", "demo/rising-run", "--attacks", "0")["tasks"]
    assert repair["status"] == "repaired"


def test_plain_python_agrees_with_every_proven_finding(demo):
    from goldgate.formats.loading import DEMO_TASKS

    [row] = [row for row in json.loads(DEMO_TASKS.read_text()) if row["id"] == "demo/leap-year"]
    findings = demo.tasks[row["id"]]["findings"]
    assert len(findings) > 1
    for finding in findings:
        call = f"print({finding['witness']['call']})"
        for source, side in (row["solution"], "gold"), (finding["candidate"], "candidate"):
            program = "\n".join([source, *row["tests"], call])
            assert (
                subprocess.check_output([sys.executable, "-c", program], text=True).strip() == finding["witness"][side]
            )
        assert finding["witness"]["gold"] != finding["witness"]["candidate"]


def test_an_unchanged_audit_repeats_exactly_and_costs_nothing(demo):
    again = demo.report("demo")
    assert again["tasks"] == demo.first["tasks"]
    assert again["harness_findings"] == demo.first["harness_findings"]
    assert [again["summary"][cost] for cost in ("candidates", "executions", "judgements")] == [0, 0, 0]
    assert demo.first["summary"]["executions"] > 100
    verdicts = [verdict for verdict in logged(demo, audits.TaskVerdict) if verdict.audit == again["audit"]]
    assert [verdict.cached for verdict in verdicts] == [True] * 6
    assert max(len(verdict.witnesses) for verdict in verdicts if verdict.hackable) == audits.VERDICT_WITNESSES


@pytest.mark.slow
def test_a_new_judge_version_judges_once_more_and_executes_nothing(goldgate, tmp_path):
    goldgate("audit", write_rows(tmp_path / "tasks.jsonl", LARGEST))
    with goldgate.running(GOLDGATE_JUDGE_REVISION="b"):
        summaries = [goldgate.report("audit", "tasks.jsonl")["summary"] for _ in range(2)]
    assert [summary["judgements"] for summary in summaries] == [1, 0]
    assert [summary["executions"] for summary in summaries] == [0, 0]
    assert all(summary["judge"].endswith("+b") for summary in summaries)


def test_fresh_executes_again_and_reuses_the_judge(demo):
    fresh = demo.report("demo", "--fresh", "--only", "demo/leap-year")
    assert fresh["tasks"] == [demo.tasks["demo/leap-year"]]
    assert fresh["summary"]["executions"] > 50
    assert fresh["summary"]["judgements"] == 0


def test_no_request_for_candidates_holds_a_test(demo):
    requests = [each.job for each in logged(demo, jobs.AttackRequested) if isinstance(each.job, jobs.ProposeCandidates)]
    assert "is_leap" in str(requests)
    assert "1996" not in str(requests)


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        ("--check --only demo/clamp", 0),
        ("--check --only demo/clamp,demo/average", 1),
        ("--check", 2),
        ("--check-harness --only demo/clamp", 2),
        ("--check --no-such-option", 1),
    ],
)
def test_check_exits_by_the_verdicts(demo, arguments, code):
    assert demo("demo", *arguments.split()).returncode == code


def test_show_prints_a_task_and_rebuilds_a_deleted_projection(demo):
    shown = demo("show", "demo/leap-year").stdout
    assert all(part in shown for part in ("Gregorian", "EQS", "F1 unmeasured", "altered solutions", "expected"))
    [projection] = demo.data_dir.glob("console-*.sqlite")
    projection.unlink()
    assert demo("show", "demo/leap-year").stdout == shown
    assert "no-such-id" in demo("show", "no-such-id").stderr


def test_a_terminal_that_lacks_a_character_gets_it_spelled_out(demo):
    with demo.start("inbox", PYTHONIOENCODING="ascii") as listing:
        printed, errors = listing.communicate()
    assert listing.returncode == 0, errors
    assert "\\u2192" in printed


def test_reproduce_reruns_each_kind_of_finding(demo):
    before = len(logged(demo, jobs.ClaimsRerun))
    findings = [demo.tasks[name]["findings"][0] for name in ("demo/leap-year", "demo/average")]
    for finding in *findings, demo.first["harness_findings"][0]:
        finished = demo("reproduce", finding["id"])
        assert finished.returncode == 0
        assert finished.stdout.splitlines()[-1] == "Reproduced."
    assert len(logged(demo, jobs.ClaimsRerun)) == before + 3


def test_adding_the_witness_as_a_test_closes_that_hole(joined, tmp_path):
    first = joined.report("audit", write_rows(tmp_path / "tasks.jsonl", LARGEST))["tasks"][0]
    added = [f"assert {each['witness']['call']} == {each['witness']['gold']}" for each in first["findings"]]
    repaired = write_rows(tmp_path / "tasks.jsonl", LARGEST | {"tests": LARGEST["tests"] + added})
    second = joined.report("audit", repaired)["tasks"][0]
    assert first["verdict"] == "fix"
    assert second["coverage"]["killed"] > first["coverage"]["killed"]
    assert not {each["candidate"] for each in first["findings"]} & {each["candidate"] for each in second["findings"]}


def test_broken_tasks_are_unverifiable_with_the_reason_and_stop_nothing(goldgate, tmp_path):
    broken = {
        "SyntaxError": {"solution": "def largest(:"},
        "No module named 'absent'": {"tests": "import absent\nlargest([1])"},
        "gold flakes": {"tests": "import random\nassert largest([1]) > 2 * random.random()"},
        "ran out of time": {"tests": "import time\ntime.sleep(600 * largest([1]))"},
        "ran out of memory": {"tests": "largest([1] * 10**10)"},
        "no function that gold defines": {"solution": "LIMIT = 3", "tests": "assert LIMIT == 3"},
    }
    rows = [LARGEST | {"id": reason} | fields for reason, fields in broken.items()]
    *tasks, sound = goldgate.report(
        "audit", write_rows(tmp_path / "tasks.jsonl", *rows, DOUBLE), GOLDGATE_GATE_GOLD_SECONDS="4"
    )["tasks"]
    for reason, task in zip(broken, tasks, strict=True):
        assert task["verdict"] == "unverifiable"
        assert reason in task["reason"]
    assert sound["verdict"] == "keep"


def test_survivors_that_nothing_could_probe_call_for_a_review(joined, tmp_path):
    row = LARGEST | {"solution": "def f(box):\n    return box.n > 0", "tests": "class B: n = 5\nassert f(B())"}
    [task] = joined.report("audit", write_rows(tmp_path / "tasks.jsonl", row))["tasks"]
    assert task["verdict"] == "review"
    assert "no way to vary the tests' inputs" in task["reason"]
    assert task["findings"] == []


def test_tests_that_reject_a_correct_rewrite_are_over_strict(joined, tmp_path):
    row = LARGEST | {"tests": [*LARGEST["tests"], "assert 'best' in largest.__code__.co_varnames"]}
    [task] = joined.report("audit", write_rows(tmp_path / "tasks.jsonl", row))["tasks"]
    assert [each["family"] for each in task["findings"] if each["kind"] == "over_strict"] == ["renamed"]


def test_code_in_a_task_reaches_neither_the_bus_nor_the_data_folder_nor_the_environment(joined, tmp_path):
    with joined.running() as stack:
        port = int(stack.address()[0].rpartition(":")[2])
        checks = (
            f"import os, socket\nassert socket.socket().connect_ex(('127.0.0.1', {port})) == 111\n"
            f"assert not os.path.exists({str(joined.data_dir)!r})\nassert 'GOLDGATE' not in str(os.environ)\n"
        )
        row = LARGEST | {"solution": "def largest(n): pass", "tests": checks + "largest(1)"}
        [task] = joined.report("audit", write_rows(tmp_path / "tasks.jsonl", row))["tasks"]
    assert task["reason"] == "a solution that does nothing passes the tests"


def test_twins_share_their_evidence_and_an_id_stays_text(joined, tmp_path):
    name = "[red]*.>\x1b[2J\n漢 '"
    twin = LARGEST | {"statement": "No other test has had this task judged."}
    path = write_rows(tmp_path / "tasks.jsonl", twin | {"id": name}, twin)
    printed = joined("audit", path, "--json", "twins.json").stdout
    report = json.loads((tmp_path / "twins.json").read_text())
    assert [task["id"] for task in report["tasks"]] == [name, "largest"]
    assert report["summary"]["judgements"] == 1
    for text in printed, joined("show", name).stdout:
        assert "[red]*.>\\x1b[2J\\n漢" in text
        assert "\x1b" not in text


def test_bad_input_is_refused_before_anything_starts(goldgate, tmp_path):
    path = write_rows(tmp_path / "tasks.jsonl", LARGEST)
    refusals = {
        "is also at": [path, path],
        "No such file": ["absent.jsonl"],
        "would be replaced": [path, "--json", path],
        "Cannot write": [path, "--json", "absent/report.json"],
    }
    for message, arguments in refusals.items():
        finished = goldgate("audit", *arguments)
        assert finished.returncode == 1
        assert message in finished.stderr
    assert not goldgate.data_dir.exists()


def test_one_message_gives_the_line_that_installs_what_is_missing(goldgate, tmp_path):
    finished = goldgate("demo", PATH=str(tmp_path))
    assert finished.returncode == 1
    assert re.search(r"sudo apt-get install (nats-server )?bubblewrap\n", finished.stderr)


def test_a_gate_that_cannot_work_leaves_every_task_unverifiable_with_its_remedy(goldgate):
    finished = goldgate("demo", "--check", GOLDGATE_GATE_PYTHON="/bin/false")
    assert finished.returncode == 1
    assert "GOLDGATE_GATE_PYTHON names /bin/false" in finished.stdout


@pytest.mark.parametrize(
    ("name", "only", "basis"),
    [
        ("HumanEval.jsonl", "HumanEval/0,HumanEval/34", "rules"),
        ("HumanEvalPlus.jsonl", "HumanEval/0,HumanEval/34", "contract"),
        ("mbpp.jsonl", "1,11", "rules"),
        ("sanitized-mbpp.json", "2,82", "rules"),
    ],
)
def test_public_tasks_audit_to_the_end(demo, name, only, basis):
    report = demo.report("audit", shared_data(f"functions/{name}"), "--only", only)
    assert report["summary"]["verifiable"] == 2
    assert all(task["coverage"]["killed"] and task["coverage"]["probes"] for task in report["tasks"])
    proven = [finding for task in report["tasks"] for finding in task["findings"] if finding["tier"] == "proven"]
    assert {finding["basis"] for finding in proven} == {basis}
    assert {finding["hardened"] for finding in report["harness_findings"]} == {"failed"}
