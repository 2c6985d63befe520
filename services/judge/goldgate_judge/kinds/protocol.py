"""What the judge needs from each kind of task."""

from typing import Protocol, TypeVar

from goldgate_contracts.jobs import judge as jobs

DifferencesJob = TypeVar("DifferencesJob")


class KindJudge(Protocol[DifferencesJob]):
    @property
    def job_type(self) -> type[DifferencesJob]:
        """The job that carries the differences from gold that the sandbox-gate saw on a task of this kind."""

    def judge(self, job: DifferencesJob) -> jobs.DifferencesJudged:
        """Decide by fixed rules which difference, if any, shows that each surviving solution is wrong."""
