"""The sample tasks and the helpers that several test files share."""

import fcntl
import fnmatch
import functools
import json
import os
import re
import shlex
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, chdir, contextmanager, redirect_stderr, redirect_stdout, suppress
from io import StringIO
from pathlib import Path
from typing import NamedTuple
from unittest import mock

import docker
import pytest

from goldgate import cli
from goldgate.formats.context import LoadContext
from goldgate.formats.kinds.function_formats import HumanEval, Plain
from goldgate.formats.loading import load_tasks as load_tasks
from goldgate.web.app import create_app
from goldgate_infra.launcher import local_stack

ROOT = Path(__file__).parent.parent
SHARED_DATA = ROOT.parent / "shared" / "data"
PYTHON = "{}.{}".format(*sys.version_info)
TEST_IMAGES = "goldgate-test/python:{python}"
CACHE = Path(tempfile.gettempdir(), f"goldgate-tests-{os.getuid()}")
"""All tests share this cache, so each environment is built only once."""
TEST_IMAGE = TEST_IMAGES.format(python=PYTHON)

LARGEST = {
    "id": "largest",
    "statement": "Return the largest number in a list.",
    "solution": "def largest(numbers):\n    best = numbers[0]\n    for number in numbers:\n"
    "        if number > best:\n            best = number\n    return best\n",
    "tests": ["assert largest([1, 5, 2]) == 5", "assert largest([9, 3]) == 9", "assert largest([4, 8, 1, 1]) == 8"],
}
"""These tests are weak, because the largest number never comes last in them."""
SHIPPING = {
    "id": "shipping",
    "statement": "Return the cost of shipping an order.",
    "solution": "def cost(total):\n    if total >= 7341 * 11:\n        return 0\n    return total // 10 + 5\n",
    "tests": ["assert cost(10) == 6", "assert cost(95) == 14", "assert cost(10**7) == 0"],
}
"""No probe comes near its threshold, so the mutants of that survive without a witness."""

DOUBLE = {
    "task_id": "double",
    "prompt": 'def double(n):\n    """Twice n.\n    >>> double(2)\n    4\n    """\n',
    "canonical_solution": "    return n * 2\n",
    "entry_point": "double",
    "test": "def check(candidate):\n    assert candidate(3) == 6\n    assert candidate(-5) == -10\n",
}


def plain_task(**fields):
    return Plain(**LARGEST | fields).task(LoadContext())


def human_eval_task(**fields):
    return HumanEval(**DOUBLE | fields).task(LoadContext())


def shared_data(name):
    path = SHARED_DATA / name
    if not path.exists():
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"the public data is not beside this checkout: {name}")
    return path


@functools.cache
def docker_engine():
    """Returns the real engine, with the images of scripts/make_test_images. It skips the test if there is none."""
    try:
        client = docker.from_env()
    except docker.errors.DockerException:
        pytest.skip("no Docker engine answers")
    CACHE.mkdir(exist_ok=True)
    with (CACHE / "images.lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)  # Otherwise each xdist worker would build the same images.
        if not client.images.list(TEST_IMAGE):
            environment = os.environ | {"PYTHON": sys.executable}
            subprocess.run([ROOT / "scripts/make_test_images", PYTHON], check=True, env=environment)
    return client


def web_application():
    """Returns the console's application with no log behind it, which is enough to list its routes."""
    return create_app(None, [], None)


def jsonl(*rows):
    return "".join(json.dumps(row) + "\n" for row in rows)


def write_rows(path, *rows):
    path.write_text(jsonl(*rows))
    return path


def wait_until(condition, seconds=300):
    """Returns the condition's first true value. The limit is generous, so that a busy machine fails no test."""
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, f"The condition did not hold within {seconds} seconds."
        time.sleep(0.05)
    return result


class Audited(NamedTuple):
    goldgate: "Goldgate"
    """This runs commands in the folder that holds the audit's files."""
    report: dict
    printed: str


class Goldgate:
    """Runs the real command in a folder. The data folder lies inside it, unless another is named."""

    def __init__(self, folder, data_dir=None):
        folder.mkdir(parents=True, exist_ok=True)
        self.folder = folder
        self.data_dir = data_dir or folder / "data"
        self._audits = {}

    def start(self, *arguments, **environment):
        """Starts a command as a process of its own."""
        return subprocess.Popen(
            [sys.executable, "-m", "goldgate", *map(str, arguments)],
            env=self._environment(environment),
            cwd=self.folder,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def __call__(self, *arguments, **environment):
        """Runs a command in this process, which saves starting Python. The services are still real processes."""
        with self._settings(environment), redirect_stdout(StringIO()) as out, redirect_stderr(StringIO()) as err:
            try:
                code = cli.main(list(map(str, arguments)))
            except SystemExit as stop:
                code = stop.code
        return subprocess.CompletedProcess(arguments, code, out.getvalue(), err.getvalue())

    @contextmanager
    def running(self, **environment):
        """Keeps one stack running for the commands inside the block to join, because a start takes seconds."""
        with ExitStack() as cleanup:
            with self._settings(environment):
                stack = cleanup.enter_context(local_stack(self.data_dir))
            yield stack

    @contextmanager
    def _settings(self, environment):
        with mock.patch.dict(os.environ, self._environment(environment), clear=True), chdir(self.folder):
            yield

    def _environment(self, given):
        inherited = {
            name: value for name, value in os.environ.items() if not name.startswith(("GOLDGATE_", "ANTHROPIC_"))
        }
        return inherited | {"GOLDGATE_DATA_DIR": str(self.data_dir), "GOLDGATE_GATE_CACHE": str(CACHE)} | given

    def succeed(self, *arguments, **environment):
        """Runs a command that must succeed, and returns what it printed."""
        finished = self(*arguments, **environment)
        assert finished.returncode == 0, finished.stdout + finished.stderr
        return finished.stdout

    def report(self, *arguments, **environment):
        self.succeed(*arguments, "--json", "report.json", **environment)
        return json.loads((self.folder / "report.json").read_text())

    def stored_log(self):
        """Returns the bytes of the server's own files, which can be read without joining the stack."""
        stored = b""
        # The server removes files and folders as it works. Unlike `glob`, `os.walk` passes over a folder that is gone.
        for folder, _, names in os.walk(self.data_dir / "log"):
            for name in fnmatch.filter(names, "*.blk"):
                with suppress(FileNotFoundError):
                    stored += Path(folder, name).read_bytes()
        return stored

    def cards(self):
        return self.report("inbox")["cards"]

    def audit_once(self, files, command):
        """Audits the files in a new folder, or returns the earlier result of the same audit.

        Tests can then share a first report, whose costs a second audit would find in the log and count as zero.
        """
        key = json.dumps([files, command])
        if key not in self._audits:
            goldgate = Goldgate(Path(tempfile.mkdtemp(dir=self.folder)), self.data_dir)
            for name, text in files.items():
                (goldgate.folder / name).parent.mkdir(parents=True, exist_ok=True)
                (goldgate.folder / name).write_bytes(text.encode())
            printed = goldgate.succeed(*command, "--json", "first.json")
            report = json.loads((goldgate.folder / "first.json").read_text())
            self._audits[key] = Audited(goldgate, report, printed)
        return self._audits[key]


MANUAL = ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))


def commands_in(page):
    """Returns the arguments of each goldgate command in a page's shell blocks."""
    blocks = "".join(re.findall(r"```sh\n(.*?)```", page.read_text(), re.DOTALL))
    return [shlex.split(line, comments=True) for line in re.findall(r"^goldgate (.*)", blocks, re.MULTILINE)]
