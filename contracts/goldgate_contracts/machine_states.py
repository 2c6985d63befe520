"""What a terminal task's solution leaves on its machine, and the probes that look at it through the verifier."""

from goldgate_contracts.base import Record

PROBE_CALL = "goldgate_see"
"""A probe calls this with the number of a site and the value that it sees there."""
WITNESS_OPENING = "def test_goldgate_witness("
"""A witness that begins so is a test for the verifier. It ends by comparing the list `goldgate_seen` with gold's."""


class WrittenFile(Record):
    """A regular file that gold creates or changes."""

    path: str
    """It is relative to the working folder if it lies there, and absolute otherwise."""
    before: str | None = None
    after: str | None = None
    """This is None for a file that is large or is not text."""
    size: int
    is_new: bool
    is_asked_for: bool
    """Whether it is part of the answer. Otherwise it is only a means by which gold got there."""


class MachineState(Record):
    """How gold leaves the machine, as far as two of its runs agree."""

    entries: dict[str, str]
    """The type, mode, owner and content hash of each path that gold changes and that is part of the answer."""
    ignored: tuple[str, ...] = ()
    """The paths that change from run to run, or that change even if the solution does nothing."""
    idle_processes: int = 0
    """How many processes run after a solution that does nothing."""
    leaves_a_process: bool = False


class ProbeSite(Record):
    """An assertion of the verifier, as a probe records it."""

    expression: str
    """The Python expression whose value is recorded."""
    is_exact: bool
    """Whether the verifier holds that expression to one value. Otherwise it is a condition that should be true."""
    is_status: bool = False
    """Whether the value is an exit code or an HTTP status, and so tells whether the input was accepted."""


class VerifierProbe(Record):
    """A copy of one of the verifier's tests that needs nothing else from its file, and records where it asserted."""

    name: str
    source: str
    """The definition of a test function of that name."""
    test: str
    """The test that was copied, as `file::name`."""
    change: str = ""
    """How its input was varied, if it was."""
    original: str
    """The name of the probe that is the same test with its input unchanged."""
    sites: tuple[ProbeSite, ...]
    is_novel: bool = False
    """Whether its input has a value that is not made of what the verifier's own tests use."""


def call_of_site(probe: str, site: int) -> str:
    """Return the `arguments` of the call that stands for all that a probe sees at one site."""
    return f"{probe}|{site}"


def site_of_call(arguments: str) -> tuple[str, int]:
    probe, _, site = arguments.partition("|")
    return probe, int(site)


def call_of_file(path: str) -> str:
    """Return the `arguments` of the call that stands for the text of a file."""
    return f"|{path}"


def file_of_call(arguments: str) -> str | None:
    return arguments[1:] if arguments.startswith("|") else None
