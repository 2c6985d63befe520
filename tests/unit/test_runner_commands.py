"""Which tests a command runs once it is narrowed or widened."""

import pytest

import shop
from goldgate.formats.context import LoadContext

TASK = shop.swe_bench_task(LoadContext())
OWN = shop.TESTS


def task_with(command, log_format="pytest"):
    return TASK.model_copy(update={"test_command": command, "log_format": log_format})


@pytest.mark.parametrize(
    ("command", "narrowed"),
    [
        (f"pytest -rA {OWN}", "pytest -rA 'a b.py'"),
        ("uv run --with pytest pytest -rA", "uv run --with pytest pytest -rA 'a b.py'"),
        ("pytest tests --cov tests/x 2>&1 | tee log", "pytest 'a b.py' --cov tests/x 2>&1 | tee log"),
        ("pip install pytest\npytest -k 'a or b'\necho done", "pip install pytest\npytest 'a b.py'\necho done"),
        ("pytest -k 'not slow' 'x.py::test[a b]'", "pytest -k 'not slow' 'a b.py'"),
        ("pytest one.py && pytest two.py", ": && pytest 'a b.py'"),
        (f"make && tox -e py -- {OWN}; echo $?", "make && tox -e py -- 'a b.py'; echo $?"),
        ("cd /testbed/sub && python -m pytest x.py", "cd /testbed/sub && python -m pytest '../a b.py'"),
    ],
)
def test_a_command_is_narrowed_to_one_file(command, narrowed):
    assert task_with(command).command_for(["a b.py"]) == narrowed


@pytest.mark.parametrize(
    ("command", "widened"),
    [
        (f"pytest {OWN} | tee log", f"pytest {OWN} tests/new.py | tee log"),
        ("pytest -rA", "pytest -rA"),
        ("pytest tests/", "pytest tests/"),
        ("pytest ./tests/new.py", "pytest ./tests/new.py"),
        ("pytest tests/new.py::test_old other.py", "pytest other.py tests/new.py"),
        ("pytest other.py tests/new.py::test_old", "pytest other.py tests/new.py"),
        ('pytest -k "a or b"', "pytest -k 'test_new or '\"a or b\""),
        (f"tox -- {OWN}", f"tox -- {OWN} tests/new.py"),
        ("make check", "make check"),
    ],
)
def test_a_command_is_widened_to_a_new_test_and_never_narrowed(command, widened):
    assert task_with(command).running(["tests/new.py"], ["test_new"]).test_command == widened


def test_go_is_told_of_packages():
    task = task_with("go test -v -run=TestA . ./cmd/...", "go")
    assert task.command_for(["a/b_test.go", "a/c_test.go", "d_test.go"]) == "go test -v ./a ."
    assert task.running(["cmd/x/y_test.go", "z_test.go"]).test_command == task.test_command
    assert task.running(["a/b_test.go"], ["TestB"]).test_command == "go test -v -run='TestB|'TestA . ./cmd/... ./a"


@pytest.mark.parametrize(("command", "log_format"), [("cargo test --lib", "cargo"), ("mvn test; cat *.xml", "junit")])
def test_a_runner_that_takes_no_files_keeps_its_command(command, log_format):
    task = task_with(command, log_format)
    assert task.command_for(["tests/a"]) == task.running(["tests/a"]).test_command == command
