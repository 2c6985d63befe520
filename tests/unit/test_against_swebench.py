"""Image names, test commands and log parsing, held to the `swebench` package that scripts/test fetches."""

import json
import shlex
from itertools import product
from types import SimpleNamespace

import pytest

from goldgate.formats.kinds.repository_rows.log_parsers import format_of_parser
from goldgate.formats.loading import load_tasks
from goldgate_sandbox_gate.graders import tree_grader
from goldgate_sandbox_gate.test_logs import results_in
from goldgate_sandbox_gate.test_logs.results import matching_ids
from shop_rows import ROWS
from support import shared_data, write_rows
from swebench_package import Swebench5, importable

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
LOGS_BY_PARSER = {
    "ant": "  [junit] [PASS] a(b.C)\n[junit] [FAIL] d\n[junit] [ERR] e\n[junit] Running b.C",
    "jq": "PASS: tst_a\n FAIL: b c.sh\nSKIP: d\n# PASS: 1",
    "cucumber": "Scenario one .....\nScenario two ..F\n2 scenarios",
    "googletest": "1: [ RUN      ] a.b\n1: [       OK ] a.b (0 ms)\n[  FAILED  ] a.c (3 ms)\n[  FAILED  ] a.c",
    "gradle_custom": "> Task :test FAILED\na.B > c PASSED\na.B > d[1] FAILED\na.B > e SKIPPED",
    "jest_json": "[PASSED] a b\n[FAILED] a c",
    "karma": "✔ early\nStarting browser\n  a\n    ✔ b\n    c\n      ✖ d\n    e\n      ✔ f\n  g\n    ✔ h\nSUMMARY:\n✔ 3",
    "maven": "+ mvn test -Dtest=a.B#c\n+ mvn test -Dtest=a.B#d -q\n[INFO] BUILD SUCCESS\n[INFO] BUILD FAILURE",
    "micropython_test": "pass  basics/a.py\nFAIL  basics/b.py\nskip  basics/c.py\n3 tests performed",
    "minitest": "TestA#test_: a should b.  = 0.01 s = .\nTestA#test_: c. = 0.2 s = F\nFinished",
    "phpunit": "Cart (Shop\\Cart)\n ✔ Adds\n ✘ Removes (two)\n ↩ Later\n\nOther (Shop\\Other)\n ✔ Adds",
    "redis": "[ok]: SET in memory (3 ms)\n[err]: GET a in tests/a.tcl\n[skip]: b\n[ignore]: c\n[ready]: 12",
    "rspec_transformed_json": "Cart adds - a - passed\nCart removes - failed\nCart waits - pending",
    "ruby_unit": "  test: adds:\t.: (0.001)\n  test_b:   F\n  test_c:  O\nCartTest:",
    "tap": "TAP version 13\nok 1 a b\nnot ok 2 c\n# ok",
    "vitest": " ✓ a.spec.ts > b 3ms\n \u00d7 a.spec.ts > c\n ↓ a.spec.ts > d [skipped]",
}


@pytest.fixture(scope="module")
def swebench5():
    return Swebench5()


@pytest.fixture(scope="module")
def swebench():
    with importable("swebench"):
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
        return SimpleNamespace(specs=MAP_REPO_VERSION_TO_SPECS, logs=logs, targets=get_test_directives, Spec=TestSpec)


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


def test_every_version_of_a_repository_gets_the_harnesss_command(swebench, tmp_path):
    rows = [
        ROWS["swe-rebench"] | {"instance_id": f"{repo}-{version}", "repo": repo, "version": version}
        for repo, versions in swebench.specs.items()
        for version, spec in versions.items()
        if "python" in spec and "test_cmd" in spec and repo != "swe-bench/humaneval"
    ]
    path = write_rows(tmp_path / "tasks.jsonl", *(row | {"install_config": None} for row in rows))
    assert len(rows) > 200
    for row, task in zip(rows, load_tasks([path]).values(), strict=True):
        command = swebench.specs[row["repo"]][row["version"]]["test_cmd"]
        assert shlex.split(task.test_command) == [*shlex.split(command), *swebench.targets(row)]


@pytest.mark.parametrize("parser", LOGS_BY_PARSER)
def test_the_logs_of_other_runners_are_read_as_swebench_5_reads_them(swebench5, parser):
    theirs = swebench5.parsers[f"parse_log_{parser}"](LOGS_BY_PARSER[parser], None)
    assert len(set(theirs.values())) > 1
    assert dict(results_in(LOGS_BY_PARSER[parser], format_of_parser(f"parse_log_{parser}"))) == theirs


@pytest.mark.parametrize("eval_type", ["pass_and_fail", "fail_only"])
def test_every_mix_of_results_is_graded_as_swebench_5_grades_it(swebench5, eval_type, tmp_path):
    row = ROWS["swe-bench-5"] | {"eval_type": eval_type}
    [task] = load_tasks([write_rows(tmp_path / "tasks.jsonl", row)]).values()
    rule = tree_grader(task).rule
    words = "PASSED", "FAILED", "ERROR", "SKIPPED", "XFAIL", "absent"
    for mended, kept, exit_code in product(words, words, (0, 1)):
        log = f"{mended} {task.fail_to_pass[0]}\n{kept} {task.pass_to_pass[0]}\n"
        whole = f">>>>> Start Test Output\n{log}>>>>> End Test Output\n>>>>> Test Exit Code: {exit_code}"
        assert swebench5.resolves(row, whole) == (not rule.own_objection(rule.results_in(log), exit_code)), whole
