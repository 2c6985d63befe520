"""Reads one commit through a private clone, so that no hook, filter or setting of the repository runs or counts."""

import re
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from goldgate_infra.errors import GoldgateError
from goldgate_infra.prerequisites import find_programs

_ADDRESS = re.compile(r"\w[\w+.-]*://.+|[^/:\s]+:.+")
_SUBMODULE_MODE = "160000"
_AS_STORED = "* -text -eol -filter -ident -working-tree-encoding !diff\n"
"""These attributes give each file the bytes that git stores, which are those that a diff applies to."""


class GitError(GoldgateError):
    """Git failed. The message is what it printed."""


@dataclass(frozen=True)
class Commit:
    clone: Path
    repository: str
    """Its name, as `owner/name` where an address says so."""
    id: str
    base: str
    """The commit before the fix."""

    @property
    def message(self) -> str:
        return self._git("log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%B", self.id, "--")

    @property
    def date(self) -> datetime:
        return datetime.fromisoformat(self._git("log", "-1", "--no-show-signature", "--format=%cI", self.id, "--"))

    @property
    def release(self) -> str | None:
        """Return the version in the latest tag before the fix, if there is one."""
        try:
            tag = self._git("describe", "--tags", "--abbrev=0", "--match=*[0-9].[0-9]*", self.base)
        except GitError:
            return None
        version = re.search(r"\d+(\.\d+)+", tag)
        return version[0] if version else None

    @property
    def submodules(self) -> list[str]:
        entries = (entry for side in (self.base, self.id) for entry in self._git("ls-tree", "-rz", side).split("\0"))
        return sorted({entry.partition("\t")[2] for entry in entries if entry.startswith(_SUBMODULE_MODE)})

    def changed_paths(self) -> list[str]:
        listed = self._git(
            "diff-tree", "-r", "-z", "--no-renames", "--ignore-submodules", "--name-only", self.base, self.id
        )
        paths = [path for path in listed.split("\0") if path]
        if garbled := next((path for path in paths if "\ufffd" in path), None):
            raise GoldgateError(f"The commit changes {garbled!r}, whose name is not UTF-8, so no row can hold it.")
        return paths

    def diff(self, paths: Sequence[str]) -> str:
        """A row is UTF-8, so a file in another encoding gets a binary diff."""
        return "".join(self._diff_of(path) for path in paths)

    def check_out(self, commit: str, folder: Path) -> None:
        folder.mkdir(parents=True)
        self._git("read-tree", commit)
        self._git("--work-tree", folder, "checkout-index", "--all")

    def _diff_of(self, path: str) -> str:
        arguments = ["diff-tree", "-p", "--binary", "--no-renames", self.base, self.id, "--", f":(literal){path}"]
        with suppress(UnicodeDecodeError):
            return _git("--git-dir", self.clone, *arguments).decode()
        attributes = self.clone / "info/attributes"
        attributes.write_text(f"{_AS_STORED}* -diff\n")
        binary = _git("--git-dir", self.clone, *arguments).decode()
        attributes.write_text(_AS_STORED)
        return binary

    def _git(self, *arguments: str | Path) -> str:
        return _text("--git-dir", self.clone, *arguments)


def read_commit(repository: str, ref: str, base_ref: str | None, clone: Path) -> Commit:
    """Clone the repository to `clone`, and find the commit in it. Without `base_ref`, the base is its one parent."""
    find_programs("git")
    folder = Path(repository).expanduser()
    is_local = folder.exists()
    if not is_local and not _ADDRESS.fullmatch(repository):
        raise GoldgateError(f"{repository} is neither a folder nor a git address, such as https://HOST/OWNER/NAME.")
    try:
        source = (
            _text("-C", folder, "rev-parse", "--path-format=absolute", "--git-common-dir") if is_local else repository
        )
        _git("clone", "--quiet", "--mirror", "--template=", *(["--shared"] if is_local else []), "--", source, clone)
    except GitError as error:
        raise GoldgateError(f"{_without_password(repository)} cannot be read as a git repository: {error}") from None
    (clone / "info").mkdir(exist_ok=True)
    (clone / "info/attributes").write_text(_AS_STORED)
    # A ref such as `HEAD` or `@{1}` has its meaning only in the owner's own folder.
    place = ("-C", folder) if is_local else ("--git-dir", clone)
    commit = _resolve(place, ref)
    base = _resolve(place, base_ref) if base_ref else _only_parent(clone, commit)
    return Commit(clone, _name_of(folder, Path(source)) if is_local else _name_in(repository), commit, base)


def _resolve(place: Sequence[str | Path], ref: str) -> str:
    try:
        found = _text(*place, "rev-parse", "--verify", "--end-of-options", ref)
        return _text(*place, "rev-parse", "--verify", "--end-of-options", f"{found.lstrip('^')}^{{commit}}")
    except GitError:
        raise GoldgateError(
            f"{ref!r} names no single commit of the repository. Give a hash, a branch or a tag."
        ) from None


def _only_parent(clone: Path, commit: str) -> str:
    header = _text("--git-dir", clone, "cat-file", "commit", commit).partition("\n\n")[0]
    parents: list[str] = re.findall(r"^parent (\w+)$", header, re.MULTILINE)
    name = commit[:10]
    if not parents:
        raise GoldgateError(f"{name} is a root commit, so there is no code before it to fix. Name a later commit.")
    if len(parents) > 1:
        raise GoldgateError(
            f"{name} is a merge. Name the commit that has the fix, or give --base {name}^1 to take all that it merges."
        )
    try:
        _git("--git-dir", clone, "cat-file", "-e", parents[0])
    except GitError:
        raise GoldgateError(
            f"The clone is too shallow to hold the parent of {name}. Run `git fetch --deepen=1`."
        ) from None
    return parents[0]


def _name_of(folder: Path, git_folder: Path) -> str:
    origin = _text("-C", folder, "config", "--default=", "--get", "remote.origin.url")
    if _ADDRESS.fullmatch(origin):
        return _name_in(origin)
    return (git_folder.parent if git_folder.name == ".git" else git_folder).name.removesuffix(".git")


def _name_in(address: str) -> str:
    path = re.sub(r"^(\w[\w+.-]*://[^/]*|[^/:]+:)", "", address)
    return "/".join(path.removesuffix("/").removesuffix(".git").strip("/").split("/")[-2:])


def _without_password(text: str) -> str:
    return re.sub(r"(?<=://)[^/@\s]*@", "", text)


def _text(*arguments: str | Path) -> str:
    return _git(*arguments).decode(errors="replace").strip("\n")


def _git(*arguments: str | Path) -> bytes:
    finished = subprocess.run(["git", "-c", "core.quotePath=true", *arguments], capture_output=True)
    if finished.returncode:
        raise GitError(_without_password(finished.stderr.decode(errors="replace").strip().removeprefix("fatal: ")))
    return finished.stdout
