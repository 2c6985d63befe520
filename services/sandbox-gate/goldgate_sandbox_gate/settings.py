"""The sandbox-gate's settings."""

from pathlib import Path

from pydantic import Field, NonNegativeInt, PositiveInt
from pydantic_settings import SettingsConfigDict

from goldgate_infra.settings import Settings


class SandboxGateSettings(Settings):
    """The sandbox-gate"""

    model_config = SettingsConfigDict(env_prefix="GOLDGATE_GATE_")

    workers: PositiveInt | None = None
    """How many sandboxes run at once for audits, and as many again for rewards. By default it is one for each core."""
    metrics_port: int | None = Field(default=None, ge=1, le=65535)
    """A loopback port on which a local stack gives Prometheus the metrics of its rewards."""
    sandbox: str | None = None
    """`docker` or `bwrap` makes this sandbox-gate use that sandbox for every task, whichever was asked for."""
    gold_seconds: PositiveInt | None = None
    """How long gold may take. By default it has 30 for a function task, 120 with libraries, and 1,800 in a tree."""
    memory_mb: PositiveInt | None = None
    """The memory of one run. By default it is 512 for a function task, 2,048 with libraries, and 4,096 in a tree.

    A program gets twice as much as a function.
    """
    python: str | None = None
    """The interpreter for function tasks, with its packages. By default it is goldgate's own, without packages."""
    pythons: str = ""
    """More folders in which to look for the Python version that an environment names, with colons between them."""
    go: str | None = None
    """The `go` program for environments that name Go. By default it is the one on PATH, or in `/usr/local/go`."""
    cache: Path | None = None
    """Where built environments and compiled programs are kept. By default it is `goldgate` in the user's cache."""
    image: str = "python:{python}"
    """The Docker image for functions and programs, and the base of built environments. `{python}` is the version."""
    go_image: str = "golang"
    """The base of the environments that name Go, under Docker."""
    pull: NonNegativeInt = 0
    """With 1, a Docker image that is missing is pulled. One data set can name a terabyte of them."""
    docker_network: str = "bridge"
    """The Docker network that a run joins when it is granted the network."""
    id: str | None = None
    """Marks the containers that this sandbox-gate removes on a restart. The default is its host and data folder."""
    user_cache: Path | None = Field(default=None, validation_alias="XDG_CACHE_HOME")
    """The user's cache folder. By default it is `~/.cache`."""
    pyenv_root: Path | None = Field(default=None, validation_alias="PYENV_ROOT")
    """Where pyenv keeps its Pythons. By default it is `~/.pyenv`."""

    @property
    def cache_folder(self) -> Path:
        return (self.cache or (self.user_cache or Path.home() / ".cache") / "goldgate").resolve()
