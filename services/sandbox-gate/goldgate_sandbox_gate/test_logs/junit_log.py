"""Reads the JUnit XML reports that a command prints, among any other output. An id is the class, a space and the name.

The log as a whole is no XML document, so its tags are read one by one.
"""

import html
import re
from collections.abc import Iterator

from goldgate_sandbox_gate.test_logs.results import TestResult

_STATUSES = {"failure": "FAILED", "error": "ERROR", "skipped": "SKIPPED"}
_TAG = re.compile(r"""<(/?testcase|failure|error|skipped)\b((?:[^<>"']|"[^<"]*"|'[^<']*')*)>""")
_ATTRIBUTE = re.compile(r"""\s(name|classname)=(?:"([^"]*)"|'([^']*)')""")


def read(lines: list[str]) -> Iterator[TestResult]:
    test, status = "", "PASSED"
    for tag, attributes in _TAG.findall(_without_character_data("\n".join(lines))):
        if tag == "testcase":
            values = {name: html.unescape(double or single) for name, double, single in _ATTRIBUTE.findall(attributes)}
            test, status = f"{values.get('classname', '')} {values.get('name', '')}".strip(), "PASSED"
        elif tag in _STATUSES and status in ("PASSED", "SKIPPED"):
            status = _STATUSES[tag]
        if test and (tag == "/testcase" or (tag == "testcase" and attributes.endswith("/"))):
            yield test, status
            test = ""


def _without_character_data(text: str) -> str:
    """Remove what the tests printed, which may itself look like a report."""
    first, *others = text.split("<![CDATA[")
    return "".join([first, *(part.partition("]]>")[2] for part in others)])
