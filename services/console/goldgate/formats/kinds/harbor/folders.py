"""Reads and packs the files of a task folder, and never one that lies outside it."""

import shutil
import tempfile
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from pathspec import GitIgnoreSpec

from goldgate.formats.context import LoadContext
from goldgate.formats.files import read_text
from goldgate.formats.rows import InputError

_HARBOR_IGNORE = ".harborignore"


@dataclass(frozen=True)
class TaskFiles:
    folder: Path
    context: LoadContext

    def inside(self, path: Path) -> Path:
        """Return the path, unless a link or a `..` takes it out of the task's folder."""
        if not path.resolve().is_relative_to(self.folder.resolve()):
            raise InputError(str(path), "lies outside the task's folder, and a task may not read the host's files")
        return path

    def text(self, path: Path, errors: str = "strict") -> str:
        return read_text(self.inside(path), errors)

    def pack(self, path: Path, as_member: str | None = None) -> str:
        return self.context.pack(self.inside(path).resolve() if as_member else self.inside(path), as_member)

    def pack_uploaded(self, folders: Sequence[Path]) -> str:
        """Pack tests or a solution as Harbor uploads them: each folder over the last, without what it is to ignore."""
        if len(folders) == 1 and not any(self.inside(folders[0]).rglob(_HARBOR_IGNORE)):
            return self.pack(folders[0])
        with tempfile.TemporaryDirectory() as scratch:
            for folder in map(self.inside, folders):
                _copy_over(folder, Path(scratch), partial(self._ignored_by_harbor, folder))
            return self.context.pack(Path(scratch))

    def pack_build_context(self, folder: Path, dockerfile: str, text: str | None = None) -> str:
        """Leave out what .dockerignore names, as Docker's client does. A Dockerfile that is elsewhere has a `text`."""
        rules = self.inside(folder) / ".dockerignore"
        if not rules.is_file() and text is None:
            return self.pack(folder)
        from docker.utils.build import exclude_paths  # Docker is slow to import.

        lines = map(str.strip, self.text(rules).splitlines()) if rules.is_file() else ()
        patterns = [line for line in lines if line and not line.startswith("#")]
        kept = {folder / path for path in exclude_paths(str(folder), patterns, dockerfile)}
        kept |= {parent for path in kept for parent in path.parents}
        with tempfile.TemporaryDirectory() as scratch:
            _copy_over(folder, Path(scratch), lambda path: path not in kept)
            if text is not None:
                Path(scratch, dockerfile).unlink(missing_ok=True)
                Path(scratch, dockerfile).write_text(text, encoding="utf-8")
            return self.context.pack(Path(scratch))

    def _ignored_by_harbor(self, root: Path, path: Path) -> bool:
        """The rules are git's: the nearest file that has a word on the path decides."""
        if path.name == _HARBOR_IGNORE:
            return True
        for folder in (parent for parent in path.parents if parent.is_relative_to(root)):
            if (folder / _HARBOR_IGNORE).is_file():
                rules = GitIgnoreSpec.from_lines(self.text(folder / _HARBOR_IGNORE).splitlines())
                verdict = rules.check_file(f"{path.relative_to(folder)}{'/' if path.is_dir() else ''}").include
                if verdict is not None:
                    return verdict
        return False


def _copy_over(source: Path, target: Path, is_ignored: Callable[[Path], bool]) -> None:
    """Unlike `shutil.copytree`, this replaces a link in the target, and never writes through it."""
    for entry in source.iterdir():
        copy = target / entry.name
        if is_ignored(entry):
            continue
        if copy.is_symlink() or copy.is_file():
            copy.unlink()
        if entry.is_dir() and not entry.is_symlink():
            copy.mkdir(exist_ok=True)
            _copy_over(entry, copy, is_ignored)
        elif entry.is_symlink() or entry.is_file():
            shutil.copy(entry, copy, follow_symlinks=False)


def tests_folders(folder: Path, step: str) -> list[Path]:
    """Return the folders that make up a step's tests, with the shared one first."""
    candidates = [folder / "tests", *([folder / "steps" / step / "tests"] if step else [])]
    return [tests for tests in candidates if tests.is_dir()]


def holds_any(folder: Path, names: Collection[str]) -> bool:
    return any((folder / name).is_file() for name in names)
