"""What the sandbox-gate needs to run a language. `tests/conformance/test_languages.py` holds each toolchain to it."""

from collections.abc import Hashable, Sequence
from pathlib import Path
from typing import NamedTuple, Protocol

from goldgate_sandbox_gate.sandboxes.protocol import Command, Limits, Sandbox


class Installation(NamedTuple):
    """A toolchain on this machine, for a sandbox that runs the host's programs."""

    argv: tuple[str, ...]
    folders: tuple[Path, ...]
    """The folders that the sandbox must show for it to start."""
    version: str
    package_folders: tuple[Path, ...] = ()
    """The folders in which it finds libraries that its owner has installed."""


class Toolchain(Hashable, Protocol):
    argv_in_image: tuple[str, ...]
    """How it is started in a Docker image."""

    def locate(self, version: str | None = None) -> Installation:
        """Find that version, or the default one. If it is missing, raise an error that says how to install it."""

    def image(self, version: str | None = None) -> str:
        """Return the name of the Docker image that has that version, or the default one."""

    def program(self, argv: Sequence[str], source: str, limits: Limits, stdin: bytes = b"") -> Command:
        """Return the command that runs a whole program with the toolchain that `argv` starts."""

    def describe(self, sandbox: Sandbox, argv: Sequence[str]) -> str:
        """Start the toolchain in the sandbox, and return its name, its version and its libraries."""
