"""Harbor's tasks, which are folders."""

from pathlib import Path

from pydantic import BaseModel

from goldgate.formats.context import LoadContext
from goldgate.formats.files import read_text, read_toml
from goldgate_contracts.tasks import Environment, RepositoryTask, Solution

SETTINGS_FILE = "task.toml"
_VERIFIER = "bash /tests/test.sh"


class _Environment(BaseModel):
    docker_image: str | None = None
    workdir: str | None = None
    allow_internet: bool = True
    network_mode: str | None = None
    env: dict[str, str] = {}


class _Variables(BaseModel):
    env: dict[str, str] = {}
    network_mode: str | None = None


class _Settings(BaseModel):
    environment: _Environment = _Environment()
    agent: _Variables = _Variables()
    verifier: _Variables = _Variables()
    solution: _Variables = _Variables()


def harbor_task(folder: Path, context: LoadContext) -> RepositoryTask:
    settings = read_toml(folder / SETTINGS_FILE, _Settings)
    given, solve = settings.environment, folder / "solution/solve.sh"
    built = not given.docker_image and (folder / "environment/Dockerfile").is_file()
    mode = settings.agent.network_mode or given.network_mode
    task = RepositoryTask(
        grader="harbor",
        statement=read_text(folder / "instruction.md"),
        gold=Solution(script=read_text(solve) if solve.is_file() else ""),
        environment=Environment(
            image=given.docker_image,
            dockerfile=context.pack(folder / "environment") if built else None,
            root=given.workdir,
        ),
        env=given.env | settings.solution.env | settings.verifier.env,
        solver_has_network=mode == "public" if mode else given.allow_internet,
        test_archive=context.pack(folder / "tests") if (folder / "tests/test.sh").is_file() else None,
        solution_archive=context.pack(solve.parent) if solve.is_file() else None,
        test_command=_VERIFIER,
    )
    return context.placed(folder.resolve().name, task, _VERIFIER)
