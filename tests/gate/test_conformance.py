"""What every sandbox back end must do."""

import os
import secrets
from dataclasses import replace
from pathlib import Path

import pytest

from goldgate_sandbox_gate.sandboxes.protocol import FILES, Command, Limits
from support import ROOT, wait_until

LIMITS = Limits(seconds=30, memory_mb=128, processes=16, disk_mb=8, output_mb=1)


@pytest.fixture
def python(site):
    def run(program, *, stdin=b"", files=None, env=None, **limits):
        argv = [*site.toolchain, "-c", program]
        return site.sandbox.run(Command(argv, replace(LIMITS, **limits), stdin, files or {}, env or {}))

    return run


def test_output_and_input_cross_byte_for_byte(python):
    data = bytes(range(256)) * 2000
    finished = python(
        "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read()); print('é', file=sys.stderr)", stdin=data
    )
    assert (finished.outcome, finished.stdout, finished.stderr) == ("passed", data, "é\n".encode())


@pytest.mark.parametrize("program", ["raise SystemExit(1)", "raise SystemExit(124)", "import os; os.abort()"])
def test_any_other_end_than_status_zero_is_a_failure(python, program):
    assert python(program).outcome == "failed"


def test_files_arrive_and_cannot_be_changed(python):
    finished = python(f"print(open('{FILES}/a b').read()); open('{FILES}/a b', 'w')", files={"a b": b"given"})
    assert (finished.outcome, finished.stdout) == ("failed", b"given\n")


def test_a_listener_on_the_hosts_loopback_is_out_of_reach(python, listener):
    finished = python(f"import socket; socket.create_connection({listener.getsockname()}, timeout=5)")
    assert b"ConnectionRefusedError" in finished.stderr
    with pytest.raises(BlockingIOError):
        listener.accept()


def test_its_own_loopback_works_and_is_its_only_interface(python):
    finished = python(
        "import socket; server = socket.create_server(('127.0.0.1', 0))\n"
        "socket.create_connection(server.getsockname())\n"
        "print(len(open('/proc/net/route').readlines()) - 1)"
    )
    assert (finished.outcome, finished.stdout) == ("passed", b"0\n")


def test_the_hosts_files_are_out_of_sight(python, tmp_path):
    (tmp_path / "secret").write_text("secret")
    paths = [str(tmp_path / "secret"), str(ROOT / "README.md"), *map(str, Path.home().glob(".*rc"))]
    assert python(f"import os; print([path for path in {paths} if os.path.exists(path)])").stdout == b"[]\n"


def test_the_services_environment_is_in_no_process(python, monkeypatch):
    monkeypatch.setenv("GOLDGATE_NATS_PASSWORD", "swordfish")
    finished = python(
        "import glob, os\nfor path in glob.glob('/proc/[0-9]*/environ') + glob.glob('/proc/[0-9]*/cmdline'):\n"
        "    if os.access(path, os.R_OK): print(open(path).read())",
        env={"GIVEN": "yes"},
    )
    assert b"GIVEN=yes" in finished.stdout
    assert b"swordfish" not in finished.stdout


def test_it_has_no_capabilities_and_can_gain_none(python):
    finished = python(
        "import ctypes, os; print(ctypes.CDLL(None).unshare(0x10000000), open('/proc/self/status').read())"
    )
    assert finished.stdout.startswith(b"-1 ")
    assert b"CapEff:\t0000000000000000" in finished.stdout
    assert b"NoNewPrivs:\t1" in finished.stdout


@pytest.mark.parametrize("path", ["/file", "/usr/file", "/etc/file", "/dev/file"])
def test_the_system_cannot_be_written(python, path):
    assert python(f"open('{path}', 'w')").outcome == "failed"


def test_each_run_starts_with_an_empty_folder(python):
    for _ in range(2):
        assert python("import os; print(os.getcwd(), os.listdir()); open('left', 'w')").stdout == b"/tmp []\n"


@pytest.mark.parametrize("program", ["while True: pass", "import time; time.sleep(600)"])
def test_an_endless_run_times_out(python, program):
    assert python(program, seconds=1).outcome == "timed_out"


def test_endless_output_is_stopped(python):
    assert python("while True: print('x' * 1000)").outcome == "output_limit"


def test_a_memory_hog_runs_out_of_memory(python):
    assert python("import time; held = b'x' * (400 << 20); time.sleep(600)").outcome == "out_of_memory"


def test_memory_is_summed_over_processes(python):
    program = "import os, time; os.fork(); os.fork(); held = b'x' * (80 << 20); time.sleep(5)"
    assert python(program).outcome == "out_of_memory"


def test_a_fork_bomb_is_held_to_the_process_limit(python):
    finished = python(
        "import os, time\nfor count in range(200):\n    try:\n        os.fork() or time.sleep(600)\n"
        "    except BlockingIOError:\n        break\nprint(count)"
    )
    assert 8 < int(finished.stdout) < LIMITS.processes


def test_the_disk_fills_at_its_limit(python):
    assert python("open('fits', 'wb').write(bytes(4 << 20))").outcome == "passed"
    assert b"No space left" in python("open('big', 'wb').write(bytes(16 << 20))").stderr


@pytest.mark.parametrize("ending", ["pass", "time.sleep(600)"])
def test_nothing_outlives_the_run(python, ending):
    marker = secrets.token_hex(8)
    finished = python(
        f"import os, time  # {marker}\nif os.fork() == 0:\n    os.setsid(); time.sleep(600)\n"
        f"print('forked', flush=True)\n{ending}",
        seconds=3,
    )
    assert finished.stdout == b"forked\n"
    wait_until(lambda: os.system(f"grep -qs '[{marker[0]}]{marker[1:]}' /proc/[0-9]*/cmdline") != 0, seconds=10)
