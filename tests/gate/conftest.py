import socket

import pytest

from goldgate_sandbox_gate.service import open_sandbox


@pytest.fixture(scope="session", params=["bwrap"])
def sandbox(request):
    return open_sandbox(request.param)[0]


@pytest.fixture
def listener():
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        yield server
