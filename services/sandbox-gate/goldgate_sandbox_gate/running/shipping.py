"""Packs goldgate's own modules, and pytest, for a place where goldgate is not installed."""

import functools
import importlib.util
import io
import marshal
import zipfile
from collections.abc import Iterable
from importlib.machinery import SourceFileLoader
from pathlib import PurePosixPath
from types import CodeType

from goldgate_infra.versions import files_behind
from goldgate_sandbox_gate.inside import server
from goldgate_sandbox_gate.toolchains import bundled_pytest


def sources_behind(module: str) -> dict[str, bytes]:
    """Return the source of a module and of all that it imports, by path from the top-level package.

    A package that is only on the way to one of them gets an empty `__init__.py`.
    """
    sources: dict[str, bytes] = {}
    for file in sorted(files_behind(module)):
        top = next(folder for folder in file.parents if not (folder / "__init__.py").exists())
        path = PurePosixPath(file.relative_to(top))
        sources[str(path)] = file.read_bytes()
        for package in path.parents[:-1]:
            sources.setdefault(f"{package}/__init__.py", b"")
    return sources


@functools.cache
def server_archive() -> bytes:
    sources = sources_behind(server.__name__)
    return _importable_zip((path, source, compile(source, path, "exec")) for path, source in sources.items())


@functools.cache
def pytest_archive() -> bytes:
    """The loader reads the bytecode that was written when pytest was installed, which saves seconds of compiling."""
    return _importable_zip(
        (path, file.read_bytes(), SourceFileLoader(path, str(file)).get_code(path))
        for path, file in bundled_pytest.modules().items()
    )


def _importable_zip(modules: Iterable[tuple[str, bytes, CodeType | None]]) -> bytes:
    """Pack each module's path, source and code. Another version of Python reads the source, not the bytecode."""
    unchecked_header = importlib.util.MAGIC_NUMBER + (1).to_bytes(4, "little") + bytes(8)  # PEP 552 defines it.
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as bundle:
        for path, source, code in modules:
            bundle.writestr(path, source)
            bundle.writestr(f"{path}c", unchecked_header + marshal.dumps(code))
    return archive.getvalue()
