"""Running probes on gold and on each survivor, and reading what their assertions saw."""

import ast
import json
import shlex
from collections import defaultdict
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError

from goldgate_contracts import jobs, probes
from goldgate_contracts.diffs import paths_of
from goldgate_contracts.evidence import Call, Difference, Observation
from goldgate_contracts.probes import Probe, place_of
from goldgate_contracts.tasks import File, Solution
from goldgate_sandbox_gate.repositories import splitting
from goldgate_sandbox_gate.repositories.workspace import Script, Workspace, argument

MAX_DIFFERENCES = 60
_TRIAL_SECONDS = 2
"""The CPU time in which gold tries as many probes of one origin as it can, before cold runs."""
_SPLIT_SECONDS = 8, 4
"""The CPU time for the task's own tests and their variations, and then for related tests, forks included."""
_OBSERVED = "/dev/shm/goldgate-observed"
_GOLD, _CONTROL = "", "-1"

Observations = dict[str, Observation]


class Probed(NamedTuple):
    steady: Observations
    """What gold saw twice."""
    seen: list[Observations]
    """What each survivor saw."""
    executions: int = 0


def compare(workspace: Workspace, job: jobs.ComparePatches) -> jobs.SurvivorsCompared:
    prober = _Prober(workspace, job)
    parts = [*([prober.in_forks()] if job.swaps else []), *([prober.cold()] if job.solutions else [])]
    differing = [
        [
            (Call(arguments=place, gold=steady[place]), result)
            for place, result in seen.items()
            if steady.get(place, result) != result
        ][:MAX_DIFFERENCES]
        for steady, survivors, _ in parts
        for seen in survivors
    ]
    calls = {call: at for at, call in enumerate(dict.fromkeys(call for each in differing for call, _ in each))}
    return jobs.SurvivorsCompared(
        calls=tuple(calls),
        differences=tuple(
            tuple(Difference(call=calls[call], candidate=result) for call, result in each) for each in differing
        ),
        probes=len({place_of(place)[0] for part in parts for place in part.steady}),
        executions=sum(part.executions for part in parts),
    )


class _Prober:
    def __init__(self, workspace: Workspace, job: jobs.ComparePatches) -> None:
        self._workspace, self._job = workspace, job
        self._groups = [[probe for probe in job.probes if (probe.origin == "related") == far] for far in (False, True)]

    def in_forks(self) -> Probed:
        job, seen = self._job, defaultdict[str, Observations](dict)
        for group, seconds in zip(self._groups, _SPLIT_SECONDS, strict=True):
            if group:
                script, files = self._prepare(group)
                share = seconds / len(job.swaps) / 30
                plan = {"total": seconds, "per_test": seconds / 8, "share": 0, "share_per_test": share, "per_fork": 2}
                swaps = dict(enumerate(job.swaps))
                splitting.install(script, job.sources, swaps, files, lambda _: True, probing=True, **plan)
                script.add(f"export GOLDGATE_BUDGET={seconds}")
                for variant, observations in self._run(script, files).items():
                    seen[variant] |= observations
        steady = {place: result for place, result in seen[_GOLD].items() if seen[_CONTROL].get(place, result) == result}
        return Probed(steady, [seen[str(number)] for number in range(len(job.swaps))], len(job.swaps))

    def cold(self) -> Probed:
        """Gold first tries the probes. Those that reach its change run again on gold, and then on each survivor."""
        job, gold, first = self._job, self._workspace.task.gold, Observations()
        groups = list(filter(None, self._groups))
        for group in groups:
            script, files = self._prepare(group)
            watched = shlex.quote(json.dumps(job.watched))
            script.add(f"export GOLDGATE_WATCHED={watched} GOLDGATE_BUDGET={_TRIAL_SECONDS}")
            first |= self._run(script, files)[_GOLD]
        if not (useful := [probe for probe in job.probes if _is_useful(probe, first)]):
            return Probed({}, [{}] * len(job.solutions), len(groups))
        second, *seen = (self._run(*self._prepare(useful, solution))[_GOLD] for solution in (gold, *job.solutions))
        steady = {place: result for place, result in second.items() if first.get(place) == result}
        return Probed(steady, seen, len(groups) + 1 + len(seen))

    def _prepare(self, chosen: Sequence[Probe], solution: Solution | None = None) -> tuple[Script, list[File]]:
        script = self._workspace.with_tests(solution or self._workspace.task.gold)
        files = [
            File(path=file.path, text=probes.without_other_tests(probes.with_probes(file.text or "", own)))
            for file in self._job.files
            if (own := [probe for probe in chosen if probe.file == file.path])
        ]
        script.write([*files, File(path=probes.RUNTIME_FILE, text=probes.runtime())], "grader_failed")
        return script, files

    def _run(self, script: Script, files: Sequence[File]) -> Mapping[str, Observations]:
        return _run(self._workspace, script, [file.path for file in files], self._job.seconds)


def run_witness(workspace: Workspace, patch: str, solution: Solution, seconds: float) -> Observation | None:
    """Applies a patch that `witness_patch` wrote, and returns what its one expectation saw."""
    if not (opening := probes.OPENING.search(patch)):
        return None
    (site, visit, _), file = ast.literal_eval(opening[2]), paths_of(patch)[0]
    script = workspace.with_tests(solution)
    workspace.apply(script, patch)
    script.add(f"sed -i -E '/_goldgate_/! s/def test/def off_test/' {argument(file)}")
    return _run(workspace, script, [file], seconds)[_GOLD].get(f"{opening[1]}|{site}|{visit}")


def _is_useful(probe: Probe, seen: Observations) -> bool:
    """Gold got as far as an assertion or the end. A test from elsewhere must also have reached gold's change."""
    ending = seen.get(f"{probe.id}|end|0")
    finished = ending is not None and (ending.how == "returned" or f"{probe.id}|0|0" in seen)
    return finished and (probe.origin != "related" or f"{probe.id}|reached|0" in seen)


def _run(workspace: Workspace, script: Script, files: Sequence[str], seconds: float) -> Mapping[str, Observations]:
    """By variant. A run without forks has only gold's."""
    script.import_from_tree()
    script.add(f"export GOLDGATE_OBSERVED={_OBSERVED} PYTHONHASHSEED=0 PYTEST_ADDOPTS=--continue-on-collection-errors")
    ran = workspace.run(script, workspace.command_for(files), seconds, collect={"observed": _OBSERVED})
    seen = defaultdict[str, Observations](dict)
    for line in (ran.text("observed") or "").split("\n"):
        with suppress(ValueError, TypeError, AttributeError, ValidationError):
            variant, place, how, text = json.loads(line)
            place_of(place)
            seen[variant][place] = Observation(text=text, how=how)
    return seen
