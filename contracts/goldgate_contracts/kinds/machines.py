"""The containers in which a task runs, when an image alone does not describe them.

These records can say only what is safe to grant to an untrusted task. They have no way to name a path, a device or a
namespace of the host, so the sandbox-gate need not trust whoever read the task's compose file.
"""

from typing import Literal

from goldgate_contracts.base import Digest, Record

MAIN = "main"
"""The service in which the solution runs."""

Condition = Literal["service_started", "service_healthy", "service_completed_successfully"]


class Build(Record):
    context: Digest
    """The key of an archive of the build's context."""
    dockerfile: str = "Dockerfile"
    args: dict[str, str] = {}
    target: str | None = None


class Healthcheck(Record):
    """A check that must pass before the run goes on. The defaults are Harbor's."""

    command: tuple[str, ...]
    """A program and its arguments. An empty one switches off the check that the image has."""
    interval: float = 5
    timeout: float = 30
    start_period: float = 0
    start_interval: float = 5
    retries: int = 3


class Mount(Record):
    """A volume that lasts for one run, or a copy of one of the task's files."""

    target: str
    volume: str | None = None
    """Services that name the same volume share it. Without a name, `archive` holds one file, to put at `target`."""
    archive: Digest | None = None
    """What it holds at the start. Without this, a volume starts with what the image has there."""
    read_only: bool = False


class Service(Record):
    """One container. Fields that are None leave the matter to the image."""

    name: str = MAIN
    image: str | None = None
    build: Build | None = None
    """With neither this nor `image`, the service runs the environment's own image."""
    entrypoint: tuple[str, ...] | None = None
    command: tuple[str, ...] | None = None
    env: dict[str, str] = {}
    user: str | None = None
    workdir: str | None = None
    hostname: str | None = None
    networks: dict[str, tuple[str, ...]] = {"default": ()}
    """The private networks that it joins, each with its further names there."""
    network_of: str | None = None
    """The service whose network it shares, in place of joining any."""
    hosts: dict[str, str] = {}
    depends_on: dict[str, Condition] = {}
    healthcheck: Healthcheck | None = None
    mounts: tuple[Mount, ...] = ()
    tmpfs: tuple[str, ...] = ()
    read_only: bool = False
    restarts: bool = False
    init: bool = False
    tty: bool = False
    may_trace: bool = False
    """Whether its processes may trace one another, which takes the capability SYS_PTRACE."""
    dropped_capabilities: tuple[str, ...] = ()
    no_new_privileges: bool = False
    memory_mb: int | None = None
    cpus: float | None = None


class Machine(Record):
    """Containers that start together, as the services of a compose file do."""

    services: tuple[Service, ...] = (Service(),)
    """Each comes after those that it depends on."""
    closed_networks: tuple[str, ...] = ()
    """The networks that give no way out, even if the owner grants the network."""
    workdir: str | None = None
    """Where commands run. None means the main service's own working folder."""
    files: Digest | None = None
    """An archive that is unpacked in the working folder once the services have started."""
    storage_mb: int | None = None

    @property
    def main(self) -> Service:
        return next(service for service in self.services if service.name == MAIN)
