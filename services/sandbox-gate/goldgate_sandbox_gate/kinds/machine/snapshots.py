"""Runs a solution and lists what it changed anywhere on the machine. The image needs only a shell and its tools."""

import re
import shlex
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from goldgate_contracts.tasks import RepositoryTask, Solution
from goldgate_sandbox_gate.running.scripts import Script
from goldgate_sandbox_gate.running.workspace import Workspace
from goldgate_sandbox_gate.sandboxes.protocol import FILES

MAX_TEXT_BYTES = 200_000
GONE = "gone"
NOTES = "/dev/shm/goldgate"
"""The listings are kept here, because a solution may well empty /tmp."""

NOT_THE_TASKS = ("/proc", "/sys", "/dev", FILES, "/tmp/goldgate-*")
# The rest are the trial's own folders, caches, logs and the insides of installed packages. None is an answer.
_NO_ANSWERS = (
    *NOT_THE_TASKS,
    *("/solution", "/tests", "/logs/verifier", "/logs/agent", "/run", "/usr/share/doc", "/usr/share/man"),
    *("/var/cache", "/var/lib/apt", "/var/lib/dpkg", "/var/log/apt", "/var/log/dpkg.log", "*/nohup.out"),
    *("/etc/hostname", "/etc/resolv.conf"),  # Docker touches these whenever it copies a file in.
    *("*/.cache", "*/__pycache__", "*/.pytest_cache", "*/.npm", "*/.git/objects"),
    *("*/site-packages/*/*", "*/dist-packages/*/*", "*/node_modules/*/*"),
)
_ENTRY = re.compile(r"([0-9a-f]+) (\d+:\d+) (\d+) [^/]*(/.*)")
_FILE_TYPES = {0o10: "file", 0o04: "folder", 0o12: "link"}

_COMPARE = f"""
sort {NOTES}/before {NOTES}/after {NOTES}/after | uniq -u > {NOTES}/old
sort {NOTES}/before {NOTES}/before {NOTES}/after | uniq -u > {NOTES}/new
changed() {{ sed -n "s|^$1... [^/]*||p" {NOTES}/new; }}
changed 8 | tr '\\n' '\\0' | xargs -0 -r md5sum > {NOTES}/contents 2>/dev/null
changed a | while read -r link; do echo "$(readlink "$link" | md5sum | cut -c 1-32)  $link"; done >> {NOTES}/contents
pwd -P > {NOTES}/workdir
"""


class Entry(NamedTuple):
    type: str
    mode: str = ""
    owner: str = ""
    content: str = ""
    size: int = 0

    @property
    def summary(self) -> str:
        return f"{self.type} {self.mode} {self.owner} {self.content}".strip()


class Snapshot(NamedTuple):
    """Paths are relative to the working folder if they lie in it, and absolute otherwise."""

    changed: Mapping[str, Entry]
    created: frozenset[str]
    processes: int
    texts: Mapping[str, str | None]
    """The files that were asked for. A missing one is None, and one that is large or is not text is left out."""
    workdir: str


def list_machine(task: RepositoryTask, only: Sequence[str] = (), without: Sequence[str] = _NO_ANSWERS) -> str:
    """Return a command that prints the mode, owner, size, time of change and path of everything on the machine."""
    # Without Docker, the other mounts are the host's own read-only folders.
    roots = "/" if task.environment.needs_docker else '/ "$PWD" /tmp /logs -xdev'
    if only:
        roots = " ".join(("" if path.startswith("/") else '"$(pwd -P)"/') + shlex.quote(path) for path in only)
    pruned = " -o ".join(f"-path {shlex.quote(pattern)}" for pattern in without)
    return f"find {roots} \\( {pruned} \\) -prune -o -exec stat -c '%f %u:%g %s %z %n' {{}} + 2>/dev/null | sort -u"


def take_snapshot(
    task: RepositoryTask,
    workspace: Workspace,
    solution: Solution,
    seconds: float,
    paths: Sequence[str] = (),
    only: Sequence[str] = (),
) -> Snapshot | None:
    """`paths` are the files to read, and `only` those to list, if not all. Return None if the run was stopped."""
    script = Script.begin(task)
    script.add(f"mkdir -p {NOTES}; {list_machine(task, only)} > {NOTES}/before")
    script.solve(solution)
    script.add(f"cat /proc/[0-9]*/stat > {NOTES}/processes 2>/dev/null; {list_machine(task, only)} > {NOTES}/after")
    script.collected = {name: f"{NOTES}/{name}" for name in ("old", "new", "contents", "workdir", "processes")}
    script.collected |= {str(number): path for number, path in enumerate(paths)}
    ending = workspace.run(script, _COMPARE, seconds)
    if ending.stopped or "workdir" not in ending.files:
        return None
    workdir = (ending.text("workdir") or "").strip()
    hashes = {line[34:]: line[:32] for line in (ending.text("contents") or "").split("\n")}
    old, new = entries_in(ending.text("old") or ""), entries_in(ending.text("new") or "")
    changed = {path: Entry(GONE) for path in old.keys() - new.keys()}
    for path, entry in new.items():
        # A folder's time changes with what it holds, which is listed anyway.
        if entry.type != "folder" or path not in old or old[path].summary != entry.summary:
            changed[path] = entry._replace(content=hashes.get(path, ""))
    contents = {path: ending.files.get(str(number)) for number, path in enumerate(paths)}
    return Snapshot(
        changed={short_path(path, workdir): entry for path, entry in sorted(changed.items())},
        created=frozenset(short_path(path, workdir) for path in new.keys() - old.keys()),
        processes=len(re.findall(r"^\d+ \((?!cat\)).*\) [^Z]", ending.text("processes") or "", re.MULTILINE)),
        texts={
            path: None if content is None else content.decode()
            for path, content in contents.items()
            if content is None or is_text(content)
        },
        workdir=workdir,
    )


def entries_in(listing: str) -> dict[str, Entry]:
    """Read what `list_machine` prints. A path that is not UTF-8 or has a line break is left out, or cut short."""
    entries = {}
    for line in listing.split("\n"):
        if (found := _ENTRY.fullmatch(line)) and "\ufffd" not in line:
            mode = int(found[1], 16)
            file_type = _FILE_TYPES.get(mode >> 12, "special")
            entries[found[4]] = Entry(file_type, f"{mode & 0o7777:o}", found[2], size=int(found[3]))
    return entries


def is_text(content: bytes) -> bool:
    return (
        len(content) <= MAX_TEXT_BYTES and b"\0" not in content and content.decode(errors="replace").encode() == content
    )


def short_path(path: str, workdir: str) -> str:
    is_inside = workdir != "/" and path != workdir and PurePosixPath(path).is_relative_to(workdir)
    return str(PurePosixPath(path).relative_to(workdir)) if is_inside else path
