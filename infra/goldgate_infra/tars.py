"""Makes and rewrites the tar archives by which files go into a container and come out of it."""

import io
import posixpath
import tarfile
from collections.abc import Callable, Iterable, Mapping, Sequence
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

_Change = Callable[[tarfile.TarInfo], tarfile.TarInfo | None]
"""Gives the member to write in place of one, or None to leave it out."""


def files_tar(files: Mapping[str, bytes], mode: int = 0o555) -> bytes:
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size, member.mode = len(content), mode
            tar.addfile(member, io.BytesIO(content))
    return archive.getvalue()


def folders_tar(folders: Iterable[str]) -> bytes:
    """Every user may write in these folders."""
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w") as tar:
        for folder in folders:
            member = tarfile.TarInfo(folder.strip("/"))
            member.type, member.mode = tarfile.DIRTYPE, 0o777
            tar.addfile(member)
    return archive.getvalue()


def files_in(archive: bytes) -> dict[str, bytes]:
    """Return the content of each ordinary file. A link counts as an empty one."""
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        streams = {member.name: member.isfile() and tar.extractfile(member) for member in tar if not member.isdir()}
        return {name: stream.read() if stream else b"" for name, stream in streams.items()}


def with_files(archive: bytes, files: Mapping[str, bytes]) -> bytes:
    """Return the archive with these files, which may be run, in place of any that have their names."""
    result = io.BytesIO()
    with tarfile.open(fileobj=result, mode="w") as target:
        _copy(archive, target, lambda member: None if member.name in files else member)
        _copy(files_tar(files, mode=0o755), target, lambda member: member)
    return result.getvalue()


def moved_to(folder: str, archive: bytes) -> bytes:
    """Return the archive with its members in this folder, so that unpacking it at the root makes the folder too."""

    def move(member: tarfile.TarInfo) -> tarfile.TarInfo:
        linkname = posixpath.join(folder, member.linkname).lstrip("/") if member.islnk() else member.linkname
        return member.replace(name=posixpath.join(folder, member.name).lstrip("/"), linkname=linkname)

    return _rewritten(archive, move)


def as_artifact(archive: bytes, exclude: Sequence[str]) -> bytes:
    """Keep what Harbor hands to a separate verifier: no device, no link that leads out, and no owner or set-id bit."""

    def sanitize(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        top, *parts = PurePosixPath(member.name).parts
        # As for tar's --exclude, a pattern may match any run of a path's parts.
        runs = ["/".join(parts[start:end]) for end in range(len(parts) + 1) for start in range(end)]
        target = posixpath.normpath(posixpath.join(posixpath.dirname(member.name), member.linkname))
        if member.isdev() or (member.issym() and not PurePosixPath(target).is_relative_to(top)):
            return None
        if any(fnmatchcase(run, pattern.removeprefix("./").rstrip("/")) for run in runs for pattern in exclude):
            return None
        mode = (0o755 if parts else 0o777) if member.isdir() else member.mode & 0o755 | 0o600
        return member.replace(mode=mode, uid=0, gid=0, uname="", gname="")

    return _rewritten(archive, sanitize)


def _rewritten(archive: bytes, change: _Change) -> bytes:
    result = io.BytesIO()
    with tarfile.open(fileobj=result, mode="w") as target:
        _copy(archive, target, change)
    return result.getvalue()


def _copy(archive: bytes, target: tarfile.TarFile, change: _Change) -> None:
    with tarfile.open(fileobj=io.BytesIO(archive)) as source:
        for member in source:
            if changed := change(member):
                changed.pax_headers = {}  # They would bring back the old name and owner.
                target.addfile(changed, source.extractfile(member) if member.isfile() else None)
