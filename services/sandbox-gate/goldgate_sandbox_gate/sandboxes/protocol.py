"""What every sandbox back end does. `tests/gate/test_conformance.py` holds each of them to it."""

import socket
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from goldgate_contracts.evidence import Outcome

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
