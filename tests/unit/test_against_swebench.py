"""Image names, test commands and log parsing, held to the `swebench` package that scripts/test fetches."""

import json
import shlex
import sys
from pathlib import Path
from types import ModuleType, SimpleNamespace
from unittest import mock

import pytest

from goldgate.formats.loading import load_tasks
from goldgate_sandbox_gate.test_logs import results_in
from goldgate_sandbox_gate.test_logs.results import matching_ids
from support import shared_data

LOGS = {
    "pytest": """
tests/test_a.py::test_one PASSED                                         [ 50%]
=========================== short test summary info ============================
\x1b[32mPASSED\x1b[0m tests/test_a.py::test_one
PASSED tests/test_a.py::Group::test_two[a b]
FAILED tests/test_a.py::test_three - AssertionError: 1 - 2
ERROR tests/test_a.py::test_four
XFAIL tests/test_a.py::test_five
""",
    "django": """
test_one (app.tests.T) ... ok
test_two (app.tests.T)
Its docstring stands for it. ... ok
test_three (app.tests.T) ... FAIL
test_four (app.tests.T) ... ERROR
test_five (app.tests.T) ... skipped 'no database'
test_six (app.tests.T) ... System check identified no issues (0 silenced)
ok
""",
    "sympy": "sympy/core/tests/test_a.py[4]\ntest_one ok\ntest_two F\ntest_three E\ntest_four ok\n",
    "go": "--- PASS: TestA (0s)\n--- FAIL: TestB (1s)\n    --- FAIL: TestB/a_b (1s)\n--- SKIP: TestC (0.00s)\nFAIL\n",
    "cargo": "test a ... ok\ntest m::b ... FAILED\ntest c ... ok\ntest d ... ok\ntest result: FAILED. 3 passed\n",
    "jest": "FAIL a.test.js\n  cart\n    ✓ adds (two) (3 ms)\n    ✕ fails (12ms)\n    ✓ a\n  ✓ b  \n  ● cart fails\n",
}


@pytest.fixture(scope="module")
def swebench():
    """Its packages import every dependency that it has, so their modules are loaded without them."""
    home = Path(sys.prefix, "swebench", "swebench")
    packages = {name: ModuleType(name) for name in ("swebench", "swebench.harness")}
    for name, package in packages.items():
        package.__path__ = [str(home.joinpath(*name.split(".")[1:]))]
    with mock.patch.dict(sys.modules, packages | dict.fromkeys(["datasets", "dotenv", "unidiff"], mock.Mock())):
        from swebench.harness.constants import MAP_REPO_VERSION_TO_SPECS
        from swebench.harness.log_parsers import go, javascript, python, rust
        from swebench.harness.test_spec.python import get_test_directives
        from swebench.harness.test_spec.test_spec import TestSpec

        logs = {
            "pytest": python.parse_log_pytest_v2,
            "django": python.parse_log_django,
            "sympy": python.parse_log_sympy,
            "go": go.parse_log_gotest,
            "cargo": rust.parse_log_cargo,
            "jest": javascript.parse_log_jest,
        }
        yield SimpleNamespace(specs=MAP_REPO_VERSION_TO_SPECS, logs=logs, targets=get_test_directives, Spec=TestSpec)


@pytest.mark.parametrize("name", ["runnable", "no_environment"])
def test_every_row_gets_the_harnesss_image_and_command(swebench, name):
    path = shared_data(f"swebench/{name}.jsonl")
    for row, task in zip(map(json.loads, path.read_text().splitlines()), load_tasks([path]).values(), strict=True):
        spec = SimpleNamespace(
            **row, arch="x86_64", instance_image_tag="latest", namespace="swebench", is_remote_image=True
        )
        assert task.environment.image == swebench.Spec.instance_image_key.fget(spec)
        command = swebench.specs[row["repo"]][row["version"]]["test_cmd"]
        assert shlex.split(task.test_command) == [*shlex.split(command), *swebench.targets(row)]


@pytest.mark.parametrize("log_format", LOGS)
def test_logs_are_read_as_the_harness_reads_them(swebench, log_format):
    parse = swebench.logs[log_format]
    theirs, ours = parse(LOGS[log_format], None), dict(results_in(LOGS[log_format], log_format))
    assert len(theirs) == len(ours) > 3
    assert {test: ours[matching_ids(test, ours)[0]] for test in theirs} == theirs
