"""Harbor's tasks, which are folders."""

import tomllib
from pathlib import Path

from pydantic import BaseModel, ValidationError

from goldgate.formats.context import Context
from goldgate.formats.fields import first_problem
from goldgate.formats.rows import MAX_ROW_MB, InputError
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


def harbor_task(folder: Path, context: Context) -> RepositoryTask:
    try:
        settings = _Settings.model_validate(tomllib.loads(_text(folder / SETTINGS_FILE)))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(str(folder / SETTINGS_FILE), f"not valid TOML: {error}") from None
    except ValidationError as error:
        raise InputError(str(folder / SETTINGS_FILE), first_problem(error)) from None
    given, solve = settings.environment, folder / "solution/solve.sh"
    built = not given.docker_image and (folder / "environment/Dockerfile").is_file()
    mode = settings.agent.network_mode or given.network_mode
    task = RepositoryTask(
        grader="harbor",
        statement=_text(folder / "instruction.md"),
        gold=Solution(script=_text(solve) if solve.is_file() else ""),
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


def _text(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_ROW_MB * 2**20:
            raise InputError(str(path), f"is larger than the limit of {MAX_ROW_MB} MB")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(str(path), f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(str(path), "this is not UTF-8 text. Save the file as UTF-8") from None
