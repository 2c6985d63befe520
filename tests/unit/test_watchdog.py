"""A container keeps its limits when the engine's answers fail or never come."""

import threading
from unittest import mock

import pytest
from requests import ReadTimeout

from goldgate_sandbox_gate.sandboxes import watchdog
from goldgate_sandbox_gate.sandboxes.protocol import Limits, SandboxError
from support import wait_until


@pytest.fixture
def watched(monkeypatch):
    """Watches a container until it is killed. The engine fails the first kill."""
    monkeypatch.setattr(watchdog, "DISK_CHECK_SECONDS", 0.001)
    monkeypatch.setattr(watchdog, "KILL_RETRY_SECONDS", 0.001)

    def watch(bytes_written, seconds=600):
        kill = mock.Mock(side_effect=ReadTimeout)
        dog = watchdog.Watchdog(kill, Limits(seconds, 64, 8, disk_mb=1, output_mb=1), bytes_written)
        dog.start()
        wait_until(lambda: kill.call_count > 1)
        dog.end()
        return dog.outcome()

    return watch


def test_the_disk_is_still_watched_after_a_time_out_of_the_engine(watched):
    assert watched(mock.Mock(side_effect=[ReadTimeout, ReadTimeout, 0, ReadTimeout, 2**21])) == "output_limit"


def test_a_disk_that_cannot_be_watched_is_a_failure_of_the_sandbox(watched):
    with pytest.raises(SandboxError, match="how much the container has written"):
        watched(mock.Mock(side_effect=ReadTimeout))


def test_the_time_limit_holds_while_the_engine_hangs(watched):
    answered = threading.Event()
    assert watched(answered.wait, seconds=0.05) == "timed_out"
    answered.set()
