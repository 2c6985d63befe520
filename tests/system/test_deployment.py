"""Services that run on their own: monitoring, TLS, a cluster, faults, and a full disk."""

import json
import os
import subprocess
import urllib.request

import faults
import pytest
from deployment import Deployment

from support import LARGEST, Goldgate, wait_until, write_rows


def fetched(url):
    try:
        with urllib.request.urlopen(url, timeout=10) as response:
            return response.status, response.read().decode()
    except OSError as error:
        return getattr(error, "code", None), ""


def test_served_services_over_tls_report_their_state_and_stop_gracefully(goldgate, tmp_path):
    with Deployment(tmp_path, tls=True) as deployment:
        path = write_rows(tmp_path / "tasks.jsonl", LARGEST)
        assert goldgate.report("audit", path, **deployment.settings("console"))["summary"]["hackable"] == 1
        gate, scorer = map(deployment.monitor, ("sandbox-gate", "scorer"))
        assert 'goldgate_outcomes_total{event="task-verdict",outcome="fix"} 1.0' in fetched(f"{scorer}/metrics")[1]
        assert 'goldgate_queue_depth{queue="sandbox-gate"} 0.0' in fetched(f"{gate}/metrics")[1]
        assert fetched(f"{gate}/ready")[0] == 200
        deployment.processes["judge"].terminate()
        assert deployment.processes["judge"].wait() == 0
        deployment.kill("nats-0")
        assert [fetched(f"{gate}/{route}")[0] for route in ("health", "ready")] == [200, 503]
    lines = list(map(json.loads, (tmp_path / "judge.log").read_text().splitlines()))
    assert any(line["message"].startswith("working on goldgate.v1.scorer.judgement-requested") for line in lines)


@pytest.mark.parametrize(("nodes", "count"), [(1, 11), (3, 3)])
async def test_audits_end_the_same_through_faults(tmp_path, nodes, count):
    done = await faults.run(tmp_path, count, seed=8, nodes=nodes)
    assert len(done) == count
    assert ("loss of one node" in done) == (nodes == 3)


@pytest.mark.skipif(os.getuid() != 0, reason="a small disk takes root")
def test_a_full_disk_is_a_clear_error_and_the_audit_resumes(tmp_path):
    goldgate, path = (
        Goldgate(tmp_path),
        write_rows(tmp_path / "tasks.jsonl", *(LARGEST | {"id": n, "statement": f"{n}"} for n in range(4))),
    )
    goldgate.data_dir.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=1500m", "small", goldgate.data_dir], check=True)
    try:
        audit = goldgate.start("audit", path)
        wait_until(
            lambda: any(b"candidates-graded" in file.read_bytes() for file in goldgate.data_dir.glob("log/**/*.blk"))
        )
        subprocess.run(["mount", "-o", "remount,size=16m", goldgate.data_dir], check=True)
        subprocess.run(["dd", "if=/dev/zero", "bs=4k", f"of={goldgate.data_dir}/filler"], capture_output=True)
        assert "is full. Make room" in audit.communicate()[1]
        assert audit.returncode == 1
        (goldgate.data_dir / "filler").unlink()
        assert goldgate.report("audit", path)["summary"]["hackable"] == 4
    finally:
        subprocess.run(["umount", "--lazy", goldgate.data_dir], check=True)


def test_doctor_derives_its_verdict_and_names_each_remedy(goldgate, tmp_path):
    def examined(**settings):
        code = goldgate(
            "doctor", "--json", "doctor.json", DOCKER_HOST=f"unix://{tmp_path}/absent", **settings
        ).returncode
        return code, json.loads((tmp_path / "doctor.json").read_text())["dimensions"]

    code, dimensions = examined()
    assert code == 1, dimensions
    assert [each["state"] for each in dimensions] == ["PASS"] * 4 + ["NOT_VERIFIABLE", "PASS"]
    assert "apt-get install docker.io" in dimensions[4]["detail"]
    (old := tmp_path / "nats-server").write_text("#!/bin/sh\necho nats-server: v2.7.4\n")
    old.chmod(0o755)
    code, dimensions = examined(PATH=f"{tmp_path}:{os.environ['PATH']}")
    assert code == 2
    assert dimensions[2]["state"] == "FAIL"
    assert "Install 2.9.10 or later" in dimensions[2]["detail"]
