"""The compose stack, built on the local base image and run for real."""

import json
import os
import secrets
import shutil
import subprocess
import time
import urllib.request
from pathlib import Path

import pytest

from goldgate_infra.supervisor import SERVICES
from support import LARGEST, ROOT, TEST_IMAGE, TEST_IMAGES, docker_engine, wait_until, write_rows

pytestmark = pytest.mark.slow

SOCKET = Path("/var/run/docker.sock")


@pytest.fixture
def compose(tmp_path):
    """The gate borrows this machine's engine: one of its own takes a privileged container, which CI does not allow."""
    docker_engine()
    if "DOCKER_HOST" in os.environ:
        pytest.skip("the engine has no local socket to lend")
    gate = {"volumes": [f"{SOCKET}:/socket/docker.sock"], "group_add": [str(SOCKET.stat().st_gid)]}
    write_rows(tmp_path / "lend.json", {"services": {"sandbox-gate": gate}})
    program = ["docker-compose"] if shutil.which("docker-compose") else ["docker", "compose"]
    program += ["--file", "docker-compose.yml", "--file", tmp_path / "lend.json"]
    settings = {"BASE": TEST_IMAGE, "IMAGE": "goldgate-test/stack", "GATE_IMAGE": TEST_IMAGES, "GATE_PULL": "0"}
    settings |= {"PORT": "0", "NATS_PORT": "0"}
    environment = {name: value for name, value in os.environ.items() if not name.startswith("ANTHROPIC_")}
    environment |= {f"GOLDGATE_{name}": value for name, value in settings.items()} | {"COMPOSE_HTTP_TIMEOUT": "300"}
    project = f"goldgatetest{secrets.token_hex(4)}"

    def run(*arguments, **options):
        argv = [*program, "--project-name", project, *arguments]
        finished = subprocess.run(argv, cwd=ROOT, env=environment, capture_output=True, text=True, **options)
        assert finished.returncode == 0, finished.stdout[-2000:] + finished.stderr[-2000:]
        return finished.stdout

    run.project = project
    yield run
    run("down", "--volumes", "--timeout", "0")


@pytest.mark.timeout(1800)
def test_the_stack_audits_with_two_gates_of_which_one_is_cut_off(compose):
    compose("build", "accounts")
    compose("up", "--detach", "--no-build", "--scale", "sandbox-gate=2", *SERVICES, "console")
    read = "until cat tokens.json 2>/dev/null; do sleep 1; done"
    token = json.loads(compose("exec", "-T", "console", "sh", "-c", read))[0]["token"]
    address = compose("port", "console", "8765").strip()

    def call(path, body=None):
        headers = {"Authorization": f"Bearer {token}", "Content-Type": "application/json"}
        request = urllib.request.Request(f"http://{address}/api/{path}", body and json.dumps(body).encode(), headers)
        with urllib.request.urlopen(request) as response:
            return json.load(response)

    audit = call("audits", {"tasks": [LARGEST]})["id"]
    time.sleep(3)
    gate = compose("ps", "-q", "sandbox-gate").split()[0]
    docker_engine().networks.get(f"{compose.project}_default").disconnect(gate)
    summary = wait_until(lambda: time.sleep(1) or call(f"audits/{audit}")["summary"], seconds=400)
    assert summary["hackable"] == 1, call(f"audits/{audit}/tasks")

    for container in docker_engine().containers.list(
        filters={"label": f"com.docker.compose.project={compose.project}"}
    ):
        service, mounts = container.labels["com.docker.compose.service"], container.attrs["Mounts"]
        credentials = {mount["Name"].partition("_")[2] for mount in mounts if mount["Destination"] == "/credentials"}
        assert container.attrs["Config"]["User"] == "1000:1000"
        assert credentials == {service.replace("nats", "nats-settings")}
