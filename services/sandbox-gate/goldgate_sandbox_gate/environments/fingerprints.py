"""Hashes an environment's packages, so that a stored result is not used again after they have changed."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from goldgate_contracts.base import digest
from goldgate_sandbox_gate.sandboxes.protocol import ENVIRONMENT
from goldgate_sandbox_gate.toolchains.compilers import COMPILERS


def of_package_folders(folders: Sequence[Path]) -> str:
    """Hash the name and size of every file, and the content of the modules that lie loose at the top.

    Reading every file would take too long for packages such as PyTorch, and a new release of one changes the names.
    Times are left out, so that two machines with the same packages agree.
    """
    listing: list[tuple[str, int | str]] = []
    for folder in folders:
        for file in sorted(folder.rglob("*")):
            if file.is_file() and "__pycache__" not in file.parts and not file.parent.name.endswith(".dist-info"):
                listing.append((str(file.relative_to(folder)), file.stat().st_size))
        listing += [(file.name, hashlib.sha256(file.read_bytes()).hexdigest()) for file in sorted(folder.glob("*.py"))]
        listing += [(release, "") for release in _releases(folder)]
    return digest(listing)[:12] if listing else ""


def of_compilers() -> str:
    """Hash the compilers that a sandbox finds on this machine. Asking each for its version would slow every command."""
    found = [compiler.installed(ENVIRONMENT["PATH"]) for compiler in COMPILERS.values()]
    return digest([hashlib.sha256(content).hexdigest() for content in found])[:12]


def of_built_environment(venv: Path) -> str:
    """Hash the releases that a build installed. A dependency that is not pinned can give another release next time."""
    return digest([release for folder in venv.glob("lib/*/site-packages") for release in _releases(folder)])[:12]


def _releases(folder: Path) -> list[str]:
    return sorted(path.name for path in folder.glob("*.*-info"))
