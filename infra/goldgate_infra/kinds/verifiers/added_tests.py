"""Adds a repair's tests to a verifier, in a way that makes it run them."""

import re
from collections.abc import Mapping
from pathlib import Path

from goldgate_infra.kinds.verifiers.hardening import FILE_LIST, UNGUARDED, file_list

_OWN_FILE, _OWN_SCRIPT = "added_tests.py", "test.original.sh"
_WRAPPER = Path(__file__).with_name("with_added_tests.sh")
_SELECTS_TESTS = re.compile(r"\bpytest\b.*(::|\s-[km]\s|--deselect)")
_RUNS_THE_FOLDER = re.compile(r"""\bpytest\b.*\s["']?(/tests|\$\{?TEST_DIR\}?)/?["']?(\s|$)""", re.MULTILINE)


def with_added_tests(files: Mapping[str, bytes], tests: str) -> dict[str, bytes]:
    """Append to a file that pytest plainly runs. If there is none, the tests get a file and a runner of their own."""
    if not tests:
        return {}
    entry = UNGUARDED if UNGUARDED in files else "test.sh"
    if name := _OWN_FILE if _OWN_SCRIPT in files else pytest_file(files):
        return {name: files[name] + tests.encode()}
    changes = {entry: _WRAPPER.read_bytes(), _OWN_SCRIPT: files[entry], _OWN_FILE: tests.lstrip("\n").encode()}
    return changes | ({FILE_LIST: file_list([*files, *changes])} if FILE_LIST in files else {})


def pytest_file(files: Mapping[str, bytes]) -> str | None:
    """Return the first test file of which the verifier has pytest run every test."""
    script = files.get(UNGUARDED, files.get("test.sh", b"")).decode(errors="replace")
    commands = re.sub(r"(?m)^\s*#.*", "", script).replace("\\\n", " ")
    if _SELECTS_TESTS.search(commands):
        return None
    for name in sorted(name for name in files if re.fullmatch(r"[^/]*test[^/]*\.py", name) and files[name]):
        is_collected = re.fullmatch(r"test_.*|.*_test\.py", name) and _RUNS_THE_FOLDER.search(commands)
        if is_collected or re.search(rf"\bpytest\b.*[/\s]{re.escape(name)}\b", commands):
            return name
    return None
