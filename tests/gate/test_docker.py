"""What is particular to Docker, on the real engine."""

import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import pytest

from goldgate_contracts.tasks import Environment
from goldgate_infra.errors import GoldgateError
from goldgate_sandbox_gate.environments.sites import Sites
from goldgate_sandbox_gate.sandboxes.containers import LABEL
from goldgate_sandbox_gate.sandboxes.protocol import Command, Limits, SandboxError
from support import docker_engine, wait_until

GATE = """
from goldgate_sandbox_gate.environments.sites import Sites
from goldgate_sandbox_gate.sandboxes.protocol import Command, Limits
Sites(None).site("docker", None).sandbox.run(Command(["sleep", "{marker}"], Limits({seconds}, 64, 8, 8, 1)))
"""


def sleeping(marker, **options):
    listed = docker_engine().containers.list(filters={"label": LABEL}, sparse=True, **options)
    return [container for container in listed if container.attrs["Command"].endswith(f"sleep {marker}")]


def kill_a_gate_mid_run(marker, seconds):
    with subprocess.Popen([sys.executable, "-c", GATE.format(marker=marker, seconds=seconds)]) as process:
        wait_until(lambda: sleeping(marker))
        process.kill()


def test_20_a_restarted_gate_sweeps_its_own_containers_and_the_rest_end_by_themselves(gate, monkeypatch, tmp_path):
    docker_engine()
    for name, marker, seconds in ("one", 901, 600), ("other", 902, 4):
        monkeypatch.setenv("GOLDGATE_GATE_ID", f"{tmp_path}/{name}")
        kill_a_gate_mid_run(marker, seconds)
    monkeypatch.setenv("GOLDGATE_GATE_ID", f"{tmp_path}/one")
    Sites(None).site("docker", None)
    assert not sleeping(901, all=True)
    [other] = sleeping(902, all=True)
    wait_until(lambda: not sleeping(902))
    other.remove(v=True)


def test_a_container_that_dies_is_a_failure_of_the_sandbox(gate):
    docker_engine()
    with ThreadPoolExecutor() as threads:
        run = threads.submit(gate.site("docker", None).sandbox.run, Command(["sleep", "903"], Limits(60, 64, 8, 8, 1)))
        wait_until(lambda: sleeping(903))[0].kill()
        with pytest.raises(SandboxError, match="The container died"):
            run.result()


def test_an_absent_image_names_its_remedy(gate):
    docker_engine()
    with pytest.raises(GoldgateError, match="docker pull goldgate-test/absent"):
        gate.site("docker", Environment(image="goldgate-test/absent"))


def test_an_absent_engine_names_its_remedy(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent.sock")
    with pytest.raises(GoldgateError, match="No Docker engine answers"):
        Sites(None).site("docker", None)
