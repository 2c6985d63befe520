"""Runs probes on gold and on each survivor, and reads what their assertions saw."""

import ast
import json
import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError

from goldgate_contracts import probes
from goldgate_contracts.diffs import paths_of
from goldgate_contracts.evidence import Call, Difference, Observation
from goldgate_contracts.jobs import gate as jobs
from goldgate_contracts.probes import Probe, place_of
from goldgate_contracts.tasks import File, Solution
from goldgate_sandbox_gate.graders.tree import TreeGrader
from goldgate_sandbox_gate.kinds.repository import splitting
from goldgate_sandbox_gate.running.scripts import Script, argument
from goldgate_sandbox_gate.running.workspace import Workspace

MAX_DIFFERENCES = 60
_TRIAL_SECONDS = 2
"""Before cold runs, gold has this much CPU time to try as many probes of one origin as it can."""
_SPLIT_SECONDS = 8, 4
"""The CPU time for the task's own tests and their variations, and then for related tests, forks included."""
_OBSERVED = "/dev/shm/goldgate-observed"
_GOLD = ""
_CONTROL = "-1"
"""The variant that the process itself reports as, and that of a fork which runs gold again."""

Observations = dict[str, Observation]


class Probed(NamedTuple):
    steady: Observations
    """The observations that were the same in two runs of gold."""
    seen: list[Observations]
    """The observations of each survivor."""
    executions: int = 0


def compare(grader: TreeGrader, workspace: Workspace, job: jobs.ComparePatches) -> jobs.SurvivorsCompared:
    prober = _Prober(grader, workspace, job)
    parts = []
    if job.swaps:
        parts.append(prober.in_forks())
    if job.solutions:
        parts.append(prober.cold())
    differing = [
        [
            (Call(arguments=place, gold=steady[place]), result)
            for place, result in seen.items()
            if steady.get(place, result) != result
        ][:MAX_DIFFERENCES]
        for steady, survivors, _ in parts
        for seen in survivors
    ]
    distinct_calls = dict.fromkeys(call for survivor in differing for call, _ in survivor)
    calls = {call: position for position, call in enumerate(distinct_calls)}
    return jobs.SurvivorsCompared(
        calls=tuple(calls),
        differences=tuple(
            tuple(Difference(call=calls[call], candidate=result) for call, result in survivor) for survivor in differing
        ),
        unanswered=tuple(
            tuple(
                position
                for call, position in calls.items()
                if seen.get(call.arguments) != call.gold and call not in dict(listed)
            )
            for seen, listed in zip((seen for part in parts for seen in part.seen), differing, strict=True)
        ),
        probes=len({place_of(place)[0] for part in parts for place in part.steady}),
        executions=sum(part.executions for part in parts),
    )


class _Prober:
    def __init__(self, grader: TreeGrader, workspace: Workspace, job: jobs.ComparePatches) -> None:
        self._grader = grader
        self._workspace = workspace
        self._job = job
        self._groups = [
            [probe for probe in job.probes if probe.origin != "related"],
            [probe for probe in job.probes if probe.origin == "related"],
        ]

    def in_forks(self) -> Probed:
        job = self._job
        seen = defaultdict[str, Observations](dict)
        for group, seconds in zip(self._groups, _SPLIT_SECONDS, strict=True):
            if group:
                script, files = self._prepare(group)
                share = seconds / len(job.swaps) / 30
                plan = splitting.ForkPlan(
                    total=seconds, per_test=seconds / 8, per_fork=2, share=0, share_per_test=share, probing=True
                )
                splitting.install(script, job.sources, dict(enumerate(job.swaps)), files, lambda _: True, plan)
                script.add(f"export GOLDGATE_BUDGET={seconds}")
                for variant, observations in self._run(script, files).items():
                    seen[variant] |= observations
        steady = {place: result for place, result in seen[_GOLD].items() if seen[_CONTROL].get(place, result) == result}
        return Probed(steady, [seen[str(number)] for number in range(len(job.swaps))], len(job.swaps))

    def cold(self) -> Probed:
        """Gold first tries the probes. Those that reach its change run again on gold, and then on each survivor."""
        job = self._job
        gold = job.task.gold
        first = Observations()
        groups = list(filter(None, self._groups))
        for group in groups:
            script, files = self._prepare(group)
            watched = shlex.quote(json.dumps(job.watched))
            script.add(f"export GOLDGATE_WATCHED={watched} GOLDGATE_BUDGET={_TRIAL_SECONDS}")
            first |= self._run(script, files)[_GOLD]
        if not (useful := [probe for probe in job.probes if _is_useful(probe, first)]):
            return Probed({}, [{} for _ in job.solutions], len(groups))
        second, *seen = (self._run(*self._prepare(useful, solution))[_GOLD] for solution in (gold, *job.solutions))
        steady = {place: result for place, result in second.items() if first.get(place) == result}
        return Probed(steady, seen, len(groups) + 1 + len(seen))

    def _prepare(self, chosen: Sequence[Probe], solution: Solution | None = None) -> tuple[Script, list[File]]:
        script = self._grader.install_tests(solution or self._job.task.gold)
        files = [
            File(path=file.path, text=probes.without_other_tests(probes.with_probes(file.text or "", own)))
            for file in self._job.files
            if (own := [probe for probe in chosen if probe.file == file.path])
        ]
        script.write([*files, File(path=probes.RUNTIME_FILE, text=probes.runtime())], "grader_failed")
        return script, files

    def _run(self, script: Script, files: Sequence[File]) -> Mapping[str, Observations]:
        return _run(self._grader, self._workspace, script, [file.path for file in files], self._job.seconds)


def run_witness(
    grader: TreeGrader, workspace: Workspace, patch: str, solution: Solution, seconds: float
) -> Observation | None:
    """Apply a patch that `witness_patch` wrote, and return what its one expectation saw."""
    if not (opening := probes.OPENING.search(patch)):
        return None
    site, visit, _ = ast.literal_eval(opening[2])
    file = paths_of(patch)[0]
    script = grader.install_tests(solution)
    script.apply(patch)
    script.add(f"sed -i -E '/_goldgate_/! s/def test/def off_test/' {argument(file)}")
    return _run(grader, workspace, script, [file], seconds)[_GOLD].get(f"{opening[1]}|{site}|{visit}")


def _is_useful(probe: Probe, seen: Observations) -> bool:
    """Say whether gold got as far as an assertion or the end. A related test must also have reached gold's change."""
    ending = seen.get(f"{probe.id}|end|0")
    finished = ending is not None and (ending.how == "returned" or f"{probe.id}|0|0" in seen)
    return finished and (probe.origin != "related" or f"{probe.id}|reached|0" in seen)


def _run(
    grader: TreeGrader, workspace: Workspace, script: Script, files: Sequence[str], seconds: float
) -> Mapping[str, Observations]:
    """Return the observations of each variant. In a run without forks they are all under `_GOLD`."""
    script.import_from_tree()
    script.add(f"export GOLDGATE_OBSERVED={_OBSERVED} PYTHONHASHSEED=0 PYTEST_ADDOPTS=--continue-on-collection-errors")
    script.collected["observed"] = _OBSERVED
    ending = workspace.run(script, grader.command_for(files), seconds)
    seen = defaultdict[str, Observations](dict)
    for line in (ending.text("observed") or "").split("\n"):
        with suppress(ValueError, TypeError, AttributeError, ValidationError):
            variant, place, how, text = json.loads(line)
            place_of(place)  # This raises an error for a line that the solution has garbled.
            seen[variant][place] = Observation(text=text, how=how)
    return seen
