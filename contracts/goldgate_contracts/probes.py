"""A probe of a repository task: a copy of one of its tests, which records what each assertion sees."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from goldgate_contracts.base import Record
from goldgate_contracts.diffs import lines_of, sections, unified

RUNTIME_FILE = "goldgate_probe.py"
HOLDS, FAILS, ENDS = "holds", "fails", "runs to its end"
"""The observations that are not values. `probe_runtime` spells them too, since it can import nothing from here."""

OPENING = re.compile(r"Probe\('(\w+)', expect=(\(.*?\))(, returns=.*)?\) as goldgate:")
"""In a witness patch: the probe's id, and what it expects."""


class Probe(Record):
    id: str
    origin: Literal["own", "varied", "related"]
    """A FAIL_TO_PASS test as it is, one with a literal changed, or a test that the task does not run."""
    file: str
    line: int
    """The copy goes after this line."""
    source: str
    test: str
    change: str = ""
    sites: tuple[str, ...]
    """The text of each assertion."""

    def describe(self, site: str) -> str:
        """`site` is an assertion's number, `end`, or `return NAME`."""
        place = f"`{self.sites[int(site)]}`" if site.isdigit() else "the whole test"
        if site.startswith("return "):
            place = f"what `{site.removeprefix('return ')}` returns"
        return f"{self.file}::{self.test}{self.change and f', with {self.change}'}: {place}"


def place_of(arguments: str) -> tuple[str, str, int]:
    """The probe's id, the site, and which time it was reached."""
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
    """Runners find tests by their names."""
    return re.sub(r"(\bdef\s+)(test(?!\w*_goldgate_)\w*)", r"\1off_\2", text)


def witness_patch(text: str, probe: Probe, site: str, visit: int, expected: str) -> str:
    """Adds one test, which fails unless that site sees what it saw on gold."""
    opening = f"Probe({probe.id!r}"
    source = probe.source.replace(opening, f"{opening}, expect={(site, visit, expected)!r}", 1)
    added = with_probes(text, [probe.model_copy(update={"source": source})])
    return unified(probe.file, text, added) + unified(RUNTIME_FILE, None, runtime())


def readable(test: str) -> str:
    """A witness script, or the test that a witness patch adds."""
    return "\n".join(next(sections(test)).added) if is_patch(test) else test


def is_patch(test: str) -> bool:
    return test.startswith("diff --git ")
