"""What every sandbox back end does. `tests/gate/test_conformance.py` holds each of them to it."""

import socket
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from goldgate_contracts.evidence import Outcome
from goldgate_contracts.kinds.machines import MAIN

MEGABYTE = 2**20
FILES = "/goldgate"
"""Where a command's files appear, read-only."""
VENV = "/opt/venv"
SCRATCH = ("/tests", "/logs", "/solution")
"""The folders that are writable beside the tree, in a sandbox that has one."""
IDLE_SECONDS = 20
ENVIRONMENT = {"PATH": "/usr/local/bin:/usr/bin:/bin", "HOME": "/tmp", "LANG": "C.UTF-8"}


class SandboxError(Exception):
    """The sandbox failed, which says nothing about the code that was to run in it."""


@dataclass(frozen=True)
class Limits:
    seconds: float
    memory_mb: int
    processes: int
    disk_mb: int
    output_mb: int


@dataclass(frozen=True)
class Command:
    """A command runs in an empty, writable /tmp, with no network but its own loopback and no capabilities."""

    argv: Sequence[str]
    limits: Limits
    stdin: bytes = b""
    files: Mapping[str, bytes] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    as_init: bool = False
    """Run as process 1, which nothing inside can kill. Such a command must end by itself."""
    network: bool = False
    channel: socket.socket | None = None
    """A socket to use as standard input in place of `stdin`. Only a site that is `local` can take one."""


@dataclass(frozen=True)
class Finished:
    outcome: Outcome
    stdout: bytes
    stderr: bytes


class Sandbox(Protocol):
    def run(self, command: Command) -> Finished:
        """Run the command in a fresh sandbox. Nothing that the command started outlives the call."""


class MachineDownError(Exception):
    """A deployment's containers did not start, or have stopped. The message ends with a clause that says which."""

    def __init__(self, message: str, limit: Outcome | None = None) -> None:
        super().__init__(message)
        self.limit = limit
        """The limit of ours that stopped them, if one did."""


class Execution(NamedTuple):
    exit_code: int | None
    """None means that the command did not end in time. It is left running, as Harbor leaves it."""
    stdout: bytes
    stderr: bytes


class Deployment(Protocol):
    """Containers that stay up while commands run in them. Any method but `close` may raise `MachineDownError`."""

    workdir: str

    def start(self, limits: Limits, env: Mapping[str, str], granted: bool, online: bool) -> None:
        """`env` is the main service's. The containers have the network only while it is granted and they are online."""

    def set_online(self, online: bool) -> None: ...

    def execute(
        self, argv: Sequence[str], service: str, user: str | None, env: Mapping[str, str], seconds: float | None
    ) -> Execution: ...

    def put(self, folder: str, tar: bytes) -> None:
        """Unpack an archive in a folder of the main service, which is made if it is missing."""

    def get(self, path: str, most_mb: int, service: str = MAIN) -> bytes | None:
        """Return an archive of a file or a folder, or None if it is not there."""

    def keep(self, tag: str, user: str | None, env: Mapping[str, str]) -> str:
        """Save the main service's files, and return the command that opens a shell among them."""

    def close(self) -> None: ...


Machines = Callable[[int], Deployment]
"""Makes a deployment of the environment's machine at this position."""


class Site(NamedTuple):
    """A sandbox with an environment in it."""

    sandbox: Sandbox
    description: str
    """Names the sandbox, the toolchain or the environment, and the limits, for reports."""
    fingerprint: str = ""
    """A hash of the installed packages. With the description, it covers all in the site that could change a result."""
    toolchain: Sequence[str] = ()
    """The command that starts the toolchain, in a site that has no tree."""
    root: str = ""
    """The path of the task's tree. Each run gets a writable copy."""
    local: bool = False
    """Whether its processes can share this one's descriptors."""
    idle_seconds: int = IDLE_SECONDS
    """How long a resident sandbox waits for its next batch."""
    machines: Machines | None = None
    """Only Docker can give a terminal task live containers."""
