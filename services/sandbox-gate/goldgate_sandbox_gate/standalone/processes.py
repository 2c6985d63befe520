"""Runs a process for the exported grader."""

import contextlib
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping
from typing import NamedTuple


class Output(NamedTuple):
    stdout: bytes
    stderr: bytes
    code: int | None
    """The exit code, or None if the process did not end in time."""


def run(argv: list[str], stdin: bytes, seconds: float, env: Mapping[str, str]) -> Output:
    """Run it for at most that long, and then kill all that it has started."""
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        with subprocess.Popen(
            argv, stdin=subprocess.PIPE, stdout=stdout, stderr=stderr, env={**os.environ, **env}, start_new_session=True
        ) as process:
            with contextlib.suppress(subprocess.TimeoutExpired):
                process.communicate(stdin, seconds)
            code = process.returncode
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
        stdout.seek(0)
        stderr.seek(0)
        return Output(stdout.read(), stderr.read(), code)
