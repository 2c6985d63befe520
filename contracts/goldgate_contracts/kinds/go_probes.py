"""A probe of a Go task: a copy of one of its tests with a literal changed, which goes at the end of the test's file."""

import re

from goldgate_contracts.diffs import paths_of, sections, unified
from goldgate_contracts.evidence import Observation
from goldgate_contracts.probes import FAILS, Probe, is_patch

TEST_SUFFIX = "_test.go"
ONLY_PASSING_COUNTS = "// Gold fails this test with an error. What counts is whether a solution passes it.\n"
"""A witness begins with this if what its test reports is no value that could be compared."""
_NAME = re.compile(r"^func (\w+)\(", re.MULTILINE)


def name_in(source: str) -> str:
    found = _NAME.search(source)
    return found[1] if found else ""


def appended(text: str, source: str) -> str:
    return text.removesuffix("\n") + f"\n\n{source}\n"


def witness_patch(text: str, probe: Probe, gold: Observation) -> str:
    comment = ONLY_PASSING_COUNTS if gold.text == FAILS else ""
    return unified(probe.file, text, appended(text, comment + probe.source))


def added_test(witness: str) -> tuple[str, str] | None:
    """Return the file and the test that a witness adds, or None if it is no patch that `witness_patch` wrote."""
    if not is_patch(witness) or not (path := paths_of(witness)[0]).endswith(TEST_SUFFIX):
        return None
    added = "\n".join(next(sections(witness)).added)
    return path, added[added.find("func Test") :].strip()
