"""The part of task.toml that bears on a reward. The names and the defaults are Harbor's."""

import re
from pathlib import PurePosixPath
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, PositiveInt, model_validator

from goldgate.formats.fields import number_as_text
from goldgate_contracts.kinds.machines import MAIN
from goldgate_contracts.kinds.trials import VERIFIER_SECONDS

SETTINGS_FILE = "task.toml"
_UNITS_IN_MB = {"k": 2**-10, "m": 1, "g": 2**10, "t": 2**20, "": 2**-20}


def megabytes(size: object) -> int:
    """Read a size such as 2G or 512mb. A bare number counts bytes."""
    found = re.fullmatch(r"(\d+(?:\.\d+)?) *([kmgt]?)i?b?", str(size).strip().lower())
    if not found:
        raise ValueError("should be a size, such as 2G or 512M")
    return round(float(found[1]) * _UNITS_IN_MB[found[2]])


def _folder_name(name: str) -> str:
    if name.strip() in ("", ".", "..") or re.search(r"[/\\\x00-\x1f]", name):
        raise ValueError("should be the name of one folder in steps/")
    return name


def _without_parents(path: str) -> str:
    if ".." in PurePosixPath(path).parts:
        raise ValueError("may not go through ..")
    return path


def _as_table(artifact: object) -> object:
    return {"source": artifact} if isinstance(artifact, str) else artifact


User = Annotated[str, BeforeValidator(number_as_text)]
Seconds = Annotated[float, Field(ge=0, allow_inf_nan=False)]
Size = Annotated[int, BeforeValidator(megabytes)]
Variables = dict[Annotated[str, Field(pattern=r"^[^=\x00]+$")], Annotated[str, Field(pattern=r"^[^\x00]*$")]]
NetworkMode = Literal["public", "no-network", "allowlist"]


class Table(BaseModel):
    model_config = ConfigDict(defer_build=True)


class HealthcheckTable(Table):
    command: str
    interval_sec: Seconds = 5
    timeout_sec: Seconds = 30
    start_period_sec: Seconds = 0
    start_interval_sec: Seconds = 5
    retries: int = 3


class EnvironmentTable(Table):
    docker_image: str | None = None
    os: str = "linux"
    workdir: str | None = None
    env: Variables = {}
    network_mode: NetworkMode | None = None
    allow_internet: bool = True
    cpus: Annotated[float, Field(gt=0, allow_inf_nan=False)] | None = None
    memory_mb: PositiveInt | None = None
    memory: Size | None = None
    storage_mb: PositiveInt | None = None
    storage: Size | None = None
    gpus: int | None = None
    tpu: dict[str, object] | None = None
    healthcheck: HealthcheckTable | None = None

    @property
    def has_network(self) -> bool:
        return self.network_mode != "no-network" if self.network_mode else self.allow_internet


class AgentTable(Table):
    user: User | None = None
    timeout_sec: Seconds | None = None
    network_mode: NetworkMode | None = None


class HookTable(Table):
    command: str
    service: str = MAIN
    user: User | None = None
    timeout_sec: Seconds = 60


class VerifierTable(Table):
    user: User | None = None
    timeout_sec: Seconds = VERIFIER_SECONDS
    """A step that sets none has this default, and not the task's."""
    network_mode: NetworkMode | None = None
    env: Variables = {}
    environment_mode: Literal["shared", "separate"] | None = None
    environment: EnvironmentTable | None = None
    collect: list[HookTable] = []

    @property
    def mode(self) -> str | None:
        return self.environment_mode or ("separate" if self.environment else None)


class SolutionTable(Table):
    env: Variables = {}


class ArtifactTable(Table):
    source: Annotated[str, AfterValidator(_without_parents)]
    service: str = MAIN
    exclude: tuple[str, ...] = ()


Artifacts = list[Annotated[ArtifactTable, BeforeValidator(_as_table)]]


class StepTable(Table):
    name: Annotated[str, AfterValidator(_folder_name)]
    agent: AgentTable = AgentTable()
    verifier: VerifierTable = VerifierTable()
    healthcheck: HealthcheckTable | None = None
    min_reward: float | dict[str, float] = {}
    artifacts: Artifacts = []


class TaskToml(Table):
    environment: EnvironmentTable = EnvironmentTable()
    agent: AgentTable = AgentTable()
    verifier: VerifierTable = VerifierTable()
    solution: SolutionTable = SolutionTable()
    artifacts: Artifacts = []
    steps: list[StepTable] = []
    multi_step_reward_strategy: Literal["mean", "final"] = "mean"

    @model_validator(mode="after")
    def _has_distinct_steps(self) -> Self:
        if len({step.name for step in self.steps}) < len(self.steps):
            raise ValueError("two steps have the same name")
        return self

    @property
    def step_tables(self) -> list[StepTable]:
        """A task without steps is read as one step that has no name and changes nothing."""
        only_step = StepTable.model_construct(name="", verifier=VerifierTable(timeout_sec=self.verifier.timeout_sec))
        return self.steps or [only_step]
