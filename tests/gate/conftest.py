import socket
from dataclasses import replace

import pytest

import shop
from goldgate_sandbox_gate.environments.sites import Sites
from goldgate_sandbox_gate.kinds import rewarder_class, runner_class
from goldgate_sandbox_gate.running.workspace import Workspace
from support import CACHE, TEST_IMAGES, docker_engine


@pytest.fixture(scope="session")
def archives():
    return {}


@pytest.fixture(scope="session")
def gate(archives, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gate")
    with pytest.MonkeyPatch.context() as patch:
        for name, value in {"CACHE": CACHE, "ID": folder, "IMAGE": TEST_IMAGES}.items():
            patch.setenv(f"GOLDGATE_GATE_{name}", str(value))
        yield Sites(archives.__getitem__)


@pytest.fixture(scope="session", params=["bwrap", "docker"])
def backend(request):
    if request.param == "docker":
        docker_engine()
    return request.param


@pytest.fixture(scope="session")
def site(gate, backend):
    return gate.site(backend, None)


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server


@pytest.fixture(scope="session")
def context(archives, tmp_path_factory):
    context = shop.context_in(tmp_path_factory.mktemp("shop"))
    context.archives = archives
    return context


@pytest.fixture(scope="session")
def runner_for(gate):
    def open_for(task, backend="bwrap"):
        limits = replace(gate.limits(task.environment), seconds=120)
        return runner_class(task)(task, Workspace(gate.site(backend, task.environment), limits, gate.archives))

    return open_for


@pytest.fixture(scope="session")
def rewarder_for(gate):
    def prepare(task):
        workspace = Workspace(gate.site("bwrap", task.environment), gate.limits(task.environment), gate.archives)
        return rewarder_class(task)(task, workspace)

    return prepare
