"""What goldgate needs to run whole programs in a language. `tests/conformance/test_languages.py` holds each to it."""

from collections.abc import Callable, Mapping, Sequence
from typing import Literal, NamedTuple, Protocol

NOT_INSTALLED = 127
"""A shell exits with this code when it cannot find a command."""

Limit = Literal["timed_out", "out_of_memory", "output_limit"]


class Source(NamedTuple):
    language: str
    text: str
    files: tuple[tuple[str, str], ...] = ()
    """The path and the text of each file that lies beside it."""
    preamble: str = ""
    """Python that runs first, in the program's namespace."""

    def files_with(self, name: str) -> dict[str, bytes]:
        """Return the content of each file, with the source itself under this name."""
        return {path: encoded(text) for path, text in (*self.files, (name, self.text))}


class Build(NamedTuple):
    """What compiling one source gave."""

    content: bytes = b""
    error: str = ""
    """The compiler's first errors."""
    gap: str = ""
    """What goldgate lacks to compile it, with the remedy."""
    lacks_tool: bool = False
    """Whether the gap is something that the owner can install."""


class Launch(NamedTuple):
    """One process, which starts in a folder that holds only these files."""

    argv: tuple[str, ...] = ()
    files: Mapping[str, bytes] = {}
    stdin: bytes = b""
    preamble: str | None = None
    """If this is set, `argv` begins with a Python file, which runs after it in a Python that has started already."""
    libraries: tuple[str, ...] = ()
    """The modules that this Python should have imported, because they are slow to import."""
    start_up_seconds: float = 0.02
    """The CPU time that it may need before the program's own work begins."""
    manages_memory: bool = False
    """Whether it limits its own memory, and reserves far more addresses than it uses."""

    def given(self, stdin: str, arguments: Sequence[str] = (), files: Mapping[str, bytes] = {}) -> "Launch":
        return self._replace(argv=(*self.argv, *arguments), files={**self.files, **files}, stdin=encoded(stdin))


class Program(NamedTuple):
    source: Source
    build: Build
    launch: Launch = Launch()


class Ending(NamedTuple):
    """How a process ended."""

    code: int
    """The exit code, which is negative for a signal."""
    output: bytes = b""
    log: str = ""
    """The end of its standard error."""
    seconds: float = 0
    stopped: Limit | None = None

    @property
    def text(self) -> str:
        return self.output.decode(errors="replace")


class Builder(Protocol):
    """Runs compilers where no test is, and keeps what they build."""

    shared_folder: str

    def run(self, launches: Sequence[Launch], shared: Mapping[str, bytes] = {}) -> list[Ending]:
        """Run each where it sees no other's files. All of them can read the `shared` ones, in `shared_folder`."""

    def once(self, sources: Sequence[Source], build: Callable[[Sequence[Source]], list[Build]]) -> list[Build]:
        """Return a build of each source, and call `build` only for those that have none yet."""

    def has(self, source: Source) -> bool:
        """Say whether a build of this source is kept."""


class Compiler(Protocol):
    def compile(self, sources: Sequence[Source], builder: Builder) -> list[Build]: ...

    def launch(self, source: Source, build: Build) -> Launch: ...

    def installed(self, path: str) -> bytes:
        """Return what tells this machine's version from any other, or nothing if no folder of `path` has one."""


def encoded(text: str) -> bytes:
    return text.encode(errors="replace")


def missing(what: str, package: str) -> Build:
    remedy = f"Install it (`sudo apt-get install {package}`), or under Docker use an image that has it."
    return Build(gap=f"{what} is not installed where programs run. {remedy}", lacks_tool=True)


def stopped_compiler(ending: Ending) -> Build:
    """A busy machine may have caused this ending, so it is a gap, and is not kept."""
    cause = ending.stopped.replace("_", " ") if ending.stopped else ending.log or f"exit code {ending.code}"
    return Build(gap=f"The compiler did not finish ({cause}).")
