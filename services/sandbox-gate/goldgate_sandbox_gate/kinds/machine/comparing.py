"""Compares the machine that a solution leaves with the one that gold leaves."""

from itertools import islice

from goldgate_contracts.base import digest
from goldgate_contracts.evidence import FileChange
from goldgate_contracts.jobs.gate_machines import CompareMachines, MachineDifference, MachinesCompared
from goldgate_contracts.machine_states import WrittenFile
from goldgate_sandbox_gate.kinds.machine.snapshots import Snapshot, take_snapshot
from goldgate_sandbox_gate.running.workspace import Workspace

_MAX_PLACES = 5


def compare_machines(job: CompareMachines, workspace: Workspace) -> MachinesCompared:
    paths = [file.path for file in job.files if file.after is not None]
    only = [file.path for file in job.files] if job.only_files else []
    snapshots = [take_snapshot(job.task, workspace, solution, job.seconds, paths, only) for solution in job.solutions]
    differences = tuple(_difference(job, snapshot) if snapshot else None for snapshot in snapshots)
    return MachinesCompared(differences=differences, executions=len(snapshots))


def _difference(job: CompareMachines, snapshot: Snapshot) -> MachineDifference:
    """A file that only this solution creates is its scratch file, but one that only it alters or removes counts."""
    listed = {file.path for file in job.files} if job.only_files else job.state.entries.keys()
    gold = {path: entry for path, entry in job.state.entries.items() if path in listed}
    ignored = set(job.state.ignored)
    left = {
        path: entry.summary
        for path, entry in snapshot.changed.items()
        if path in gold or not (path in ignored or path in snapshot.created)
    }
    differing = {path: left.get(path) for path in sorted({*gold, *left}) if left.get(path) != gold.get(path)}
    entries = dict(islice(differing.items(), _MAX_PLACES))
    # Of a file that differs from run to run, only its loss counts.
    lost = tuple(file.path for file in job.files if file.size and _is_lost(file, snapshot))
    files = tuple(
        FileChange(path=file.path, before=file.after, after=snapshot.texts[file.path])
        for file in job.files
        if file.path in snapshot.texts and (file.path in differing or file.path in lost)
    )
    lacks_a_process = job.state.leaves_a_process and snapshot.processes <= job.state.idle_processes
    return MachineDifference(
        places=(*dict.fromkeys([*entries, *lost]), *(["what is left running"] if lacks_a_process else [])),
        fingerprint=digest(differing, lost, lacks_a_process),
        files=tuple(file for file in files if file.before != file.after),
        lost=lost,
        entries=entries,
    )


def _is_lost(file: WrittenFile, snapshot: Snapshot) -> bool:
    if file.path in snapshot.texts:
        return bool((file.after or "").strip()) and not (snapshot.texts[file.path] or "").strip()
    entry = snapshot.changed.get(file.path)
    return file.is_new if entry is None else not entry.size
