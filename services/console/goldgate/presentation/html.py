"""Templates. Everything in them is escaped, unless this module made it."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from markupsafe import Markup, escape

from goldgate.log.audit_views import AuditView, Tally
from goldgate.log.history import Listed
from goldgate.operations.auditing import Report
from goldgate.presentation.forest_plot import forest_plot
from goldgate.presentation.terminal.findings import SHOWS, TITLES, diff_of, model_coverage
from goldgate.presentation.terminal.screen import counted
from goldgate.presentation.terminal.summary import MEANINGS, spending
from goldgate_contracts.probes import readable
from goldgate_contracts.tasks import Task

ASSETS = Path(__file__).with_name("templates")
_INVISIBLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_MAX_DIFF_LINES = 400


def _visible(value: Any) -> Any:
    """Control characters, and those that reorder text, are spelled out."""
    return _INVISIBLE.sub(lambda found: ascii(found[0])[1:-1], value) if type(value) is str else value


def _with_code(text: str) -> Markup:
    """Our own sentences put code between backticks."""
    parts = _visible(text).split("`")
    if len(parts) % 2 == 0:
        return escape(_visible(text))
    return Markup().join(Markup("<code>{}</code>").format(part) if at % 2 else part for at, part in enumerate(parts))


def _diff_lines(diff: str) -> Iterator[tuple[str, str]]:
    for line in diff.removesuffix("\n").split("\n")[:_MAX_DIFF_LINES]:
        if not line.startswith(("diff --git ", "index ", "--- a/", "+++ b/solution.py")):
            yield "file" if line.startswith(("+++ ", "@@")) else {"+": "wrong", "-": "right"}.get(line[:1], ""), line


_templates = Environment(
    loader=FileSystemLoader(ASSETS), autoescape=True, undefined=StrictUndefined, finalize=_visible, trim_blocks=True
)
_templates.filters["with_code"] = _with_code
_templates.globals |= {
    "counted": counted,
    "diff_lines": lambda task, exhibit: _diff_lines(diff_of(task, exhibit)),
    "forest_plot": lambda impact: Markup(forest_plot(impact)),
    "model_coverage": model_coverage,
    "readable": readable,
    "spending": spending,
    "MEANINGS": MEANINGS,
    "SHOWS": SHOWS,
    "TITLES": TITLES,
}


def render(name: str, **values: Any) -> str:
    return _templates.get_template(name).render(values)


def standalone_page(report: Report, tasks: Mapping[str, Task]) -> str:
    rows = [Listed.of(report.audit, 0, each) for each in report.tasks]
    tally = Tally.of((row.verdict, row.eqs, 1, row.hackable, row.candidates, row.attempts, row.probes) for row in rows)
    view = AuditView(report.audit, report.name, None, len(rows), len(rows), report.summary, report.harness_findings)
    style = Markup((ASSETS / "style.css").read_text(encoding="utf-8"))
    return render("report.html", audit=view, tally=tally, report=report, tasks=tasks, style=style)
