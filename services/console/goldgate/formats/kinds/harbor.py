"""Reads Harbor's task folders, and writes repairs into copies of them."""

from pathlib import Path

from pydantic import BaseModel

from goldgate.formats.context import LoadContext
from goldgate.formats.files import read_text, read_toml
from goldgate.formats.format import FolderFormat, GoldNotWritableError
from goldgate_contracts.tasks import Environment, RepositoryTask, Solution

_SETTINGS_FILE = "task.toml"
_SOLVE_FILE = "solution/solve.sh"
_VERIFIER = "bash /tests/test.sh"


class _EnvironmentTable(BaseModel):
    docker_image: str | None = None
    workdir: str | None = None
    allow_internet: bool = True
    network_mode: str | None = None
    env: dict[str, str] = {}


class _Phase(BaseModel):
    env: dict[str, str] = {}
    network_mode: str | None = None


class _TaskToml(BaseModel):
    environment: _EnvironmentTable = _EnvironmentTable()
    agent: _Phase = _Phase()
    verifier: _Phase = _Phase()
    solution: _Phase = _Phase()


def harbor_task(folder: Path, context: LoadContext) -> RepositoryTask:
    settings = read_toml(folder / _SETTINGS_FILE, _TaskToml)
    declared = settings.environment
    solve = folder / _SOLVE_FILE
    needs_build = not declared.docker_image and (folder / "environment/Dockerfile").is_file()
    network_mode = settings.agent.network_mode or declared.network_mode
    task = RepositoryTask(
        grader="harbor",
        statement=read_text(folder / "instruction.md"),
        gold=_gold_in(folder),
        environment=Environment(
            image=declared.docker_image,
            dockerfile=context.pack(folder / "environment") if needs_build else None,
            root=declared.workdir,
        ),
        env=declared.env | settings.solution.env | settings.verifier.env,
        solver_has_network=network_mode == "public" if network_mode else declared.allow_internet,
        test_archive=context.pack(folder / "tests") if (folder / "tests/test.sh").is_file() else None,
        solution_archive=context.pack(solve.parent) if solve.is_file() else None,
        test_command=_VERIFIER,
    )
    return context.with_overrides(folder.resolve().name, task, _VERIFIER)


def _gold_in(folder: Path) -> Solution:
    solve = folder / _SOLVE_FILE
    return Solution(script=read_text(solve) if solve.is_file() else "")


def _append_tests(folder: Path, task: RepositoryTask) -> None:
    if task.gold != _gold_in(folder):
        raise GoldNotWritableError("the solution folder of a Harbor task is only ever copied")
    test_file = min((folder / "tests").glob("test*.py"))
    content = test_file.read_bytes() + task.appended_tests.encode()
    test_file.unlink()  # It may be a link, or read-only.
    test_file.write_bytes(content)


HARBOR = FolderFormat(marker_file=_SETTINGS_FILE, read=harbor_task, write_repair=_append_tests)
