"""Runs probes and witnesses as tests that are added to the verifier, so that they have its Python and its libraries."""

import ast
from collections.abc import Mapping
from pathlib import Path

from pydantic import BaseModel, ValidationError

from goldgate_contracts.evidence import Call, Difference, Observation
from goldgate_contracts.jobs.gate import SurvivorsCompared
from goldgate_contracts.jobs.gate_machines import ProbeMachines
from goldgate_contracts.machine_states import PROBE_CALL, call_of_site, site_of_call
from goldgate_contracts.tasks import RepositoryTask, Solution
from goldgate_sandbox_gate.graders import tree_grader
from goldgate_sandbox_gate.kinds.machine.recorder import SEEN_FILE
from goldgate_sandbox_gate.running.workspace import Workspace

_GOLD_SECONDS = 15
"""No probe starts on gold after this long. Other solutions get more, so that a slower one answers them all."""
_SOLUTION_SECONDS = 45
_SECONDS_EACH = 20


class _Record(BaseModel):
    """One line that the recorder wrote."""

    probe: str
    seen: dict[int, str]
    visited: list[int]
    raised: str | None

    def at(self, site: int) -> Observation | None:
        if self.raised:
            return Observation(text=self.raised, how="raised")
        if site not in self.visited:
            return Observation(text="[]")
        return Observation(text=self.seen[site]) if site in self.seen else None


def probe_machines(job: ProbeMachines, workspace: Workspace) -> SurvivorsCompared:
    def run(solution: Solution, sources: Mapping[str, str], budget: float) -> dict[str, _Record]:
        return _run(job.task, workspace, solution, sources, budget, job.seconds)

    sources = {probe.name: probe.source for probe in job.probes}
    first = run(job.task.gold, sources, _GOLD_SECONDS)
    sources = {name: source for name, source in sources.items() if name in first and not first[name].raised}
    again = run(job.task.gold, sources, _SOLUTION_SECONDS) if sources else {}
    calls = [
        Call(arguments=call_of_site(name, site), gold=Observation(text=text))
        for name, record in again.items()
        for site, text in record.seen.items()
        if name in sources and not record.raised and first[name].seen.get(site) == text and _is_plain(text)
    ]
    places = [site_of_call(call.arguments) for call in calls]
    answers = []
    for solution in job.solutions:
        records = run(solution, sources, _SOLUTION_SECONDS) if calls else {}
        answers.append([records[name].at(site) if name in records else None for name, site in places])
    return SurvivorsCompared(
        calls=tuple(calls),
        differences=tuple(
            tuple(
                Difference(call=at, candidate=seen) for at, seen in enumerate(given) if seen and seen != calls[at].gold
            )
            for given in answers
        ),
        unanswered=tuple(tuple(at for at, seen in enumerate(given) if not seen) for given in answers),
        probes=len({name for name, _ in places}),
        executions=1 + bool(sources) + (len(job.solutions) if calls else 0),
    )


def run_witness(
    task: RepositoryTask, workspace: Workspace, test: str, solution: Solution, seconds: float
) -> Observation | None:
    """Return what the witness sees, by running it with a recording in the place of its last statement."""
    recording = (
        test.rpartition("\n    assert ")[0] + f"\n    for value in goldgate_seen:\n        {PROBE_CALL}(0, value)"
    )
    record = _run(task, workspace, solution, {"witness": recording}, _SOLUTION_SECONDS, seconds).get("witness")
    return record.at(0) if record else None


def _run(
    task: RepositoryTask,
    workspace: Workspace,
    solution: Solution,
    sources: Mapping[str, str],
    budget: float,
    seconds: float,
) -> dict[str, _Record]:
    recorder = Path(__file__).with_name("recorder.py").read_text(encoding="utf-8")
    tests = [
        task.appended_tests,
        f"goldgate = {{}}\nexec({recorder!r}, goldgate)\n{PROBE_CALL} = goldgate['see']",
        *(f"@goldgate['recorded']({name!r}, {budget}, {_SECONDS_EACH})\n{source}" for name, source in sources.items()),
    ]
    grader = tree_grader(task.model_copy(update={"appended_tests": "\n\n\n".join(tests) + "\n"}))
    script = grader.install_tests(solution)
    script.collected["seen"] = SEEN_FILE
    lines = workspace.run(script, grader.command(), seconds + budget + _SECONDS_EACH).text("seen") or ""
    try:
        records = [_Record.model_validate_json(line) for line in lines.split("\n")[:-1]]
    except ValidationError:
        return {}  # The solution has written to the file.
    return {record.probe: record for record in records}


def _is_plain(text: str) -> bool:
    try:
        ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError, RecursionError):
        return False
    return True
