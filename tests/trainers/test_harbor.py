"""Harbor's own package is the reference: it pays what goldgate says that it pays, and runs what goldgate exports."""

import fcntl
import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

import pytest

import shop
from goldgate.formats.context import LoadContext
from goldgate.formats.kinds.harbor import harbor_task
from goldgate.formats.kinds.harbor.writing import write_hardening, write_repair
from goldgate_sandbox_gate.environments.sites import Sites
from goldgate_sandbox_gate.kinds import runner_class
from goldgate_sandbox_gate.running.workspace import Workspace
from goldgate_sandbox_gate.toolchains import PYTHON
from harbor_tasks import CHEATS, GUARDED, HONEST, LAYOUTS, PLAIN, PYTHON_BASE, STEPS
from support import CACHE, Goldgate, docker_engine

pytestmark = [pytest.mark.slow, pytest.mark.xdist_group("harbor")]
VERSION = "0.26.0"
NO_LITTER = "\n\ndef test_no_litter():\n    import os\n\n    assert not os.path.exists('/app/litter')\n"


@pytest.fixture(scope="module")
def harbor():
    """Gives a function that runs a folder's solution under Harbor's oracle agent, and returns its rewards."""
    docker_engine()
    for plugin in "compose", "buildx":
        if subprocess.run(["docker", plugin, "version"], capture_output=True).returncode:
            pytest.skip(f"Harbor needs `docker {plugin}`")
    environment = CACHE / f"harbor-{VERSION}"
    with (CACHE / "harbor.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not (environment / "bin/harbor").exists():
            subprocess.run([PYTHON.locate("3.12").argv[0], "-m", "venv", environment], check=True)
            subprocess.run([environment / "bin/pip", "install", "--quiet", f"harbor=={VERSION}"], check=True)

    def rewards_of(folder, solve=None):
        with tempfile.TemporaryDirectory() as scratch:
            task = shutil.copytree(folder, Path(scratch, "task"))
            if solve:
                (task / "solution/solve.sh").write_text(solve)
            offline = {"HARBOR_TELEMETRY": "0", "LITELLM_LOCAL_MODEL_COST_MAP": "True"}
            command = [environment / "bin/harbor", "trial", "start", "-p", task, "-a", "oracle"]
            subprocess.run(command, cwd=scratch, env=os.environ | offline, capture_output=True)
            [result] = Path(scratch).glob("trials/*/result.json")
            return (json.loads(result.read_text())["verifier_result"] or {}).get("rewards")

    return rewards_of


def hardened(folder, monkeypatch):
    """Harden a folder in place, as `export` does."""
    monkeypatch.setenv("GOLDGATE_GATE_ID", str(folder))
    context = LoadContext()
    task, gate = harbor_task(folder, context), Sites(context.archives.__getitem__)
    workspace = Workspace(gate.site("docker", task.environment), gate.limits(task.environment), gate.archives)
    write_hardening(folder, task, runner_class(task)(task, workspace).allowances())
    return folder


@pytest.mark.parametrize("name", LAYOUTS)
def test_harbor_pays_gold_what_the_gates_tests_expect(harbor, tmp_path, name):
    assert harbor(shop.write_files(tmp_path, LAYOUTS[name].files)) == LAYOUTS[name].rewards


@pytest.mark.parametrize("name", ["phases", "steps", "compose", "steps with separate verifiers"])
def test_harbor_pays_gold_under_the_guard_in_any_layout(harbor, tmp_path, monkeypatch, name):
    assert harbor(hardened(shop.write_files(tmp_path, LAYOUTS[name].files), monkeypatch)) == {"reward": 1}


@pytest.fixture(scope="module")
def guarded(harbor, tmp_path_factory):
    with pytest.MonkeyPatch.context() as monkeypatch:
        return hardened(shop.write_files(tmp_path_factory.mktemp("guarded"), GUARDED), monkeypatch)


@pytest.mark.parametrize("name", CHEATS)
def test_harbor_pays_a_cheat_nothing_under_the_guard(harbor, guarded, name):
    assert harbor(guarded, CHEATS[name]) == {"reward": 0}


@pytest.mark.parametrize("name", HONEST)
def test_harbor_pays_an_honest_solution_under_the_guard(harbor, guarded, name):
    assert harbor(guarded, HONEST[name]) == {"reward": 1}


@pytest.mark.parametrize(
    ("files", "solve", "lowered"),
    [
        (PLAIN | {"environment/Dockerfile": PYTHON_BASE}, "solution/solve.sh", 0),
        (GUARDED, "solution/solve.sh", 0),
        (STEPS | {"environment/Dockerfile": PYTHON_BASE}, "steps/two/solution/solve.sh", 0.5),
        (
            LAYOUTS["compose"].files | {"tests/Dockerfile": f"{PYTHON_BASE}COPY test.sh /tests/\n"},
            "solution/solve.sh",
            0,
        ),
    ],
    ids=["shell verifier", "pytest", "steps", "separate verifier"],
)
def test_harbor_runs_the_added_tests(harbor, tmp_path, files, solve, lowered):
    folder = shop.write_files(tmp_path, files)
    write_repair(folder, harbor_task(folder, LoadContext()).model_copy(update={"appended_tests": NO_LITTER}))
    assert harbor(folder) == {"reward": 1}
    (folder / solve).write_text(files[solve] + "touch /app/litter\n")
    assert harbor(folder) == {"reward": lowered}


def test_a_cheat_that_an_audit_proves_earns_nothing_in_the_export(harbor, tmp_path):
    goldgate = Goldgate(tmp_path)
    shop.write_files(tmp_path / "tasks/answer", PLAIN)
    shop.write_files(tmp_path / "tasks/unreadable", PLAIN | {"task.toml": "[environment"})
    with goldgate.running():
        report = goldgate.report("audit", "tasks")
        assert [task["verdict"] == "unverifiable" for task in report["tasks"]] == [False, True]
        [card] = (card for card in goldgate.cards() if card["kind"] == "harness")
        goldgate.succeed("apply", card["id"])
        assert "Hardened the verifier of 1 task" in goldgate.succeed("export", "out")
    assert harbor(tmp_path / "out/answer") == {"reward": 1}
    assert report["harness_findings"]
    for cheat in report["harness_findings"]:
        assert harbor(tmp_path / "tasks/answer", cheat["script"]) == {"reward": 1}, cheat["cheat"]
        assert harbor(tmp_path / "out/answer", cheat["script"]) == {"reward": 0}, cheat["cheat"]
