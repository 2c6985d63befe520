"""Runs probes on gold and on each survivor, and reads what their assertions saw."""

import ast
import json
import shlex
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from pydantic import ValidationError

from goldgate_contracts import probes
from goldgate_contracts.diffs import paths_of
from goldgate_contracts.evidence import Call, Difference, Observation, Swap
from goldgate_contracts.jobs import gate as jobs
from goldgate_contracts.probes import Probe, place_of
from goldgate_contracts.tasks import File, Solution
from goldgate_sandbox_gate.graders.tree import TreeGrader
from goldgate_sandbox_gate.kinds.repository import splitting
from goldgate_sandbox_gate.running.scripts import NOTHING, Script, argument
from goldgate_sandbox_gate.running.workspace import Workspace

MAX_DIFFERENCES = 60
_TRIAL_SECONDS = 5, 2
"""Before cold runs, gold has this much CPU time for the probes that are aimed at the fix, and then for the others."""
_UNPATCHED_SECONDS = 10
_SECONDS_ON_THE_FIX = 12
_SECONDS_BESIDE_THE_FIX = 3
_SECONDS_FOR_OLD_BEHAVIOUR = 4
"""These three are CPU time for runs with forks. The first two are for the probes that are aimed at the fix."""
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
        [(place, steady[place], result) for place, result in seen.items() if steady.get(place, result) != result]
        for steady, survivors, _ in parts
        for seen in survivors
    ]
    unpatched = prober.unpatched({place_of(place)[0] for survivor in differing for place, _, _ in survivor})
    listed = [
        _most_telling([(Call(arguments=at, gold=gold, unpatched=unpatched.get(at)), seen) for at, gold, seen in found])
        for found in differing
    ]
    distinct_calls = dict.fromkeys(call for survivor in listed for call, _ in survivor)
    calls = {call: position for position, call in enumerate(distinct_calls)}
    return jobs.SurvivorsCompared(
        calls=tuple(calls),
        differences=tuple(
            tuple(Difference(call=calls[call], candidate=result) for call, result in survivor) for survivor in listed
        ),
        unanswered=tuple(
            tuple(
                position
                for call, position in calls.items()
                if seen.get(call.arguments) != call.gold and call not in dict(own)
            )
            for seen, own in zip((seen for part in parts for seen in part.seen), listed, strict=True)
        ),
        probes=len({place_of(place)[0] for part in parts for place in part.steady}),
        executions=sum(part.executions for part in parts) + bool(calls),
    )


def _most_telling(differences: list[tuple[Call, Observation]]) -> list[tuple[Call, Observation]]:
    """Keep a few. Assertions that gold passes come first, and within each group what gold's patch changes."""

    def order(difference: tuple[Call, Observation]) -> tuple[bool, bool, bool, bool]:
        call, result = difference
        gold = call.gold
        return gold.how == "raised", gold.text != probes.HOLDS, result != call.unpatched, gold == call.unpatched

    return sorted(differences, key=order)[:MAX_DIFFERENCES]


class _Prober:
    def __init__(self, grader: TreeGrader, workspace: Workspace, job: jobs.ComparePatches) -> None:
        self._grader = grader
        self._workspace = workspace
        self._job = job
        own_files = grader.test_paths()
        self._aimed = [
            each for each in job.probes if each.file in own_files and each.origin not in probes.OLD_BEHAVIOUR
        ]
        aimed_ids = {probe.id for probe in self._aimed}
        self._old = self._that_can_start([probe for probe in job.probes if probe.id not in aimed_ids])

    def _that_can_start(self, group: list[Probe]) -> list[Probe]:
        """One file can keep a runner from starting at all, as one that needs another database does. Leave it out."""
        first_of_each_file = list({probe.file: probe for probe in reversed(group)}.values())
        if len(first_of_each_file) < 2 or self._run(*self._prepare(first_of_each_file)):
            return group
        starting = {probe.file for probe in first_of_each_file if self._run(*self._prepare([probe]))}
        return [probe for probe in group if probe.file in starting]

    def in_forks(self) -> Probed:
        job = self._job
        swaps = dict(enumerate(job.swaps))
        beside = {number: swaps[number] for number in job.beside_the_fix}
        on_the_fix = {number: swap for number, swap in swaps.items() if number not in beside}
        seen = defaultdict[str, Observations](dict)
        unsteady = set()
        for group, chosen, seconds in (
            (self._aimed, on_the_fix, _SECONDS_ON_THE_FIX),
            (self._aimed, beside, _SECONDS_BESIDE_THE_FIX),
            (self._old, swaps, _SECONDS_FOR_OLD_BEHAVIOUR),
        ):
            if group and chosen:
                observed = self._run_forks(group, chosen, seconds)
                for variant, observations in observed.items():
                    if variant in (_GOLD, _CONTROL):
                        unsteady |= {
                            at for at, result in observations.items() if seen[_GOLD].setdefault(at, result) != result
                        }
                    else:
                        seen[variant] |= observations
        steady = {place: result for place, result in seen[_GOLD].items() if place not in unsteady}
        return Probed(steady, [seen[str(number)] for number in swaps], len(swaps))

    def _run_forks(
        self, group: Sequence[Probe], swaps: Mapping[int, Swap], seconds: float
    ) -> Mapping[str, Observations]:
        script, files = self._prepare(group)
        share = seconds / len(swaps) / 30
        plan = splitting.ForkPlan(
            total=seconds, per_test=seconds / 8, per_fork=2, share=0, share_per_test=share, probing=True
        )
        splitting.install(script, self._job.sources, swaps, files, lambda _: True, plan)
        script.add(f"export GOLDGATE_BUDGET={seconds}")
        return self._run(script, files)

    def unpatched(self, ids: Collection[str]) -> Observations:
        """Run these probes with no patch at all, which shows whether a difference is about what gold changes."""
        if not ids:
            return {}
        script, files = self._prepare([probe for probe in self._job.probes if probe.id in ids], NOTHING)
        script.add(f"export GOLDGATE_BUDGET={_UNPATCHED_SECONDS}")
        return self._run(script, files)[_GOLD]

    def cold(self) -> Probed:
        """Gold first tries the probes. Those that are of use run again on gold, and then on each survivor."""
        job = self._job
        gold = job.task.gold
        first = Observations()
        groups = [
            (group, seconds) for group, seconds in zip((self._aimed, self._old), _TRIAL_SECONDS, strict=True) if group
        ]
        for group, seconds in groups:
            script, files = self._prepare(group)
            watched = shlex.quote(json.dumps(job.watched))
            script.add(f"export GOLDGATE_WATCHED={watched} GOLDGATE_BUDGET={seconds}")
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
    """Say whether gold got as far as an assertion or the end. An older test must also have reached a change."""
    ending = seen.get(f"{probe.id}|end|0")
    finished = ending is not None and (ending.how == "returned" or f"{probe.id}|0|0" in seen)
    return finished and (probe.origin not in ("related", "neighbour") or f"{probe.id}|reached|0" in seen)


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
