"""Runs the probes of a Go task on gold and on each survivor.

A package's probes are compiled into one test program, and each runs in a process of its own, since a panic ends a
process. Gold's first run measures coverage, so that a survivor gets only the probes that reach its change.
"""

import posixpath
import re
import shlex
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from goldgate_contracts.evidence import Call, Difference, Observation
from goldgate_contracts.jobs import gate_builds as jobs
from goldgate_contracts.kinds import go_probes
from goldgate_contracts.probes import ENDS, FAILS, Probe
from goldgate_contracts.tasks import File, Solution
from goldgate_sandbox_gate.graders.tree import TreeGrader
from goldgate_sandbox_gate.kinds.repository.go_reports import can_be_the_answer, observation_of, pass_or_failure
from goldgate_sandbox_gate.running.scripts import argument
from goldgate_sandbox_gate.running.workspace import Workspace

_BUILDS = 4
"""A changed literal may not fit its type. Those probes are taken out, and the rest are built again."""
_SECONDS_EACH = 5
_SECONDS_IN_ALL = 30
_MAX_DIFFERENCES = 20
_MARK = "@goldgate-probe"
_RESULT = re.compile(rf"^{_MARK} (\w+) (\d+)\n(.*?)\n{_MARK} blocks\n(.*?){_MARK} end$", re.MULTILINE | re.DOTALL)
_BLOCK = re.compile(r"^\S*/([^/\s]+):((\d+)\.\d+,(\d+)\.\d+) \d+ (\d+)$", re.MULTILINE)
_RUN_EACH = f"""
run_each() {{
    deadline=$(($(date +%s) + {_SECONDS_IN_ALL}))
    for name; do
        [ "$(date +%s)" -le $deadline ] || break
        : > /tmp/goldgate-blocks
        /tmp/goldgate.test -test.run "^$name\\$" -test.timeout {_SECONDS_EACH}s $cover > /tmp/goldgate-said 2>&1
        printf '\\n{_MARK} %s %s\\n' "$name" $?
        head -c 4000 /tmp/goldgate-said
        printf '\\n{_MARK} blocks\\n'
        [ -z "$cover" ] || grep -F "$watched" /tmp/goldgate-blocks
        echo '{_MARK} end'
    done
}}
"""


class Block(NamedTuple):
    """A run of statements without a branch, which Go's coverage counts as one."""

    file_name: str
    lines: range
    position: str


class Result(NamedTuple):
    seen: Observation | None
    blocks: Mapping[Block, bool]
    """Whether the probe ran each block of the watched files."""


def compare(grader: TreeGrader, workspace: Workspace, job: jobs.CompareGoPatches) -> jobs.GoPatchesCompared:
    prober = _Prober(grader, workspace, job)
    first = prober.run_on_gold()
    usable = [probe for probe, (seen, _) in first.items() if seen and seen.how != "raised"]
    second, _ = prober.run(job.task.gold, usable)
    steady = {probe: seen for probe, (seen, _) in second.items() if seen and seen == first[probe].seen}

    def comparable(probe: Probe, seen: Observation) -> Observation:
        return seen if can_be_the_answer(steady[probe]) else pass_or_failure(seen)

    gold = {probe: comparable(probe, seen) for probe, seen in steady.items()}
    answers, reached = [], []
    for edited in job.solutions:
        blocks = {block for result in first.values() for block in result.blocks if _is_changed(block, edited)}
        ran = {probe: {block for block in blocks if first[probe].blocks.get(block)} for probe in gold}
        results, _ = prober.run(edited.solution, [probe for probe in gold if ran[probe] or not blocks])
        answers.append({probe: comparable(probe, seen) for probe, (seen, _) in results.items() if seen})
        reached.append(bool(answers[-1]) and blocks <= {block for probe in answers[-1] for block in ran[probe]})

    strongest_first = sorted(gold, key=lambda probe: (gold[probe].text != ENDS, gold[probe].text == FAILS))
    differing = [
        [probe for probe in strongest_first if answer.get(probe, gold[probe]) != gold[probe]] for answer in answers
    ]
    listed = list(dict.fromkeys(probe for probes in differing for probe in probes[:_MAX_DIFFERENCES]))
    return jobs.GoPatchesCompared(
        calls=tuple(Call(arguments=f"{probe.id}|end|0", gold=gold[probe]) for probe in listed),
        differences=tuple(
            tuple(Difference(call=at, candidate=answer[probe]) for at, probe in enumerate(listed) if probe in probes)
            for answer, probes in zip(answers, differing, strict=True)
        ),
        unanswered=tuple(tuple(at for at, probe in enumerate(listed) if probe not in answer) for answer in answers),
        probes=len(gold),
        reached=tuple(reached),
        executions=prober.executions,
    )


def run_witness(
    grader: TreeGrader, workspace: Workspace, patch: str, solution: Solution, seconds: float
) -> Observation | None:
    """Apply a patch that `witness_patch` wrote, and return what its test reported."""
    path, source = go_probes.added_test(patch) or ("", "")
    script = grader.install_tests(solution)
    script.apply(patch)
    script.add(_RUN_EACH)
    command = _command(posixpath.dirname(path), [go_probes.name_in(source)], watched=())
    seen = next((result.seen for _, result in _results(workspace.run(script, command, seconds).output)), None)
    return pass_or_failure(seen) if seen and go_probes.ONLY_PASSING_COUNTS in patch else seen


class _Prober:
    def __init__(self, grader: TreeGrader, workspace: Workspace, job: jobs.CompareGoPatches) -> None:
        self._grader = grader
        self._workspace = workspace
        self._job = job
        self.executions = 0

    def run_on_gold(self) -> dict[Probe, Result]:
        watched = sorted({edited.path for edited in self._job.solutions if edited.path})
        results: dict[Probe, Result] = {}
        pending = list(self._job.probes)
        for _ in range(_BUILDS):
            found, refused = self.run(self._job.task.gold, pending, watched)
            results |= found
            folders = {_folder(probe) for probe in refused}
            pending = [probe for probe in pending if _folder(probe) in folders and probe not in refused]
        return results

    def run(
        self, solution: Solution, probes: Sequence[Probe], watched: Collection[str] = ()
    ) -> tuple[dict[Probe, Result], set[Probe]]:
        """Return the results, and the probes in which the compiler found an error."""
        if not probes:
            return {}, set()
        named = {go_probes.name_in(probe.source): probe for probe in probes}
        texts = {file.path: file.text or "" for file in self._job.files}
        for name, probe in named.items():
            # With this directive, the compiler's errors name the probe in place of the file.
            texts[probe.file] = go_probes.appended(texts[probe.file], f"//line {name}.go:1\n{probe.source}")
        script = self._grader.install_tests(solution)
        script.write([File(path=path, text=text) for path, text in texts.items()], "grader_failed")
        script.add(_RUN_EACH)
        commands = (
            _command(folder, [name for name, probe in named.items() if _folder(probe) == folder], watched)
            for folder in dict.fromkeys(map(_folder, probes))
        )
        self.executions += 1
        output = self._workspace.run(script, "\n".join(commands), self._job.seconds).output
        results = {named[name]: result for name, result in _results(output) if name in named}
        blamed = re.findall(r"^(?:\S*/)?(\w+)\.go:\d+:", output, re.MULTILINE)
        return results, {named[name] for name in blamed if name in named} - results.keys()


def _command(folder: str, names: Sequence[str], watched: Collection[str]) -> str:
    """With `watched` files, each probe also prints their blocks, and whether it ran them."""
    build = ["go", "test", "-c", "-vet=off", "-gcflags=-e", "-o", "/tmp/goldgate.test"]
    settings = "cover="
    if watched:
        packages = {posixpath.relpath(f"/{posixpath.dirname(path)}", f"/{folder}") for path in watched}
        build.append(f"-coverpkg={','.join(f'./{package}' for package in sorted(packages))}")
        file_names = "\n".join(f"/{posixpath.basename(path)}:" for path in watched)
        settings = f"cover=-test.coverprofile=/tmp/goldgate-blocks watched={shlex.quote(file_names)}"
    return f"(cd {argument(folder)} && {shlex.join(build)} && {settings} && run_each {shlex.join(names)})"


def _results(output: str) -> Iterator[tuple[str, Result]]:
    for name, exit_code, said, listing in _RESULT.findall(output):
        blocks = {
            Block(file_name, range(int(first), int(last) + 1), position): count != "0"
            for file_name, position, first, last, count in _BLOCK.findall(listing)
        }
        yield name, Result(observation_of(int(exit_code), said), blocks)


def _is_changed(block: Block, edited: jobs.EditedFile) -> bool:
    return block.file_name == posixpath.basename(edited.path) and any(line in block.lines for line in edited.lines)


def _folder(probe: Probe) -> str:
    return posixpath.dirname(probe.file)
