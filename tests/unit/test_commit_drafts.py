"""Reading a commit as the draft of a task. Nothing runs here but git."""

import json
import subprocess
from datetime import UTC, datetime

import pytest

import shop
from commits import GO_FILES, GO_FIX, commit, git, repository
from goldgate.formats.commits.drafting import DraftOptions, draft_of
from goldgate.formats.commits.history import read_commit
from goldgate.formats.commits.languages import setup_of
from goldgate.formats.commits.languages.protocol import Choices, Project
from goldgate.formats.commits.splitting import split_paths, statement_in
from goldgate.formats.commits.task_folder import MadeTasks
from goldgate_infra.errors import GoldgateError
from goldgate_scorer.making.sorting import SortedTests, sort_tests

BEFORE = {shop.SOURCE: shop.BROKEN, shop.TESTS: shop.OLD_TESTS}
FIX = {shop.SOURCE: shop.FIXED, shop.TESTS: shop.NEW_TESTS}


def drafted(source, scratch, ref="HEAD", base=None, **options):
    scratch.mkdir()
    return draft_of(read_commit(str(source), ref, base, scratch / "clone"), DraftOptions(**options), scratch)


def files_in(tree):
    files = (path for path in tree.rglob("*") if path.is_file())
    return {str(path.relative_to(tree)): path.read_bytes() for path in files}


def setup_for(folder, files, tests=(shop.TESTS,), year=2023, **choices):
    tree = shop.write_files(folder, {shop.TESTS: shop.NEW_TESTS} | files)
    return setup_of(Project(tree, tree, tests, datetime(year, 5, 1, tzinfo=UTC), "1.2"), Choices(**choices))


def test_the_two_diffs_turn_the_tree_into_the_commit_byte_for_byte(tmp_path):
    odd = {".gitattributes": "*.bat eol=crlf\n", "old name.py": "x = 1\n", "latin.py": b"# \xe9\n", "dos.py": "a\r\n"}
    changes = {
        "old name.py": None,
        "née [1].py": "x = 1\n",
        "latin.py": b"# \xe8\n",
        "dos.py": "a\r\nb\r\n",
        "run.bat": "echo\n",
        "tests/data/blob.bin": b"\0\1\2",
    }
    source = repository(tmp_path / "shop", BEFORE | odd, FIX | changes)
    draft = drafted(source, tmp_path / "scratch")
    assert not (draft.tree / ".git").exists()
    assert draft.split.tests == ["tests/data/blob.bin", shop.TESTS]
    for field in "patch", "test_patch":
        subprocess.run(
            ["git", "apply", "--whitespace=nowarn"], input=draft.row[field].encode(), cwd=draft.tree, check=True
        )
    assert files_in(draft.tree) == {
        name: text for name, text in files_in(source).items() if not name.startswith(".git/")
    }


def test_a_bare_repository_and_an_address_give_the_same_row(tmp_path):
    source = repository(tmp_path / "shop", BEFORE, FIX)
    git(tmp_path, "clone", "--bare", source, "acme/shop.git")
    places = source / "tests", tmp_path / "acme/shop.git", f"file://{tmp_path}/acme/shop.git"
    rows = [drafted(place, tmp_path / str(number)).row for number, place in enumerate(places)]
    assert [row.pop("repo") for row in rows] == ["shop", "shop", "acme/shop"]
    assert [row.pop("instance_id")[:-8] for row in rows] == ["shop", "shop", "acme__shop"]
    assert rows[0] == rows[1] == rows[2]


def test_nothing_that_the_repository_configures_is_run(tmp_path):
    source = repository(tmp_path / "shop", BEFORE | {".gitattributes": "* filter=mark diff=mark\n"}, FIX)
    for setting in "filter.mark.smudge", "diff.mark.textconv", "diff.external", "core.fsmonitor":
        git(source, "config", setting, f"touch {tmp_path}/ran #")
    assert "+    percent = min" in drafted(source, tmp_path / "scratch").row["patch"]
    assert not (tmp_path / "ran").exists()


def test_a_merge_is_refused_until_its_base_is_named(tmp_path):
    source = tmp_path / "shop"
    first = commit(source, BEFORE)
    git(source, "switch", "--create", "fix")
    commit(source, {shop.SOURCE: shop.FIXED})
    commit(source, {shop.TESTS: shop.NEW_TESTS})
    git(source, "switch", "main")
    git(source, "merge", "--no-ff", "fix")
    with pytest.raises(GoldgateError, match=r"is a merge.*--base"):
        drafted(source, tmp_path / "refused")
    draft = drafted(source, tmp_path / "whole", base="HEAD^1")
    assert draft.row["base_commit"] == first
    assert draft.split == ([shop.SOURCE], [shop.TESTS])


@pytest.mark.parametrize(
    ("fix", "options", "problem"),
    [
        (FIX, {"ref": "HEAD~1"}, "root commit"),
        (FIX, {"ref": "nowhere"}, "names no single commit"),
        (FIX, {"ref": "--all"}, "names no single commit"),
        (FIX, {"ref": "HEAD~1..HEAD"}, "names no single commit"),
        (FIX, {"ref": "HEAD^{tree}"}, "names no single commit"),
        ({}, {}, "changes no file"),
        ({shop.SOURCE: shop.FIXED}, {}, "changes no test"),
        ({shop.TESTS: shop.NEW_TESTS, "README.md": "Shop"}, {}, "has no fix"),
        ({shop.SOURCE: shop.FIXED, shop.TESTS: None}, {}, "No test file is left"),
        (FIX, {"as_tests": ["checks/*"]}, "--tests 'checks/\\*' matches none"),
        (FIX, {"statement": " "}, "statement is empty"),
        (FIX, {"id": "../elsewhere"}, "--id"),
        (FIX, {"choices": Choices(python="2.7")}, "python"),
        (FIX, {"choices": Choices(log_format="morse")}, "is not one of"),
        ({"a.rb": "1", "spec/a_spec.rb": "2"}, {}, "Give the --test-command"),
    ],
)
def test_a_commit_that_gives_no_task_says_why(fix, options, problem, tmp_path):
    with pytest.raises(GoldgateError, match=problem):
        drafted(repository(tmp_path / "shop", BEFORE, fix), tmp_path / "scratch", **options)


def test_a_place_that_gives_no_commit_says_why(tmp_path):
    git(tmp_path, "clone", "--depth=1", f"file://{repository(tmp_path / 'shop', BEFORE, FIX)}", "shallow")
    (tmp_path / "plain").mkdir()
    for name, problem in ("shallow", "too shallow"), ("plain", "as a git repository"), ("missing", "neither a folder"):
        with pytest.raises(GoldgateError, match=problem):
            drafted(tmp_path / name, tmp_path / f"for-{name}")


@pytest.mark.parametrize(
    "path",
    ["test_a.py", "a/conftest.py", "a/tests/data.json", "test/util.py", "a/a_test.go", "a/testdata/in", "a.spec.ts"],
)
def test_a_test_is_known_by_its_path(path):
    code = ["django/test/client.py", "numpy/testing/utils.py", "src/testing.py", "latest.go", "contest/a.py"]
    assert split_paths([path, *code], (), ()) == (code, [path])


def test_the_owner_can_move_files_to_either_side():
    assert split_paths(["checks/a.py", "test/a.py"], as_tests=["checks"], as_fix=["test/*.py"]).fix == ["test/a.py"]


def test_the_statement_has_no_trailers():
    message = "Round down\n\nNote: it was up.\n\nSigned-off-by: A <a@example.test>\nChange-Id: I12\n"
    assert statement_in(message) == "Round down\n\nNote: it was up."


@pytest.mark.parametrize(
    ("files", "first"),
    [
        ({}, ["3.11", "3.10"]),
        ({"pyproject.toml": '[project]\nrequires-python = ">=3.12"'}, ["3.12", "3.13"]),
        ({"pyproject.toml": '[tool.poetry.dependencies]\npython = "~3.9"'}, ["3.9"]),
        ({"setup.cfg": "[options]\npython_requires = >=3.6.*, <3.8"}, ["3.7", "3.6"]),
        ({"setup.py": "setup(classifiers=['Programming Language :: Python :: 3.8'])"}, ["3.8", "3.11"]),
        ({"tox.ini": "[tox]\nenvlist = py27, py{37,39}, lint"}, ["3.9", "3.7"]),
        ({".python-version": "3.8.2\n", "tox.ini": "[tox]\nenvlist = py310"}, ["3.8", "3.10"]),
    ],
)
def test_pythons_version_is_read_from_the_project(files, first, tmp_path):
    assert setup_for(tmp_path, files).pythons[:2] == first


@pytest.mark.parametrize(
    ("files", "dependencies", "install"),
    [
        ({}, ["pytest"], ""),
        ({"requirements.txt": "six  # why\n", "requirements-dev.txt": "-e .\nmock"}, ["six", "mock", "pytest"], ""),
        (
            {"requirements/tests.txt": "-r base.txt\npytest==7 \\\n --hash=sha256:0", "requirements/base.txt": "six"},
            ["six", "pytest==7"],
            "",
        ),
        (
            {
                "pyproject.toml": '[project]\nname = "My_Shop"\ndependencies = ["six>=1"]\n'
                '[project.optional-dependencies]\ntest = ["my-shop[fast]", "pytest"]\ndev = ["sphinx"]',
                "uv.lock": '[[package]]\nname = "six"\nversion = "1.16.0"',
            },
            ["six==1.16.0", "pytest"],
            "pip install --quiet --editable '.[fast]'",
        ),
        (
            {"pyproject.toml": '[dependency-groups]\ntests = [{include-group = "a"}]\na = ["mock"]\n[project]'},
            ["mock", "pytest"],
            "pip install --quiet --editable .",
        ),
        (
            {"pyproject.toml": '[build-system]\n[tool.poetry.group.dev.dependencies]\npytest = "^7.2"\nsix = "*"'},
            ["pytest==7.*,>=7.2", "six"],
            "pip install --quiet --editable .",
        ),
        (
            {"setup.py": "import setuptools_scm\nT = ['mock']\nsetup(extras_require={'testing': T, 'x': f()})"},
            ["mock", "pytest"],
            "SETUPTOOLS_SCM_PRETEND_VERSION=1.2 pip install --quiet --editable .",
        ),
        (
            {"setup.py": "E = {}\nE['tests'] = more()\nsetup(extras_require=E)"},
            ["pytest"],
            "pip install --quiet --editable '.[tests]'",
        ),
        (
            {"tox.ini": "[testenv]\ndeps =\n  py27: mock\n  -r{toxinidir}/ci.txt\n  six", "ci.txt": "attrs"},
            ["attrs", "six", "pytest"],
            "",
        ),
    ],
)
def test_pythons_packages_are_read_from_the_project(files, dependencies, install, tmp_path):
    setup = setup_for(tmp_path, files)
    assert setup.dependencies == dependencies
    assert setup.install == install


def test_a_later_pytests_warnings_are_no_errors_unless_the_project_pins_it(tmp_path):
    strict = {"pytest.ini": "[pytest]\nfilterwarnings =\n    error\n"}
    assert "PytestDeprecationWarning" in setup_for(tmp_path, strict).test_command
    assert "-W" not in setup_for(tmp_path, strict | {"requirements-test.txt": "pytest==3.6"}).test_command


def test_a_link_out_of_the_tree_is_not_read(tmp_path):
    (tmp_path / "private.txt").write_text("secret")
    (tmp_path / "tree").mkdir()
    (tmp_path / "tree/requirements.txt").symlink_to(tmp_path / "private.txt")
    assert setup_for(tmp_path / "tree", {"requirements-test.txt": "-r ../private.txt"}).dependencies == ["pytest"]


def test_options_go_before_the_projects_files(tmp_path):
    files = {"setup.py": "setup(tests_require=['PyTest>=8', 'six'], python_requires='<3')"}
    setup = setup_for(tmp_path, files, python="3.9", dependencies=["pytest<7"], install="", test_command="pytest")
    assert setup.pythons == ["3.9"]
    assert setup.dependencies == ["six", "pytest<7"]
    assert (setup.install, setup.test_command) == ("", "pytest")
    with pytest.raises(GoldgateError, match="asks for Python <3"):
        setup_for(tmp_path, files)


def test_a_change_to_data_alone_runs_the_tests_around_it(tmp_path):
    python = setup_for(tmp_path / "python", {"tests/data/a.json": "1"}, tests=["tests/data/a.json"])
    assert python.test_command.endswith(" tests")
    go_files = {"go.mod": "module a", "b/b_test.go": "", "b/testdata/c/c_test.go": ""}
    assert setup_for(tmp_path / "go", go_files, tests=["b/testdata/c/c_test.go"]).test_command.endswith(" ./b")


def test_go_gets_the_modules_that_the_commit_adds(tmp_path):
    old = GO_FILES["go.mod"] + "\nrequire example.test/old v1.0.0\n"
    new = old + "require (\n\texample.test/new v1.2.0 // indirect\n)\nexclude (\n\texample.test/bad v1.0.0\n)\n"
    source = repository(tmp_path / "shop", GO_FILES | {"go.mod": old}, GO_FIX | {"go.mod": new})
    assert drafted(source, tmp_path / "scratch").entry == {
        "go": "1.18",
        "dependencies": ["example.test/new@v1.2.0"],
        "test_command": "go test -v -count=1 -vet=off .",
        "log_format": "go",
    }


@pytest.mark.parametrize(
    ("files", "problem"), [({}, "go mod init"), ({"go.mod": "module a", "b/go.mod": "module b"}, "the module in b")]
)
def test_go_does_not_guess_a_module(files, problem, tmp_path):
    with pytest.raises(GoldgateError, match=problem):
        setup_for(tmp_path, files | {"b/b_test.go": ""}, tests=["b/b_test.go"])


def test_a_folder_keeps_its_other_tasks_and_replaces_one_only_when_told(tmp_path):
    source = repository(tmp_path / "shop", BEFORE, FIX)
    tasks = MadeTasks(tmp_path / "new/tasks")
    for name in "one", "two":
        tasks.check_can_take(name, replace=False)
        tasks.add(drafted(source, tmp_path / name, id=name))
    with pytest.raises(GoldgateError, match="already has the task one"):
        tasks.check_can_take("one", replace=False)
    tasks.add(drafted(source, tmp_path / "again", id="one", statement="Anew"))
    rows = map(json.loads, tasks.rows_file.read_text().splitlines())
    assert {row["instance_id"]: row["problem_statement"][:4] for row in rows} == {"one": "Anew", "two": "Keep"}
    assert set(json.loads(tasks.environments_file.read_text())) == {"one", "two"}


def test_tests_are_sorted_by_their_results_on_both_sides():
    results = {
        "fixed": ("FAILED ERROR", "PASSED PASSED"),
        "new": ("- -", "PASSED PASSED"),
        "kept": ("PASSED PASSED", "PASSED PASSED"),
        "flaky before": ("FAILED PASSED", "PASSED PASSED"),
        "flaky after": ("FAILED FAILED", "PASSED -"),
        "broken": ("PASSED PASSED", "FAILED FAILED"),
        "failing": ("FAILED FAILED", "ERROR ERROR"),
        "skipped": ("SKIPPED SKIPPED", "PASSED PASSED"),
        "removed": ("PASSED PASSED", "- -"),
    }
    before, after = (
        [
            {test: status for test, sides in results.items() if (status := sides[side].split()[run]) != "-"}
            for run in (0, 1)
        ]
        for side in (0, 1)
    )
    assert sort_tests(before, after) == SortedTests(
        fail_to_pass=["fixed", "new"],
        pass_to_pass=["kept"],
        flaky=["flaky after", "flaky before"],
        broken_by_fix=["broken"],
        always_failing=["failing"],
        skipped=["skipped"],
    )
