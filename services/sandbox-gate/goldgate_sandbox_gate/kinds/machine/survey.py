"""Runs a terminal task's gold, and says what it changed and which of that is the answer."""

import time
from collections.abc import Collection, Mapping
from hashlib import md5
from pathlib import PurePosixPath

from goldgate_contracts.jobs.gate_machines import MachineSurveyed
from goldgate_contracts.kinds.trials import TrialPlan
from goldgate_contracts.machine_states import MachineState, WrittenFile
from goldgate_contracts.tasks import File, RepositoryTask, Solution
from goldgate_infra.errors import GoldgateError
from goldgate_infra.kinds.mentions import mentions, names_file
from goldgate_infra.tars import files_in
from goldgate_sandbox_gate.graders import tree_grader
from goldgate_sandbox_gate.kinds.machine.leaks import find_leaks
from goldgate_sandbox_gate.kinds.machine.snapshots import MAX_TEXT_BYTES, Snapshot, is_text, take_snapshot
from goldgate_sandbox_gate.running.scripts import NOTHING
from goldgate_sandbox_gate.running.workspace import Workspace

_MAX_WRITTEN_FILES = 16
_MAX_TEST_FILES = 20
_SCRATCH_FOLDERS = ("/tmp/", "/var/tmp/")


def survey_machine(task: RepositoryTask, workspace: Workspace) -> MachineSurveyed:
    def snapshot(solution: Solution, paths: Collection[str] = ()) -> Snapshot | None:
        return take_snapshot(task, workspace, solution, workspace.limits.seconds, list(paths))

    tests = _verifier_scripts(task, workspace)
    demands = "\n".join([task.statement, *(file.text or "" for file in tests)])
    first = snapshot(task.gold)
    paths = _most_telling(first, task, demands) if first else []
    small = [path for path in paths if first and first.changed[path].size <= MAX_TEXT_BYTES]
    gold = first and snapshot(task.gold, small)
    if not (first and gold):
        raise GoldgateError("Its machine could not be listed after gold had run. The image needs find, stat and sort.")
    # The task's own steps and services change the machine too. A later step may not even start if nothing is done.
    idle = snapshot(NOTHING, small) or gold._replace(changed={}, texts={})

    by_the_task = {path for path, entry in idle.changed.items() if gold.changed.get(path) == entry}
    by_the_task |= from_steps(_files_of_steps(task, workspace), gold, task.gold.script)
    unsteady = {path for path in {*first.changed, *gold.changed} if first.changed.get(path) != gold.changed.get(path)}
    leaves_a_process = min(first.processes, gold.processes) > idle.processes
    answer = _answer(gold, gold.changed.keys() - by_the_task, demands, leaves_a_process)
    # A tool leaves files of its own, such as a lock file. Their state is compared, but to alter one shows nothing.
    intended = _named(gold, answer, f"{demands}\n{task.gold.script}") | (answer - gold.created)
    intended |= _used_by(intended, answer, gold.texts)
    written = tuple(
        WrittenFile(
            path=path,
            before=idle.texts.get(path),
            after=gold.texts.get(path),
            size=gold.changed[path].size,
            is_new=path in gold.created and path not in idle.changed,
            is_asked_for=path in answer,
        )
        for path in paths
        if path in gold.changed and path not in by_the_task and not _is_only_touched(path, idle, gold)
        if path in intended or path not in answer or not intended
    )
    return MachineSurveyed(
        written=written,
        state=MachineState(
            entries={path: gold.changed[path].summary for path in sorted(answer - unsteady)},
            ignored=tuple(sorted(unsteady | by_the_task | (gold.changed.keys() - answer))),
            idle_processes=idle.processes,
            leaves_a_process=leaves_a_process,
        ),
        tests=tests,
        leaks=tuple(find_leaks(task, workspace, written, tests)),
        seconds=_seconds_of_a_trial(task, workspace),
        executions=6,
    )


def _verifier_scripts(task: RepositoryTask, workspace: Workspace) -> tuple[File, ...]:
    contents = files_in(workspace.archives(task.test_archive)) if task.test_archive else {}
    scripts = {path: content for path, content in contents.items() if path.endswith((".py", ".sh"))}
    files = [File(path=path, text=content.decode()) for path, content in scripts.items() if is_text(content)]
    return tuple(sorted(files, key=lambda file: (not file.path.startswith("test"), file.path))[:_MAX_TEST_FILES])


def _files_of_steps(task: RepositoryTask, workspace: Workspace) -> dict[str, bytes]:
    archives = [workspace.archives(step.files) for step in (task.trial or TrialPlan()).steps if step.files]
    return {path: content for archive in archives for path, content in files_in(archive).items()}


def from_steps(given: Mapping[str, bytes], gold: Snapshot, script: str) -> set[str]:
    """Return the paths that the steps bring or that their setup writes, unless gold may have changed them since."""
    setup = given.get("setup.sh", b"").decode(errors="replace")
    return {
        path
        for path, entry in gold.changed.items()
        if (path in given and md5(given[path], usedforsecurity=False).hexdigest() == entry.content)
        or ((path in given or names_file(setup, path, gold.workdir)) and not names_file(script, path, gold.workdir))
    }


def _most_telling(gold: Snapshot, task: RepositoryTask, demands: str) -> list[str]:
    """Choose the files to alter. Of what a package manager brought, only those that someone names are among them."""

    def distance(path: str) -> list[bool]:
        is_near = not path.startswith(("/", ".")) and "/." not in path
        named = (names_file(text, path, gold.workdir) for text in (task.statement, demands, task.gold.script))
        return [not clue for clue in (*named, _is_in_named_folder(path, demands, gold.workdir), is_near)]

    distances = {path: distance(path) for path, entry in gold.changed.items() if entry.type == "file"}
    telling = (path for path in distances if not all(distances[path]))
    return sorted(telling, key=lambda path: (distances[path], path))[:_MAX_WRITTEN_FILES]


def _answer(gold: Snapshot, changed: set[str], demands: str, leaves_a_process: bool) -> set[str]:
    """Leave out gold's scratch files: those that it created nearby, and that neither the task nor the answer names."""
    named = _named(gold, changed, demands)
    if leaves_a_process or not named:
        return changed  # The answer is then whatever serves, or does, what the statement describes.
    scratch = {
        path
        for path in changed - named
        if path in gold.created and (path[0] != "/" or path.startswith(_SCRATCH_FOLDERS))
    }
    answer = changed - scratch
    while used := _used_by(answer, scratch - answer, gold.texts):
        answer |= used
    return answer


def _named(gold: Snapshot, paths: set[str], text: str) -> set[str]:
    return {
        path for path in paths if names_file(text, path, gold.workdir) or _is_in_named_folder(path, text, gold.workdir)
    }


def _used_by(users: set[str], paths: set[str], texts: Mapping[str, str | None]) -> set[str]:
    """A program names a module without its suffix."""
    text = "\n".join(texts.get(path) or "" for path in users)
    return {path for path in paths if path in texts and mentions(text, PurePosixPath(path).stem, is_whole=False)}


def _is_in_named_folder(path: str, demands: str, workdir: str) -> bool:
    """Every statement names the working folder, and /usr/bin/env names no folder, so only whole paths count."""
    folders = [folder for folder in PurePosixPath(workdir, path).parents if len(folder.parts) > 1]
    return any(
        mentions(demands, str(folder)) for folder in folders if not PurePosixPath(workdir).is_relative_to(folder)
    )


def _is_only_touched(path: str, idle: Snapshot, gold: Snapshot) -> bool:
    return gold.texts.get(path) is not None and gold.texts[path] == idle.texts.get(path)


def _seconds_of_a_trial(task: RepositoryTask, workspace: Workspace) -> float:
    """A verifier may wait for much longer than it computes, so gold's CPU time gives no limit for a mutant."""
    grader = tree_grader(task)
    started = time.monotonic()
    workspace.run(grader.install_tests(task.gold), grader.command(), workspace.limits.seconds)
    return round(time.monotonic() - started, 1)
