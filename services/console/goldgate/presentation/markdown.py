"""An audit as Markdown for a pull request, and as SARIF for code scanning."""

import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import quote

from goldgate.operations.auditing import Report
from goldgate.presentation.terminal.findings import TITLES, diff_of
from goldgate.presentation.terminal.screen import counted, harmless
from goldgate.presentation.terminal.summary import MEANINGS, headline
from goldgate_contracts.reports import Finding, TaskReport
from goldgate_contracts.tasks import Task
from goldgate_contracts.text import shortened

_IN_FULL, _LISTED = 10, 100
"""A pull request's comment holds 65,536 characters."""
_LEVELS = {"fix": "error", "drop": "error", "review": "warning", "unverifiable": "note"}


def markdown(report: Report, tasks: Mapping[str, Task]) -> str:
    summary, notable = report.summary, _notable(report)
    lines = [
        f"## {_code(report.name)}: {headline(summary)}",
        "",
        f"A lower bound, by the attacker {_code(summary.attacker)}.",
    ]
    lines += ["", "| Verdict | Tasks | Meaning |", "|---|--:|---|"]
    lines += [f"| {verdict} | {summary.verdicts[verdict]} | {meaning} |" for verdict, meaning in MEANINGS.items()]
    for task in notable[:_IN_FULL]:
        lines += ["", f"### {_code(task.id)}: {task.verdict}", "", _code(task.reason)]
        for finding in task.findings[:1]:
            lines += ["", _block(diff_of(tasks[task.id], finding), "diff"), _block(_witnessed(finding), "text")]
    lines += ["", *(f"- {task.verdict}: {_code(task.id)}" for task in notable[_IN_FULL:_LISTED])]
    if notable[_LISTED:]:
        lines += [f"- and {counted(len(notable) - _LISTED, 'more task')}"]
    if report.harness_findings:
        lines += [
            "",
            f"Cheats that fool the grader: {', '.join(sorted({_code(f.cheat) for f in report.harness_findings}))}.",
        ]
    if report.checkpoint:
        lines += ["", f"Log: {counted(report.checkpoint.length, 'event')}, head `{report.checkpoint.head}`."]
    return "\n".join(lines) + "\n"


def sarif(report: Report, places: Mapping[str, str]) -> dict[str, Any]:
    """One result for each task that is not `keep`, at its row."""
    rules = TITLES | {"task": "the task cannot be kept as it is"}
    results = [
        {
            "ruleId": task.findings[0].kind if task.findings else "task",
            "level": _LEVELS[task.verdict],
            "message": {
                "text": _message("\n".join([f"{task.id}: {task.reason}", *map(_witnessed, task.findings[:1])]))
            },
            "locations": [{"physicalLocation": _location(places[task.id])}],
            "partialFingerprints": {"task/v1": task.id},
        }
        for task in _notable(report)
    ]
    driver = {
        "name": "goldgate",
        "rules": [{"id": name, "shortDescription": {"text": text}} for name, text in rules.items()],
    }
    schema = "https://json.schemastore.org/sarif-2.1.0.json"
    return {"$schema": schema, "version": "2.1.0", "runs": [{"tool": {"driver": driver}, "results": results}]}


def _notable(report: Report) -> list[TaskReport]:
    return sorted((task for task in report.tasks if task.verdict != "keep"), key=lambda task: not task.hackable)


def _witnessed(finding: Finding) -> str:
    if not (witness := finding.witness):
        return finding.reason
    parts = {
        "input": witness.call or witness.where or "a script",
        "gold": witness.gold,
        "this solution": witness.candidate,
    }
    return "\n".join(f"{label}: {shortened(text, 300)}" for label, text in parts.items() if text)


def _fence(text: str, least: int) -> str:
    return "`" * max(least, 1 + max(map(len, re.findall("`+", text)), default=0))


def _code(text: str) -> str:
    text = shortened(harmless(text), 300)
    return f"{_fence(text, 1)} {text} {_fence(text, 1)}"


def _block(text: str, language: str) -> str:
    text = shortened("\n".join(map(harmless, text.strip("\n").split("\n"))), 2000)
    return f"{_fence(text, 3)}{language}\n{text}\n{_fence(text, 3)}"


def _message(text: str) -> str:
    """SARIF reads square brackets as a link, and braces as a placeholder."""
    escaped = re.sub(r"[\\\[\]]", r"\\\g<0>", "\n".join(map(harmless, text.split("\n"))))
    return escaped.replace("{", "{{").replace("}", "}}")


def _location(place: str) -> dict[str, Any]:
    file, line = re.fullmatch(r"(.*?)(?:, line (\d+)|, row \d+)?", place, re.DOTALL).groups()  # type: ignore[union-attr]
    path = Path(file, "task.toml") if Path(file).is_dir() else Path(file)
    path = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
    return {"artifactLocation": {"uri": quote(bytes(path))}, "region": {"startLine": int(line or 1)}}
