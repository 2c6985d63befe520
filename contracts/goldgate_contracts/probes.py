"""A probe of a repository task: a copy of one of its tests, which records what each assertion sees."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from goldgate_contracts.base import Record
from goldgate_contracts.diffs import lines_of, sections, unified

RUNTIME_FILE = "goldgate_probe.py"
# These observations are not values. `probe_runtime` repeats them, since it can import nothing from here.
HOLDS = "holds"
FAILS = "fails"
ENDS = "runs to its end"

OPENING = re.compile(r"Probe\('(\w+)', expect=(\(.*?\))(, returns=.*)?\) as goldgate:")
"""Finds the probe's id, and what the probe expects, in a witness patch."""


Origin = Literal["own", "varied", "wrapped", "example", "varied_example", "neighbour", "direct", "related"]
"""What a probe was made from.

- own: one of the task's new tests.
- varied: such a test, with one input changed.
- wrapped: such a test, with one argument put in a list.
- example: the code that the statement shows.
- varied_example: that code, with one input changed.
- neighbour: an older test of the changed code, with one input changed.
- direct: a use of a changed method, on an object that some test builds.
- related: a test that the task does not require.
"""
OLD_BEHAVIOUR: tuple[Origin, ...] = ("direct", "related")
"""The probes of these origins check what worked before the fix. The others are aimed at the fix."""


class Probe(Record):
    id: str
    origin: Origin
    file: str
    line: int
    """The copy goes after this line."""
    source: str
    test: str
    change: str = ""
    made_negative: bool = False
    """Whether the change makes a number negative, which much code never has to handle."""
    sites: tuple[str, ...]
    """The text of each assertion."""

    def describe(self, site: str) -> str:
        """Describe a place in the probe for a report. `site` is an assertion's number, `end`, or `return NAME`."""
        place = f"`{self.sites[int(site)]}`" if site.isdigit() else "the whole test"
        if site.startswith("return "):
            place = f"what `{site.removeprefix('return ')}` returns"
        change = f", with {self.change}" if self.change else ""
        name = "the statement's example" if self.origin.endswith("example") else f"{self.file}::{self.test}"
        return f"{name}{change}: {place}"


def place_of(arguments: str) -> tuple[str, str, int]:
    """Split a call's `arguments` into the probe's id, the site, and the number of the visit to that site."""
    probe, site, visit = arguments.split("|")
    return probe, site, int(visit)


def runtime() -> str:
    return Path(__file__).with_name("probe_runtime.py").read_text(encoding="utf-8")


def with_probes(text: str, probes: Sequence[Probe]) -> str:
    lines = lines_of(text if text.endswith("\n") else f"{text}\n")
    for probe in sorted(probes, key=lambda probe: (probe.line, probe.id), reverse=True):
        lines.insert(probe.line, f"\n{probe.source}\n")
    return "".join(lines)


def without_other_tests(text: str) -> str:
    """Rename every test that is not a probe, so that the runner does not find it."""
    return re.sub(r"(\bdef\s+)(test(?!\w*_goldgate_)\w*)", r"\1off_\2", text)


def witness_patch(text: str, probe: Probe, site: str, visit: int, expected: str) -> str:
    """Return a patch that adds one test, which fails unless this visit to the site sees what it saw on gold."""
    opening = f"Probe({probe.id!r}"
    source = probe.source.replace(opening, f"{opening}, expect={(site, visit, expected)!r}", 1)
    added = with_probes(text, [probe.model_copy(update={"source": source})])
    return unified(probe.file, text, added) + unified(RUNTIME_FILE, None, runtime())


def readable(test: str) -> str:
    """Return a witness script as it is, or the test that a witness patch adds."""
    return "\n".join(next(sections(test)).added) if is_patch(test) else test


def is_patch(test: str) -> bool:
    return test.startswith("diff --git ")
