"""Collects goldgate's own modules for a place where goldgate is not installed."""

from pathlib import PurePosixPath

from goldgate_infra.versions import files_behind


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
