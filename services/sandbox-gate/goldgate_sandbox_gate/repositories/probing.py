"""Running probes on gold and on each survivor, and reading what their assertions saw."""

import ast
import json
import re
import shlex
from collections.abc import Sequence
from contextlib import suppress

from pydantic import ValidationError

from goldgate_contracts import jobs, probes
from goldgate_contracts.diffs import paths_of, sections
from goldgate_contracts.evidence import Call, Difference, Observation
from goldgate_contracts.probes import Probe, place_of
from goldgate_contracts.tasks import File, Solution
from goldgate_sandbox_gate.repositories.workspace import Script, Workspace, argument

MAX_DIFFERENCES = 60
_TRIAL_SECONDS = {"varied": 2.0, "related": 2.0}
"""The CPU time in which gold tries as many probes of a kind as it can."""
_OBSERVED = "/tmp/goldgate-observed"

Observations = dict[str, Observation]


def compare(workspace: Workspace, job: jobs.ComparePatches) -> jobs.SurvivorsCompared:
    """Gold first tries the probes. Those that reach its change run again on gold, and then on each survivor."""

    def observe(solution: Solution, chosen: Sequence[Probe], budget: float | None = None) -> Observations:
        script, used = workspace.with_tests(solution), {probe.file for probe in chosen}
        files = [
            File(
                path=file.path,
                text=probes.without_other_tests(
                    probes.with_probes(file.text or "", [probe for probe in chosen if probe.file == file.path])
                ),
            )
            for file in job.files
            if file.path in used
        ]
        script.write([*files, File(path=probes.RUNTIME_FILE, text=probes.runtime())], "grader_failed")
        if budget:
            script.add(f"export GOLDGATE_WATCHED={shlex.quote(json.dumps(job.watched))} GOLDGATE_BUDGET={budget}")
        return _run(workspace, script, [file.path for file in files], job.seconds)

    gold, first = workspace.task.gold, Observations()
    groups = {
        kind: group
        for kind in _TRIAL_SECONDS
        if (group := [probe for probe in job.probes if (probe.origin == "related") == (kind == "related")])
    }
    for kind, group in groups.items():
        first |= observe(gold, group, _TRIAL_SECONDS[kind])
    useful = [probe for probe in job.probes if _is_useful(probe, first)]
    if not useful:
        return jobs.SurvivorsCompared(
            calls=(), differences=((),) * len(job.solutions), probes=0, executions=len(groups)
        )
    steady = {place: seen for place, seen in observe(gold, useful).items() if first.get(place) == seen}
    differing = [
        [(place, seen) for place, seen in observe(solution, useful).items() if steady.get(place, seen) != seen]
        for solution in job.solutions
    ]
    places = sorted({place for each in differing for place, _ in each[:MAX_DIFFERENCES]})
    return jobs.SurvivorsCompared(
        calls=tuple(Call(arguments=place, gold=steady[place]) for place in places),
        differences=tuple(
            tuple(Difference(call=places.index(place), candidate=seen) for place, seen in each[:MAX_DIFFERENCES])
            for each in differing
        ),
        probes=len({place_of(place)[0] for place in steady}),
        executions=len(groups) + 1 + len(job.solutions),
    )


def run_witness(workspace: Workspace, patch: str, solution: Solution, seconds: float) -> Observation | None:
    """Applies a patch that `witness_patch` wrote, and returns what its one expectation saw."""
    added = "\n".join(next(sections(patch)).added)
    opening = re.search(r"Probe\('(\w+)', expect=(\(.*?\))(, returns=.*)?\) as goldgate:", added)
    if not opening:
        return None
    (site, visit, _), file = ast.literal_eval(opening[2]), paths_of(patch)[0]
    script = workspace.with_tests(solution)
    workspace.apply(script, patch)
    script.add(f"sed -i -E '/_goldgate_/! s/def test/def off_test/' {argument(file)}")
    return _run(workspace, script, [file], seconds).get(f"{opening[1]}|{site}|{visit}")


def _is_useful(probe: Probe, seen: Observations) -> bool:
    """Gold got as far as an assertion or the end. A test from elsewhere must also have reached gold's change."""
    ending = seen.get(f"{probe.id}|end|0")
    finished = ending is not None and (ending.how == "returned" or f"{probe.id}|0|0" in seen)
    return finished and (probe.origin != "related" or f"{probe.id}|reached|0" in seen)


def _run(workspace: Workspace, script: Script, files: Sequence[str], seconds: float) -> Observations:
    script.add(f'export GOLDGATE_OBSERVED={_OBSERVED} PYTHONHASHSEED=0 PYTHONPATH="${{PYTHONPATH:+$PYTHONPATH:}}$PWD"')
    script.add("export PYTEST_ADDOPTS=--continue-on-collection-errors")
    ran = workspace.run(script, workspace.command_for(files), seconds, collect={"observed": _OBSERVED})
    seen = {}
    for line in (ran.text("observed") or "").split("\n"):
        with suppress(ValueError, TypeError, AttributeError, ValidationError):
            place, how, text = json.loads(line)
            place_of(place)
            seen[place] = Observation(text=text, how=how)
    return seen
