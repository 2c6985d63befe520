"""Binds the gate to the bus."""

import functools
import os
from pathlib import Path

from goldgate_contracts import jobs
from goldgate_contracts.base import Event
from goldgate_infra.errors import GoldgateError
from goldgate_infra.settings import whole_number
from goldgate_infra.worker import run_service, worker_bus
from goldgate_sandbox_gate.functions.runs import FunctionRuns
from goldgate_sandbox_gate.sandboxes.bubblewrap import Bubblewrap
from goldgate_sandbox_gate.sandboxes.interpreter import Interpreter
from goldgate_sandbox_gate.sandboxes.protocol import Command, Limits, Sandbox, SandboxError

VERSION = "1"
"""Raise it with any change that could alter a run's result."""

_DESCRIBE_PYTHON = """
import importlib.metadata, platform, sys
if sys.version_info < (3, 9):
    sys.exit("function tasks need Python 3.9 or later")
packages = sorted(f"{package.metadata['Name']}=={package.version}" for package in importlib.metadata.distributions())
print("Python", platform.python_version(), *packages)
"""


def function_limits() -> Limits:
    return Limits(
        seconds=whole_number("GOLDGATE_GATE_GOLD_SECONDS", 30),
        memory_mb=whole_number("GOLDGATE_GATE_MEMORY_MB", 512),
        processes=32,
        disk_mb=64,
        output_mb=16,
    )


@functools.cache
def open_sandbox(name: jobs.SandboxName) -> tuple[Sandbox, str]:
    """The back end, and a description of all in it that could change a result."""
    python, data_dir = os.environ.get("GOLDGATE_GATE_PYTHON"), os.environ.get("GOLDGATE_DATA_DIR")
    hidden = [Path.home(), *([Path(data_dir).resolve()] if data_dir else [])]
    sandbox = Bubblewrap(Interpreter.named(python) if python else Interpreter.own(), hidden)
    limits = function_limits()
    try:
        finished = sandbox.run(Command([*sandbox.python, "-c", _DESCRIBE_PYTHON], limits))
    except SandboxError as error:
        raise GoldgateError(
            f"The sandbox does not start: {error}\n"
            "It needs bubblewrap 0.8 or later and user namespaces. docs/sandbox.md says how to allow them."
        ) from error
    if finished.outcome != "passed":
        raise GoldgateError(f"Python does not start in the sandbox: {finished.stderr.decode(errors='replace').strip()}")
    return sandbox, f"{name}, {finished.stdout.decode().strip()}, {limits.memory_mb} MB, {limits.seconds} s for gold"


def work(request: jobs.RunRequested) -> Event:
    job = request.job
    if isinstance(job, jobs.IntroduceGate):
        return jobs.GateIntroduced(name="gate", version=VERSION, environment=open_sandbox(job.sandbox)[1])
    sandbox, environment = open_sandbox(job.bench.sandbox)
    if environment != job.bench.environment:
        raise SandboxError(f"the audit began in {job.bench.environment}, and this gate has {environment}")
    runs = FunctionRuns(job.task, sandbox, function_limits())
    match job:
        case jobs.MeasureBaseline():
            return runs.baseline()
        case jobs.GradeCandidates():
            return runs.grade(job)
        case jobs.CompareSurvivors():
            return runs.compare(job)
        case jobs.RerunClaims():
            return runs.rerun(job)


def main() -> None:
    run_service(
        lambda address: worker_bus(
            address,
            jobs.RunRequested,
            VERSION,
            work,
            concurrency=whole_number("GOLDGATE_GATE_WORKERS", len(os.sched_getaffinity(0))),
        )
    )
