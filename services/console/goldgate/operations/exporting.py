"""An audit's tasks at their current versions, in the form that they came in."""

import base64
import gzip
import json
import shutil
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from goldgate.formats import output
from goldgate.formats.loading import Found, entries, fingerprint, parse, select
from goldgate.formats.rows import Row
from goldgate.log.entity_versions import head_of, versions_of
from goldgate.log.history import History
from goldgate.operations.auditing import report_on
from goldgate_contracts.audits import AuditRequested, Listing
from goldgate_contracts.envelope import Entry
from goldgate_contracts.inbox import DROPPED, HARDENED, current
from goldgate_contracts.repairs import GraderExported, GraderRequested, TaskRepaired
from goldgate_contracts.tasks import RepositoryTask, Task
from goldgate_infra.errors import GoldgateError
from goldgate_infra.tasks import task_of


class Chosen(NamedTuple):
    listings: list[Listing]
    """At their current versions."""
    changed: dict[str, Task]
    dropped: list[str]
    unrepaired: list[str]
    hardened: list[Listing]


async def choose(
    history: History, audit: Entry[AuditRequested], only: Sequence[str], without_dropped: bool, without_unrepaired: bool
) -> Chosen:
    bus, chosen = history.connection.bus, Chosen([], {}, [], [], [])
    wanted = set(select([listing.id for listing in audit.event.tasks], only))
    for listing in (listing for listing in audit.event.tasks if listing.id in wanted):
        report, versions = (
            await report_on(history.connection, audit.key, listing.id),
            await versions_of(bus, f"task:{listing.id}"),
        )
        head = current(listing.hash, versions)
        evidence = next((each.evidence for each in versions if each.change.after == head != listing.hash), None)
        repaired = evidence and (await bus.get(TaskRepaired, evidence)).event.status == "repaired"
        dropped = report.verdict == "drop" and not repaired
        if dropped := dropped or await head_of(bus, f"membership:{listing.id}") == DROPPED:
            chosen.dropped.append(listing.id)
        if unrepaired := report.hackable and not repaired:
            chosen.unrepaired.append(listing.id)
        if not ((dropped and without_dropped) or (unrepaired and without_unrepaired)):
            task = await task_of(bus, head)
            chosen.listings.append(listing.model_copy(update={"hash": head}))
            chosen.changed.update({listing.id: task} if head != listing.hash else {})
            chosen.hardened.extend(
                chosen.listings[-1:] if await head_of(bus, f"grader:{task.grader}") == HARDENED else []
            )
    return chosen


def write(path: Path, audit: AuditRequested, chosen: Chosen) -> None:
    paths = [Path(each.path) for each in audit.inputs]
    for source, recorded in zip(paths, audit.inputs, strict=True):
        if not source.exists() or fingerprint(source) != recorded.sha256:
            raise GoldgateError(f"{source} has moved or changed since the audit. Audit it again: that repeats free.")
        if path.resolve().is_relative_to(source) or (path.exists() and path.samefile(source)):
            raise GoldgateError(f"{path} is an input, and would be replaced. Name another.")
    names = {listing.id for listing in chosen.listings}
    found = list(entries(paths))
    rows = [(row, parsed) for row in found if isinstance(row, Row) and (parsed := parse(row)).task_name in names]
    folders = [each for each in found if isinstance(each, Found) and each.name in names]
    if rows and folders:
        raise GoldgateError("This audit has both rows and Harbor folders. Export each kind on its own, with --only.")
    if folders:
        return _write_folders(path, folders, chosen.changed)
    output.check_writable(path)
    changed = [
        row._replace(fields=row.fields | parsed.changes(row.fields, chosen.changed[parsed.task_name]), text="")
        if parsed.task_name in chosen.changed
        else row
        for row, parsed in rows
    ]
    with output.replacing(path) as draft:
        _write_rows(draft, changed, like=paths[0])
    return None


async def write_grader(
    history: History, path: Path, audit: str, listings: Sequence[Listing]
) -> tuple[Path, dict[str, str]]:
    exported = await history.connection.command(GraderRequested(audit=audit, tasks=tuple(listings)), GraderExported)
    with output.replacing(path := path.with_name(f"{path.name.partition('.')[0]}.grader.pyz")) as draft:
        draft.write_bytes(base64.b64decode(exported.program))
    return path, exported.refused


def _write_rows(path: Path, rows: Sequence[Row], like: Path) -> None:
    """In the container of `like`, unless the name asks for another. An untouched row keeps its bytes."""
    suffix = next((each for each in (".jsonl", ".json", ".parquet") if each in path.suffixes), None)
    with like.open("rb") as file:
        magic = file.read(4)
    if suffix == ".parquet" or (not suffix and magic == b"PAR1"):
        return _write_parquet(path, [row.fields for row in rows], like if magic == b"PAR1" else None)
    texts = [row.text or json.dumps(row.fields, default=str) for row in rows]
    if suffix != ".jsonl" and (any(row.in_list for row in rows) or (suffix and like.suffix != ".jsonl")):
        text = "[\n" + ",\n".join(texts) + "\n]\n"
    else:
        text = "".join(f"{json.dumps(json.loads(each)) if chr(10) in each else each}\n" for each in texts)
    zipped = path.suffix == ".gz" or (not suffix and magic.startswith(b"\x1f\x8b"))
    path.write_bytes(gzip.compress(text.encode(), mtime=0) if zipped else text.encode())
    return None


def _write_parquet(path: Path, rows: list[Any], like: Path | None) -> None:
    import pyarrow
    import pyarrow.parquet

    try:
        schema = pyarrow.parquet.read_schema(like) if like else None
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows, schema), path)
    except pyarrow.ArrowException as error:
        raise GoldgateError(f"These rows do not fit one Parquet table ({error}). Export them as .jsonl.") from None


def _write_folders(path: Path, folders: Sequence[Found], changed: Mapping[str, Task]) -> None:
    if path.exists():
        raise GoldgateError(f"{path} exists. Harbor tasks go into a new folder.")
    with output.replacing(path) as draft:
        for folder in folders:
            copy = shutil.copytree(folder.place, draft / folder.name, symlinks=True)
            if isinstance(task := changed.get(folder.name), RepositoryTask):
                tests = min((copy / "tests").glob("test*.py"))
                text = tests.read_bytes() + task.appended_tests.encode()
                tests.unlink()  # It may be a link, or read-only.
                tests.write_bytes(text)
