"""From a request to the runs that answer it."""

import threading
from typing import TYPE_CHECKING, Any

from goldgate_contracts.base import Event
from goldgate_contracts.jobs import gate as jobs
from goldgate_contracts.tasks import Environment, RepositoryTask, SandboxName, Solution, Task
from goldgate_sandbox_gate.checking import check_function_test, check_repository_test
from goldgate_sandbox_gate.functions.kept import gold_parts_used_by_tests
from goldgate_sandbox_gate.functions.runs import FunctionRuns
from goldgate_sandbox_gate.registered import run_gate
from goldgate_sandbox_gate.repositories.probing import compare
from goldgate_sandbox_gate.repositories.runs import RepositoryRuns
from goldgate_sandbox_gate.repositories.splitting import screen
from goldgate_sandbox_gate.repositories.survey import survey
from goldgate_sandbox_gate.repositories.workspace import Workspace
from goldgate_sandbox_gate.sandboxes.bubblewrap_backend import BubblewrapBackend
from goldgate_sandbox_gate.sandboxes.building import Archives
from goldgate_sandbox_gate.sandboxes.protocol import Limits, SandboxError, Site
from goldgate_sandbox_gate.settings import SandboxGateSettings
from goldgate_sandbox_gate.standalone.bundling import bundle

if TYPE_CHECKING:
    from goldgate_sandbox_gate.sandboxes.docker_backend import DockerBackend


def limits_for(environment: Environment | None) -> Limits:
    """Their `seconds` are gold's. Every other limit on time is derived from what gold took."""
    settings = SandboxGateSettings.load()
    if environment is None:
        return Limits(settings.gold_seconds or 30, settings.memory_mb or 512, processes=32, disk_mb=64, output_mb=16)
    return Limits(settings.gold_seconds or 1800, settings.memory_mb or 4096, processes=512, disk_mb=2048, output_mb=64)


class Gate:
    def __init__(self, archives: Archives) -> None:
        self._archives = archives
        self._bubblewrap = BubblewrapBackend(archives)
        self._docker: DockerBackend | None = None
        self._opening = threading.Lock()

    def site(self, sandbox: SandboxName, environment: Environment | None) -> Site:
        """A gate that has only one back end uses it, whichever was asked for. The description says which."""
        backend = (
            self._open_docker() if (SandboxGateSettings.load().sandbox or sandbox) == "docker" else self._bubblewrap
        )
        site = backend.repository_site(environment) if environment else backend.function_site()
        limits = limits_for(environment)
        return site._replace(description=f"{site.description}, {limits.memory_mb} MB, {limits.seconds} s for gold")

    def work(self, job: Any) -> Event:
        match job:
            case jobs.PrepareEnvironment():
                return jobs.EnvironmentReady(description=self.site(job.sandbox, job.environment).description)
            case jobs.RunGate():
                environment = job.gate.environment
                site = self.site(job.sandbox or ("docker" if environment.image else "bwrap"), environment)
                return run_gate(job, site, limits_for(environment), self._archives)
            case jobs.BundleGrader():
                return bundle(job)
            case jobs.SurveyTree():
                return survey(self._workspace(job.bench, job.task))
            case jobs.ScreenPatches():
                return screen(self._workspace(job.bench, job.task), job)
            case jobs.ComparePatches():
                return compare(self._workspace(job.bench, job.task), job)
            case jobs.CompareSurvivors():
                return FunctionRuns(job.task, *self._bench(job.bench, None)).compare(job)
            case jobs.CheckTest(task=RepositoryTask() as task):
                return check_repository_test(job, self._workspace(job.bench, task))
            case jobs.CheckTest():
                return check_function_test(job, *self._bench(job.bench, None))
            case jobs.MeasureBaseline():
                return self._runs(job.bench, job.task).baseline()
            case jobs.CheckReward():
                return self._check_reward(job)
            case jobs.GradeCandidates():
                return self._runs(job.bench, job.task).grade(job)
            case jobs.RerunClaims():
                return self._runs(job.bench, job.task).rerun(job)
        raise TypeError(job)

    def stop(self) -> None:
        if self._docker:
            self._docker.sweep()

    def _check_reward(self, job: jobs.CheckReward) -> jobs.RewardChecked:
        empty = jobs.GradeCandidates(
            bench=job.bench,
            task=job.task,
            solutions=(Solution(),),
            seconds=job.seconds,
            excused=job.excused,
            hardened=True,
        )
        (nothing,) = self._runs(job.bench, job.task).grade(empty).runs
        parts = () if isinstance(job.task, RepositoryTask) else gold_parts_used_by_tests(job.task)
        return jobs.RewardChecked(nothing=nothing, gold_parts=parts, executions=1)

    def _runs(self, bench: jobs.RunContext, task: Task) -> FunctionRuns | RepositoryRuns:
        if isinstance(task, RepositoryTask):
            return RepositoryRuns(self._workspace(bench, task))
        return FunctionRuns(task, *self._bench(bench, None))

    def _workspace(self, bench: jobs.RunContext, task: RepositoryTask) -> Workspace:
        return Workspace(task, *self._bench(bench, task.environment), self._archives)

    def _bench(self, bench: jobs.RunContext, environment: Environment | None) -> tuple[Site, Limits]:
        site = self.site(bench.sandbox, environment)
        if site.description != bench.environment:
            raise SandboxError(f"the audit began in {bench.environment}, and this gate has {site.description}")
        return site, limits_for(environment)

    def _open_docker(self) -> "DockerBackend":
        from goldgate_sandbox_gate.sandboxes.docker_backend import DockerBackend

        with self._opening:
            self._docker = self._docker or DockerBackend(self._archives)
            return self._docker
