"""What the terminal and the shared reports say of program tasks."""

import html
import json
from io import StringIO

import pytest
from rich.console import Console

from goldgate.formats import output
from goldgate.operations.auditing import Report, outline_of
from goldgate.presentation.html import standalone_page
from goldgate.presentation.markdown import markdown_report
from goldgate.presentation.sarif import sarif_report
from goldgate.presentation.terminal.screen import Screen
from goldgate.presentation.terminal.summary import print_summary
from goldgate.presentation.terminal.tasks import print_task
from goldgate.presentation.wording import VERDICT_MEANINGS
from goldgate_contracts.oracle import Oracle
from goldgate_contracts.reports import Coverage, Finding, RolloutReport, Summary, TaskReport, Witness
from goldgate_contracts.tasks import ProgramTask, ProgramTest, Solution

GOLD = Solution(source="// Gold's own line.\nint main() { return answer(1); }\n", language="cpp")
TESTS = (ProgramTest(input="1\n7\n", output="7\n"), ProgramTest(input="2\n<oops>\n", output="77\n"))
TASK = ProgramTask(kind="program", statement="Print the sums.", tests=TESTS, gold=GOLD)
MUTANT = Finding(
    id="found",
    kind="weak_tests",
    tier="proven",
    basis="rules",
    reason="the outputs differ",
    family="constant",
    candidate=GOLD.source.replace("(1)", "(2)"),
    language="cpp",
    reach="mutant",
    witness=Witness(input="2\n5 6\n", gold="11\n", candidate=""),
)


def report_of(finding, **fields):
    task = TaskReport(
        id="sums",
        hash="0" * 64,
        verdict="fix",
        reason="why",
        findings=[finding],
        coverage=Coverage(candidates=1),
        **fields,
    )
    counts = {"tasks": 1, "verifiable": 1, "hackable": 1, "cached_tasks": 0, "seed": 0, "rate": 1, "rate_ci95": (0, 1)}
    summary = Summary(**counts, verdicts=dict.fromkeys(VERDICT_MEANINGS, 1), attacker="a", judge="j", scorer="s")
    return Report("audit", "name", summary, [outline_of(task)], (), whole={"sums": task})


def printed(print_to, *arguments):
    text = StringIO()
    print_to(Screen(Console(file=text, width=500)), *arguments)
    return text.getvalue()


def views(report, task=TASK):
    tasks = {"sums": task}
    (result,) = sarif_report(report, tasks, {"sums": "tasks.jsonl"})["runs"][0]["results"]
    return {
        "summary": printed(print_summary, report, tasks),
        "show": printed(print_task, task, report.whole["sums"]),
        "markdown": markdown_report(report, tasks),
        "html": html.unescape("".join(standalone_page(report, tasks))),
        "sarif": result["message"]["text"],
    }


def changed(**fields):
    return report_of(MUTANT.model_copy(update=fields))


def test_a_witness_keeps_its_lines_and_its_caution():
    for name, text in views(changed(oracle=Oracle(caution="only one reference votes"))).items():
        assert "2 5 6" in " ".join(text.split()), name
        assert "\\n" not in text, name
        assert "(nothing)" in text, name
        assert "only one reference votes" in text, name


def test_a_huge_witness_is_shortened_to_where_the_outputs_differ_and_is_whole_in_json(tmp_path):
    same = "same\n" * 1000
    witness = Witness(input="123456789\n" * 100_000, gold=f"{same}right\n{same}", candidate=f"{same}amiss\n{same}")
    report = changed(witness=witness)
    for name, text in views(report).items():
        assert len(text) < 20_000, name
        assert "shortened from 100,000 lines" in text, name
        assert "1,000 equal lines" in text, name
        assert "amiss" in text, name
    output.write_json(tmp_path / "report.json", report.as_json_with(report.tasks), report.task_as_json)
    written = json.loads((tmp_path / "report.json").read_text())
    assert written == report.as_json()
    assert written["tasks"][0]["findings"][0]["witness"]["input"] == witness.input


@pytest.mark.parametrize(
    ("fields", "path", "is_diff"),
    [
        ({}, "solution.cpp", True),
        ({"reach": "observed"}, "solution.cpp", False),
        ({"language": "java"}, ".java", False),
    ],
)
def test_only_a_mutant_is_shown_as_a_diff_against_gold(fields, path, is_diff):
    texts = views(changed(**fields))
    for name in "summary", "show", "markdown", "html":
        assert path in texts[name], name
        assert "answer(2)" in texts[name], name
        assert ("answer(1)" in texts[name]) == is_diff, name


def test_a_bad_test_is_shown_and_gold_is_not():
    report = changed(kind="bad_test", candidate=GOLD.source, tests=(1,), witness=None, reach=None, family=None)
    for name, text in views(report).items():
        assert "<oops>" in text, name
        assert "test 2" in text.lower(), name
        assert "Gold's own line" not in text, name


def test_a_task_with_no_gold_says_so_and_shows_the_solution_that_passes():
    report = changed(candidate="print(TABLE[input()])", language="python", reach="shortcut", witness=None)
    texts = views(report, TASK.model_copy(update={"gold": Solution()}))
    for name in "summary", "show", "markdown", "html":
        assert "has no gold" in texts[name], name
        assert "print(TABLE[input()])" in texts[name], name
    assert "Gold passed" not in texts["show"]


def test_partial_credit_is_told():
    texts = views(report_of(MUTANT, rollouts=[RolloutReport(model="m", accepted=False, outcome="failed", credit=0.4)]))
    for name in "show", "html":
        assert "partial credit to 1 rollout" in texts[name], name
        assert "rejected, with 40.0% of the reward" in texts[name], name
