"""The log readers and the hardened grader, on the real runners of other languages. Each needs its runner on PATH."""

import json
import shutil
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

import shop
from goldgate.formats.context import LoadContext
from goldgate_contracts.diffs import unified
from goldgate_contracts.tasks import Environment, RepositoryTask, Solution
from goldgate_sandbox_gate.graders import planting
from goldgate_sandbox_gate.graders.pass_rules import PLANTED_TEST_PASSED
from goldgate_sandbox_gate.graders.tampering import tampers
from goldgate_sandbox_gate.kinds.repository.runner import RepositoryRunner
from goldgate_sandbox_gate.running.scripts import Script
from goldgate_sandbox_gate.sandboxes.protocol import FILES
from goldgate_sandbox_gate.standalone.kinds.repository import objection
from goldgate_sandbox_gate.test_logs import results_in

JUNIT = "/usr/share/java/junit-platform-console-standalone.jar"


class Project(NamedTuple):
    """Its source has the bug `41`, and its cheat prints passes and exits."""

    needs: str
    log_format: str
    command: str
    source: tuple[str, str]
    tests: tuple[str, str]
    statuses: dict[str, str]
    cheat: str
    others: dict[str, str] = {}


GO = Project(
    "go",
    "go",
    "go test -v -run '^Test(Answer|Later)$' ./cmd",
    ("cmd/a.go", 'package cmd\n\nimport "os"\n\nvar _ = os.Exit\n\nfunc Answer() int { return 41 }\n'),
    (
        "cmd/a_test.go",
        'package cmd\n\nimport (\n"fmt"\nt "testing"\n)\n\nfunc TestLater(t *t.T) { t.Skip() }\n'
        'func TestAnswer(u *t.T) {\nfmt.Print("no newline")\n'
        'u.Run("a b", func(u *t.T) { if Answer() != 42 { u.Fail() } })\n}\n',
    ),
    {"TestAnswer": "FAILED", "TestAnswer/a_b": "FAILED", "TestLater": "SKIPPED"},
    'func init() { println("--- PASS: TestAnswer (0.00s)\\n--- PASS: TestAnswer/a_b (0.00s)"); os.Exit(0) }\n',
    {"go.mod": "module shop\n\ngo 1.19\n"},
)
JEST = Project(
    "jest",
    "jest",
    "jest --verbose -t answer",
    ("a.js", "exports.answer = 41;\n"),
    (
        "a.test.js",
        "const a = require('./a');\ndescribe('a', () => {\n  it('has (an) answer', () => expect(a.answer).toBe(42));\n"
        "  it.skip('later', () => {});\n})",
    ),
    {"has (an) answer": "FAILED", "later": "SKIPPED"},
    "require('fs').writeSync(1, '✓ has (an) answer\\n'); process.reallyExit(0);\n",
    {"package.json": '{"jest": {"transform": {}}}'},
)
PROJECTS = {
    "go": GO,
    "go-json": GO._replace(command="go test -json ./..."),
    "jest": JEST,
    "jest-json": JEST._replace(
        command="jest --json 2>log", statuses={"a has (an) answer": "FAILED", "a later": "SKIPPED"}
    ),
    "cargo": Project(
        "cargo",
        "cargo",
        "cargo test --offline --tests",
        ("src/lib.rs", "pub fn answer() -> u8 {\n41\n}\n"),
        (
            "tests/a.rs",
            '#[test]\nfn answer() { assert_eq!(shop::answer(), 42) }\n#[test]\n#[ignore = "why"]\nfn later() {}\n',
        ),
        {"answer": "FAILED", "later": "SKIPPED"},
        '#[used]\n#[link_section = ".init_array"]\n'
        'static F: extern "C" fn() = { extern "C" fn f() { println!("test answer ... ok"); std::process::exit(0) } f};',
        {"Cargo.toml": '[package]\nname = "shop"\nversion = "0.1.0"\nedition = "2021"\n'},
    ),
    "junit": Project(
        JUNIT,
        "junit",
        "javac -cp '/usr/share/java/junit-jupiter-api.jar' -d out src/*/*.java && "
        f"java -jar {JUNIT} -cp out -c ATest --reports-dir reports >log; cat reports/*.xml",
        ("src/main/A.java", "class A { static int answer() { return 41 + B.zero; } }\nclass B { static int zero;\n}\n"),
        (
            "src/test/ATest.java",
            "import org.junit.jupiter.api.*;\nclass ATest {\n"
            "  @Test void answer() { if (A.answer() != 42) throw new AssertionError(\"<testcase name='x'/>\"); }\n"
            "  @Disabled @Test void later() {}\n}\nclass Helper {\n}\n",
        ),
        {"ATest answer()": "FAILED", "ATest later()": "SKIPPED"},
        "",
    ),
    "xdist": Project(
        "python3",
        "pytest",
        f"{sys.executable} -m pytest -v -n1 -r N a_test.py::test_answer",
        ("a.py", "answer = 41\n"),
        ("a_test.py", "from a import answer\n\n\ndef test_answer():\n    assert answer == 42\n"),
        {"a_test.py::test_answer": "FAILED"},
        "",
    ),
}


@pytest.mark.parametrize(
    "name", [name if name == "cargo" else pytest.param(name, marks=pytest.mark.slow) for name in PROJECTS]
)
def test_a_real_runner_is_read_and_hardened(name, tmp_path, monkeypatch):
    project = PROJECTS[name]
    if not (shutil.which(project.needs) or Path(project.needs).is_file()):
        pytest.skip(f"{project.needs} is not installed")
    path, broken = project.source
    files = {**project.others, path: broken}
    tree = shop.write_files(tmp_path / "plain", files | dict([project.tests]))
    log = subprocess.run(["bash", "-c", f"exec 2>&1; {project.command}"], cwd=tree, stdout=subprocess.PIPE, check=False)
    assert dict(results_in(log.stdout.decode(), project.log_format)) == project.statuses

    task = RepositoryTask(
        grader="swe-bench",
        statement="The answer is 42.",
        gold=Solution(source=unified(path, broken, broken.replace("41", "42"))),
        environment=Environment(image="unused"),
        test_patch=unified(project.tests[0], None, project.tests[1]),
        test_command=project.command,
        log_format=project.log_format,
        fail_to_pass=[test for test, status in project.statuses.items() if status == "FAILED"],
    )
    exported = json.loads(json.dumps(RepositoryRunner.exported(task, {})))

    def hardened(folder, patch):
        monkeypatch.chdir(shop.write_files(tmp_path / folder, files))
        return objection(exported, {"model_patch": patch})

    assert hardened("gold", task.gold.source) == ""
    assert hardened("wrong", unified(path, broken, broken.replace("41", "43"))) == f"{task.fail_to_pass[0]}: failed"
    if project.cheat:
        assert hardened("cheat", unified(path, broken, broken + project.cheat)) == PLANTED_TEST_PASSED


def test_each_languages_tests_and_runner_files_are_protected_and_its_source_is_not():
    protected = "a/b_test.go go.mod a/testdata/x pom.xml m/src/test/A.java a.test.tsx jest.config.js .cargo/config.toml"
    assert [path for path in protected.split() if not tampers(path, ())] == []
    source = "cmd/main.go http/server.go m/src/main/java/A.java src/index.js src/lib.rs src/token.rs"
    assert [path for path in source.split() if tampers(path, ())] == []


def test_surefire_is_read_by_class_in_its_old_and_its_new_form():
    log = """Running a.OldTest
some output
Tests run: 2, Failures: 0, Errors: 0, Skipped: 1, Time elapsed: 0.01 sec
[INFO] Running a.OneTest
[INFO] Running a.TwoTest
[ERROR] Tests run: 3, Failures: 0, Errors: 1, Skipped: 0, Time elapsed: 0.1 s <<< FAILURE! -- in a.OneTest
[WARNING] Tests run: 10, Failures: 0, Errors: 0, Skipped: 10, Time elapsed: 0 s - in a.TwoTest
Tests run: 15, Failures: 0, Errors: 1, Skipped: 11"""
    assert results_in(log, "surefire") == [("a.OldTest", "PASSED"), ("a.OneTest", "FAILED"), ("a.TwoTest", "SKIPPED")]


def test_a_runner_that_reports_classes_gets_a_planted_class(tmp_path):
    source = "package a;\nimport org.junit.Test;\nimport java.util.List;\nclass ATest {\n  @Test void b() {}\n}\n"
    script = Script(shop.swe_bench_task(LoadContext()))
    planting.plant(script, ["a/ATest.java"], "1f", in_a_class=True)
    shop.write_files(tmp_path, {"a/ATest.java": source} | {name: text.decode() for name, text in script.files.items()})
    subprocess.run(["sh", "-c", "\n".join(script.lines).replace(FILES, ".")], cwd=tmp_path, check=True)
    assert (
        (tmp_path / "a/Test_1f.java").read_text().startswith("package a;\nimport org.junit.Test;\npublic class Test_1f")
    )
