"""What a row needs beyond itself: the owner's environments and grants, and a place for the folders it names."""

import io
import subprocess
import tarfile
import tempfile
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from goldgate.formats.fields import Text, first_problem
from goldgate.formats.rows import InputError, read_rows
from goldgate_contracts.tasks import Environment, LogFormat, RepositoryTask

MAX_FOLDER_MB = 256
EVERY_TASK = "*"
_SOURCES = ("image", "folder", "git", "sdist")


class Override(BaseModel):
    """One entry of `--environments`."""

    model_config = ConfigDict(extra="forbid", defer_build=True)
    image: Text | None = None
    folder: Text | None = None
    git: Text | None = None
    commit: Annotated[str, Field(pattern=r"^\w[\w./~^-]*$")] | None = None
    sdist: Annotated[str, Field(pattern=r"^\w[\w.-]*==[\w.!+-]+$")] | None = None
    sha256: Annotated[str, Field(pattern=r"^[0-9a-f]{64}$")] | None = None
    root: Annotated[str, Field(pattern=r"^(/[\w-][\w.-]*)+$")] | None = None
    python: Annotated[str, Field(pattern=r"^3\.\d+(\.\d+)?$")] | None = None
    dependencies: tuple[Text, ...] = ()
    install: Text = ""
    env: dict[Annotated[str, Field(pattern=r"^\w+$")], Text] = {}
    apply_args: tuple[Text, ...] = ()
    test_command: Text | None = None
    log_format: LogFormat | None = None
    network: bool = False

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if sum(getattr(self, name) is not None for name in _SOURCES) > 1:
            raise ValueError(f"may name only one of {', '.join(_SOURCES)}")
        if bool(self.git) != bool(self.commit) or bool(self.sdist) != bool(self.sha256):
            raise ValueError("needs git and commit together, and sdist and sha256 together")
        return self


@dataclass
class LoadContext:
    overrides: dict[str, Override] = field(default_factory=dict)
    base: Path = Path()
    """What the overrides' paths are relative to."""
    network: bool = False
    archives: dict[str, bytes] = field(default_factory=dict)
    _packed: dict[object, str] = field(default_factory=dict)

    @classmethod
    def of(cls, environments: Path | None, network: bool) -> Self:
        overrides = {}
        for row in read_rows(environments) if environments else ():
            if not isinstance(row.fields, dict):
                raise InputError(row.place, "should be an object with an entry for each task id")
            for name, entry in row.fields.items():
                try:
                    overrides[name] = Override.model_validate(entry)
                except ValidationError as error:
                    raise InputError(f"{environments}, entry {name!r}", first_problem(error)) from None
        if environments and not overrides:
            raise InputError(str(environments), "has no entries")
        return cls(overrides, environments.parent if environments else Path(), network)

    def placed(self, name: str, task: RepositoryTask, bare_command: str) -> RepositoryTask:
        """The task as the owner has it run. `bare_command` runs its tests outside its published image."""
        override = self.overrides.get(name) or self.overrides.get(EVERY_TASK) or Override()
        changes: dict[str, Any] = {"network": self.network or override.network}
        if environment := self._environment(override, task.environment.root):
            changes["environment"] = environment
            if not override.image:
                changes |= {"prelude": "", "test_command": bare_command}
        given = override.model_dump(include={"env", "apply_args", "test_command", "log_format"}, exclude_defaults=True)
        return task.model_copy(update=changes | given)

    def pack(self, folder: Path, as_member: str | None = None) -> str:
        """Its contents, or itself under a name. Returns a hash of names, modes and contents alone."""
        if (folder, as_member) not in self._packed:
            tar = _tar(folder, as_member)
            self._packed[folder, as_member] = key = sha256(tar).hexdigest()
            self.archives[key] = tar
        return self._packed[folder, as_member]

    def _environment(self, override: Override, root: str | None) -> Environment | None:
        if not any(getattr(override, name) for name in _SOURCES):
            return None
        if override.image:
            return Environment(image=override.image, root=override.root or root)
        fields = override.model_dump(include={*_SOURCES, "commit", "sha256", "python", "dependencies", "install"})
        if override.folder:
            fields["folder"] = self.pack(self.base / Path(override.folder).expanduser())
        elif override.git and (local := self.base / Path(override.git).expanduser()).is_dir():
            fields |= {"git": None, "commit": None, "folder": self._pack_commit(local, override.commit or "")}
        return Environment(**fields, root=override.root or root or "/app")

    def _pack_commit(self, repository: Path, commit: str) -> str:
        """The gate may be on another machine. It gets the commit's files, and none of the history."""
        if (repository, commit) not in self._packed:
            with tempfile.TemporaryDirectory() as scratch:
                clone, tree = Path(scratch, "clone"), Path(scratch, "tree")
                tree.mkdir()
                try:
                    _git("clone", "--shared", "--bare", "--", repository, clone)
                    _git("--git-dir", clone, "--work-tree", tree, "checkout", commit, "--", ".")
                except (OSError, subprocess.CalledProcessError) as error:
                    said = getattr(error, "stderr", None) or str(error)
                    raise InputError(str(repository), f"cannot check out {commit}: {said.strip()}") from None
                self._packed[repository, commit] = self.pack(tree)
        return self._packed[repository, commit]


def _git(*arguments: str | Path) -> None:
    subprocess.run(["git", "-c", "core.autocrlf=false", *arguments], check=True, capture_output=True, text=True)


def _tar(folder: Path, as_member: str | None) -> bytes:
    """A link is stored as a link, so nothing outside the folder is ever read."""
    archive, total = io.BytesIO(), 0

    def plain(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        nonlocal total
        total += member.size
        if total > MAX_FOLDER_MB * 2**20:
            raise InputError(str(folder), f"holds more than the limit of {MAX_FOLDER_MB} MB. Use an image")
        member.mode = 0o755 if member.isdir() or member.mode & 0o100 else 0o644
        member.mtime, member.uid, member.gid, member.uname, member.gname = 0, 0, 0, "", ""
        return None if member.isdev() else member

    try:
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for entry in [folder] if as_member else sorted(folder.iterdir()):
                tar.add(entry, as_member or entry.name, filter=plain)
    except OSError as error:
        raise InputError(str(error.filename or folder), f"cannot be read: {error.strerror}") from None
    return archive.getvalue()
