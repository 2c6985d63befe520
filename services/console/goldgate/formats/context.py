"""What loading a task needs beyond its row: the owner's environments and grants, and the folders that were packed."""

import io
import re
import subprocess
import tarfile
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field
from hashlib import sha256
from pathlib import Path
from typing import Annotated, Self

from pydantic import BaseModel, ConfigDict, Field, ValidationError, model_validator

from goldgate.formats.fields import Text, first_problem
from goldgate.formats.requirements import read_requirements
from goldgate.formats.rows import InputError, read_rows
from goldgate.formats.spool import Spool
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
    go: Annotated[str, Field(pattern=r"^1\.\d+(\.\d+)?$")] | None = None
    base: Text | None = None
    dependencies: tuple[Text, ...] = ()
    install: Text = ""
    env: dict[Annotated[str, Field(pattern=r"^\w+$")], Text] = {}
    apply_args: tuple[Text, ...] = ()
    test_command: Text | None = None
    log_format: LogFormat | None = None
    log_parser: Text | None = None
    network: bool = False

    @model_validator(mode="after")
    def _names_one_source(self) -> Self:
        if sum(getattr(self, name) is not None for name in _SOURCES) > 1:
            raise ValueError(f"may name only one of {', '.join(_SOURCES)}")
        if bool(self.git) != bool(self.commit) or bool(self.sdist) != bool(self.sha256):
            raise ValueError("needs git and commit together, and sdist and sha256 together")
        if (self.go or self.base) and not (self.folder or self.git):
            raise ValueError("needs a folder or git to go with go or base")
        if self.log_format and self.log_parser:
            raise ValueError("may name only one of log_format and log_parser")
        if self.go and self.python:
            raise ValueError("may name only one of python and go")
        return self

    @property
    def is_for_a_tree(self) -> bool:
        for_tests = self.apply_args, self.test_command, self.log_format, self.log_parser
        return any((self.folder, self.git, self.sdist, self.root, *for_tests))


@dataclass
class LoadContext:
    overrides: dict[str, Override] = field(default_factory=dict)
    base: Path = Path()
    """The folder that the overrides' paths are relative to."""
    network: bool = False
    requirements: tuple[str, ...] = ()
    """The packages that function tasks run with, unless their entry names its own."""
    field_map: Mapping[str, str] = field(default_factory=dict)
    """For a format's field, the field of the rows that holds it."""
    grader: str | None = None
    """The grader for the tasks that it fits, in place of their format's."""
    remarks: list[str] = field(default_factory=list)
    """Sentences about what was passed over while loading, which is no reason to stop."""
    left_out: list[Path] = field(default_factory=list)
    """The files in the folders that were read which hold no tasks."""
    unselected: dict[str, str] = field(default_factory=dict)
    """The statement of each task that `--only` passed over, by its id. A task folder's is not read, and is empty."""
    by_ground_truth: dict[str, str] = field(default_factory=dict)
    """The id of each of verl's rows, by the hash of its `ground_truth`."""
    archives: Spool[bytes] = field(default_factory=Spool)
    """The tar of each folder that was packed, by its hash."""
    _packed: dict[object, str] = field(default_factory=dict)

    @classmethod
    def from_file(
        cls,
        environments: Path | None,
        network: bool,
        requirements: Path | None = None,
        field_map: Mapping[str, str] | None = None,
        grader: str | None = None,
    ) -> Self:
        """Read the files that `--environments` and `--requirements` name, if there are any."""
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
        return cls(
            overrides,
            base=environments.parent if environments else Path(),
            network=network,
            requirements=read_requirements(requirements) if requirements else (),
            field_map=field_map or {},
            grader=grader,
        )

    def libraries_for(self, name: str) -> Environment | None:
        """Return the environment of a task that has no tree. An entry that describes a tree is not meant for it."""
        entries = (self.overrides.get(name), self.overrides.get(EVERY_TASK))
        override = next((entry for entry in entries if entry and not entry.is_for_a_tree), Override())
        if override.image:
            return Environment(libraries_only=True, image=override.image)
        dependencies = override.dependencies or self.requirements
        if not (override.python or dependencies):
            return None
        return Environment(
            libraries_only=True, python=override.python, dependencies=dependencies, install=override.install
        )

    def override_for(self, name: str) -> Override:
        return self.overrides.get(name) or self.overrides.get(EVERY_TASK) or Override()

    def with_overrides(self, name: str, task: RepositoryTask, bare_command: str) -> RepositoryTask:
        """Apply the owner's entry for a task. `bare_command` runs the task's tests outside its published image."""
        override = self.override_for(name)
        if environment := self._environment(override, task.environment.root):
            task = task.model_copy(update={"environment": environment})
            if not override.image:
                task = task.model_copy(update={"prelude": "", "test_command": bare_command})
        return task.model_copy(
            update={
                "network": self.network or override.network,
                "env": override.env or task.env,
                "apply_args": override.apply_args or task.apply_args,
                "test_command": task.test_command if override.test_command is None else override.test_command,
                "log_format": override.log_format or task.log_format,
            }
        )

    def log_parser_for(self, name: str) -> str:
        """Return the source of the owner's parser for a task, or "" if its entry names none."""
        if not (file := self.override_for(name).log_parser):
            return ""
        path = self._resolve(file)
        try:
            source = path.read_text("utf-8-sig")
        except (OSError, ValueError) as error:
            raise InputError(str(path), f"cannot be read: {getattr(error, 'strerror', error)}") from None
        if not re.search(r"\bparser\b", source):
            raise InputError(str(path), "should define the function parser(log), which returns each test's status")
        return source

    def pack(self, folder: Path, as_member: str | None = None) -> str:
        """Archive a folder's contents, or the path itself as `as_member`. Return the hash of names, modes and bytes."""
        if (folder, as_member) not in self._packed:
            tar = _tar(folder, as_member)
            key = sha256(tar).hexdigest()
            self._packed[folder, as_member] = key
            self.archives[key] = tar
        return self._packed[folder, as_member]

    def _environment(self, override: Override, root: str | None) -> Environment | None:
        if not any(getattr(override, name) for name in _SOURCES):
            return None
        if override.image:
            return Environment(image=override.image, root=override.root or root)
        folder, git, commit = override.folder, override.git, override.commit
        if folder:
            folder = self.pack(self._resolve(folder))
        elif git and commit and self._resolve(git).is_dir():
            folder = self._pack_commit(self._resolve(git), commit)
            git = commit = None
        return Environment(
            image=override.image,
            folder=folder,
            git=git,
            commit=commit,
            sdist=override.sdist,
            sha256=override.sha256,
            root=override.root or root or "/app",
            python=override.python,
            go=override.go,
            base=override.base,
            dependencies=override.dependencies,
            install=override.install,
        )

    def _resolve(self, path: str) -> Path:
        return self.base / Path(path).expanduser()

    def _pack_commit(self, repository: Path, commit: str) -> str:
        """Pack a commit's files without the history, because the sandbox-gate may be on another machine."""
        if (repository, commit) not in self._packed:
            with tempfile.TemporaryDirectory() as scratch:
                clone = Path(scratch, "clone")
                tree = Path(scratch, "tree")
                tree.mkdir()
                try:
                    _git("clone", "--shared", "--bare", "--", repository, clone)
                    _git("--git-dir", clone, "--work-tree", tree, "checkout", commit, "--", ".")
                except (OSError, subprocess.CalledProcessError) as error:
                    cause = getattr(error, "stderr", None) or str(error)
                    raise InputError(str(repository), f"cannot check out {commit}: {cause.strip()}") from None
                self._packed[repository, commit] = self.pack(tree)
        return self._packed[repository, commit]


def _git(*arguments: str | Path) -> None:
    subprocess.run(["git", "-c", "core.autocrlf=false", *arguments], check=True, capture_output=True, text=True)


def _tar(folder: Path, as_member: str | None) -> bytes:
    """Make a reproducible archive. A link is stored as a link, so nothing outside the folder is ever read."""
    archive = io.BytesIO()
    total = 0

    def normalize(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        nonlocal total
        total += member.size
        if total > MAX_FOLDER_MB * 2**20:
            raise InputError(str(folder), f"holds more than the limit of {MAX_FOLDER_MB} MB. Use an image")
        member.mode = 0o755 if member.isdir() or member.mode & 0o100 else 0o644
        member.mtime = member.uid = member.gid = 0
        member.uname = member.gname = ""
        return None if member.isdev() else member

    try:
        with tarfile.open(fileobj=archive, mode="w") as tar:
            for entry in [folder] if as_member else sorted(folder.iterdir()):
                tar.add(entry, as_member or entry.name, filter=normalize)
    except OSError as error:
        raise InputError(str(error.filename or folder), f"cannot be read: {error.strerror}") from None
    return archive.getvalue()
