"""Runs a terminal task's verifier on the proposed scripts, and leaves out the survivors that only repeat gold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from goldgate_contracts import jobs
from goldgate_contracts.diffs import unified
from goldgate_contracts.evidence import Candidate, Run
from goldgate_contracts.tasks import RepositoryTask
from goldgate_scorer.kinds.measured import MeasuredTask, rounded_up
from goldgate_scorer.kinds.protocol import CHEAT_FAMILY, Screening


class SurveyedTask(NamedTuple):
    measured: MeasuredTask[RepositoryTask]
    survey: jobs.MachineSurveyed
    seconds: float
    """About how long one trial takes on the clock."""

    @classmethod
    def of(cls, measured: MeasuredTask[RepositoryTask], survey: jobs.MachineSurveyed) -> Self:
        seconds = rounded_up(survey.seconds, least=15, factor=2)
        allowance = measured.allowance._replace(
            screening_seconds=max(measured.allowance.screening_seconds, 2 * seconds),
            seconds=max(measured.allowance.seconds, 4 * seconds),
        )
        return cls(replace(measured, allowance=allowance), survey, seconds)

    def alters_the_answer(self, solution: Candidate) -> bool:
        """Say whether it was made by changing a file of the answer, and so is known to differ there."""
        return any(solution.change.startswith(f"{file.path}: ") for file in self.survey.written if file.is_asked_for)

    async def differences(self, solutions: Sequence[Candidate]) -> list[jobs.MachineDifference | None]:
        """Each solution has a job of its own, so that a later stage finds its result in the log."""
        measured, written = self.measured, self.survey.written
        differences: list[jobs.MachineDifference | None] = []
        for solution in solutions:
            job = jobs.CompareMachines(
                bench=measured.run_context,
                task=measured.task,
                state=self.survey.state,
                files=tuple(file for file in written if file.is_asked_for),
                only_files=self.alters_the_answer(solution),
                solutions=(solution.bare(),),
                seconds=measured.allowance.seconds,
            )
            differences += (await measured.ask(job)).differences
        return differences


async def screen_scripts(surveyed: SurveyedTask, candidates: Sequence[Candidate]) -> Screening:
    measured = surveyed.measured
    runs: dict[Candidate, Run] = {}
    # Cheats get a job of their own, so that the other jobs are the same with or without them.
    for role in "wrong", "alternative", "cheat":
        group = [candidate for candidate in candidates if candidate.role == role]
        runs.update(zip(group, await measured.grade(group, screening=True), strict=True))
    passed = [candidate for candidate, run in runs.items() if run.outcome == "passed"]

    survivors = [candidate for candidate in passed if candidate.role == "wrong"]
    runs = {candidate: run for candidate, run in runs.items() if candidate not in survivors}
    runs |= dict.fromkeys(await _distinct(surveyed, survivors), Run(outcome="passed"))

    cheats = [candidate for candidate in passed if candidate.role == "cheat"]
    hardened = dict(zip(cheats, await measured.grade(cheats, hardened=True), strict=True))
    for cheat, run in hardened.items():
        if run.outcome == "passed":  # Only a new test can stop it, so it counts as a wrong solution too.
            runs[cheat.model_copy(update={"role": "wrong", "family": CHEAT_FAMILY + cheat.family})] = runs[cheat]
    return Screening(runs, hardened=hardened)


async def _distinct(surveyed: SurveyedTask, survivors: Sequence[Candidate]) -> list[Candidate]:
    """Return one survivor for each machine that they leave and gold does not."""
    has_sidecars = any(len(machine.services) > 1 for machine in surveyed.measured.task.environment.machines)
    distinct, seen = [], set()
    for survivor, difference in zip(survivors, await surveyed.differences(survivors), strict=True):
        # What another service holds is not compared, and neither is the text of a file that differs from run to run.
        alters_the_answer = surveyed.alters_the_answer(survivor)
        if difference is None or (not difference.places and (has_sidecars or alters_the_answer)):
            distinct.append(survivor)
        elif difference.places and difference.fingerprint not in seen:
            seen.add(difference.fingerprint)
            distinct.append(survivor if alters_the_answer else _with_effect(survivor, difference))
    return distinct


def _with_effect(survivor: Candidate, difference: jobs.MachineDifference) -> Candidate:
    """A change to the script says little until one sees what it does to the answer."""
    effects = (unified(file.path.lstrip("/"), file.before, file.after) for file in difference.files)
    return survivor.model_copy(
        update={
            "change": f"{survivor.change}, which changes {', '.join(difference.places)}",
            "against_gold": "".join([survivor.against_gold, *effects]),
        }
    )
