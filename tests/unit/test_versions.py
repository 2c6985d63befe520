"""A job's version follows the code and prompts that determine its result, and nothing else."""

import importlib
import inspect
import json
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

import grimp
import pytest

from goldgate_infra.versions import file_of, files_behind
from goldgate_sandbox_gate.environments.sites import Sites

WORKERS = ("attacker", "sandbox_gate", "judge", "curator")
PACKAGES = [f"goldgate_{name}" for name in ("contracts", "infra", *WORKERS)]


def handlers_of(worker):
    service = importlib.import_module(f"goldgate_{worker}.service")
    return service.handlers(Sites(None)) if worker == "sandbox_gate" else service.HANDLERS


PRINT_VERSIONS = f"""
import importlib, json
from goldgate_infra.worker import Worker
from goldgate_sandbox_gate.environments.sites import Sites

{inspect.getsource(handlers_of)}
workers = {{name: Worker(None, name, handlers_of(name)) for name in {WORKERS}}}
print(json.dumps({{f"{{name}} {{job}}": v for name, each in workers.items() for job, v in each.job_versions.items()}}))
"""


def folder_of(package):
    return Path(find_spec(package).origin).parent


def handler_modules(worker):
    return {handler.work.__module__ for handler in handlers_of(worker)}


@pytest.fixture(scope="module")
def copy(tmp_path_factory):
    folder = tmp_path_factory.mktemp("code")
    for package in PACKAGES:
        shutil.copytree(folder_of(package), folder / package)
    return folder


def versions_in(folder, **environment):
    """The current folder comes first on the path, so the copy there is the code that runs."""
    return json.loads(subprocess.check_output([sys.executable, "-c", PRINT_VERSIONS], cwd=folder, env=environment))


@pytest.fixture(scope="module")
def changed_jobs(copy):
    before = versions_in(copy)

    def after(*patterns, **environment):
        files = {file: file.read_bytes() for pattern in patterns for file in copy.glob(pattern)}
        assert files or environment
        for file, content in files.items():
            file.write_bytes(content + b"\n")
        versions = versions_in(copy, **environment)
        for file, content in files.items():
            file.write_bytes(content)
        return {job for job in before if versions[job] != before[job]}

    return after


def test_a_new_judge_changes_every_job_of_the_judge_and_no_other(changed_jobs):
    changed = changed_jobs("goldgate_judge/**/*.py", "goldgate_contracts/jobs/judge.py")
    assert {job.split()[0] for job in changed} == {"judge"}
    assert len(changed) == len(handlers_of("judge"))


def test_a_new_prompt_changes_only_jobs_that_call_a_model(changed_jobs):
    changed = changed_jobs("goldgate_judge/**/witness.md")
    assert "judge witness" in changed
    assert not changed & {"judge differences", "judge patches", "judge mark", "attacker witness"}


def test_another_model_server_changes_only_jobs_that_call_a_model(changed_jobs):
    changed = changed_jobs(ANTHROPIC_BASE_URL="http://127.0.0.1:1")
    assert {"attacker model-attack", "attacker check-model", "judge solution", "curator draft"} <= changed
    assert not changed & {"attacker candidates", "judge differences", "sandbox_gate grade"}


@pytest.mark.parametrize("worker", WORKERS)
def test_every_import_counts(worker):
    """The versions find imports by pattern. import-linter's parser checks that they miss none."""
    graph = grimp.build_graph(*PACKAGES, cache_dir=None)
    for module in handler_modules(worker):
        assert {file_of(name) for name in graph.find_upstream_modules(module)} <= files_behind(module)


@pytest.mark.parametrize("worker", WORKERS)
def test_every_file_that_does_a_job_is_part_of_a_version(worker):
    """A file that is opened in a way that the versions do not follow would show up here."""
    counted = {file for module in handler_modules(worker) for file in files_behind(module)}
    folder = folder_of(f"goldgate_{worker}")
    folder = folder / "drafting" if worker == "curator" else folder  # Its inbox stores no result under a version.
    wiring = {"__init__.py", "__main__.py", "service.py", "settings.py", "protocol.py"}
    files = {file for file in folder.rglob("*") if file.suffix in (".py", ".md") and file.name not in wiring}
    assert {file for file in files - counted if file.parent.name != "rewards"} == set()  # No reward is stored.
