import asyncio
import json
import subprocess

import pytest

from goldgate_infra.address import Address
from goldgate_infra.prerequisites import find_programs
from goldgate_infra.provisioning import ADMIN, USERS, accounts_config, provision
from support import wait_until


@pytest.fixture
def server(tmp_path):
    """Gives the URL of a provisioned nats-server with no service on it. Each user's password is its name."""
    settings = 'host: 127.0.0.1\nport: -1\nports_file_dir: "."\njetstream: {store_dir: "."}\n'
    (tmp_path / "nats.conf").write_text(settings + accounts_config({user: user for user in USERS}))
    with subprocess.Popen([*find_programs("nats-server"), "-c", "nats.conf"], cwd=tmp_path) as process:
        try:
            ports = wait_until(lambda: "".join(file.read_text() for file in tmp_path.glob("*.ports")))
            [url] = json.loads(ports)["nats"]
            asyncio.run(provision(Address(url, ADMIN)))
            yield url
        finally:
            process.terminate()
