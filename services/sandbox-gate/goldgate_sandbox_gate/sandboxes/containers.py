"""The Docker back end: one container for each command. Files go in by archive, so the daemon may be anywhere."""

import math
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Any

import docker
from docker.errors import DockerException
from docker.types import LogConfig, Ulimit
from docker.utils.socket import STDOUT, frames_iter

from goldgate_contracts.evidence import Outcome
from goldgate_infra.tars import files_tar
from goldgate_sandbox_gate.sandboxes.protocol import ENVIRONMENT, FILES, MEGABYTE, Command, Finished, SandboxError
from goldgate_sandbox_gate.sandboxes.watchdog import Watchdog

LABEL = "goldgate.gate"
_GRACE_SECONDS = 10
_KILLED = 137
# A package manager needs these capabilities. Only a run that was granted the network gets them.
_INSTALLING = ["CHOWN", "DAC_OVERRIDE", "FOWNER", "SETUID", "SETGID"]


@dataclass(frozen=True)
class Containers:
    client: docker.DockerClient
    image: str
    owner: str
    """The value of the label that marks this sandbox-gate's containers."""
    network: str
    """The Docker network that a command joins if it is granted the network."""
    writable: bool = False
    """Whether a command runs as the image's own user, and may change its copy of the image's files."""

    def run(self, command: Command) -> Finished:
        with self.finished(command) as (finished, _):
            return finished

    @contextmanager
    def finished(self, command: Command) -> Iterator[tuple[Finished, Any]]:
        """Run the command, and yield its result and the stopped container. The container is removed afterwards."""
        try:
            container = self._create(command)
            try:
                container.put_archive(FILES, files_tar(command.files))
                yield self._run(container, command), container
            finally:
                container.remove(force=True, v=True)
        except (DockerException, OSError) as error:
            raise SandboxError(f"Docker: {error}") from error

    def _create(self, command: Command) -> Any:
        limits = command.limits
        scratch = f"size={limits.disk_mb}m,exec"
        # The container gets a deadline of its own, which holds even if the sandbox-gate dies.
        deadline = [] if command.as_init else ["timeout", "-s", "KILL", str(math.ceil(limits.seconds) + _GRACE_SECONDS)]
        return self.client.containers.create(
            self.image,
            entrypoint=[*deadline, *command.argv],
            command=[],
            environment={**({"LANG": ENVIRONMENT["LANG"]} if self.writable else ENVIRONMENT), **command.env},
            working_dir="/tmp",
            user=None if self.writable else "1000:1000",
            read_only=not self.writable,
            tmpfs={"/tmp": scratch},
            shm_size=f"{limits.disk_mb}m",
            mounts=[docker.types.Mount(FILES, None)],
            network_mode=self.network if command.network else "none",
            hostname=None if command.network else "sandbox",
            cap_drop=["ALL"],
            cap_add=_INSTALLING if command.network else None,
            security_opt=["no-new-privileges"],
            mem_limit=f"{limits.memory_mb}m",
            memswap_limit=f"{limits.memory_mb}m",
            pids_limit=limits.processes,
            ulimits=[Ulimit(name="core", soft=0, hard=0), Ulimit(name="nofile", soft=1024, hard=1024)],
            log_config=LogConfig(type=LogConfig.types.NONE),
            stdin_open=True,
            labels={LABEL: self.owner},
        )

    def _run(self, container: Any, command: Command) -> Finished:
        limits = command.limits
        watchdog = Watchdog(container.kill, limits, partial(self._bytes_written, container) if self.writable else None)
        stdout, stderr = bytearray(), bytearray()
        with closing(container.attach_socket(params={"stream": 1, "stdout": 1, "stderr": 1})) as output:
            feed = container.attach_socket(params={"stream": 1, "stdin": 1})
            container.start()
            threading.Thread(target=_send, args=(feed, command.stdin), daemon=True).start()
            watchdog.start()
            try:
                for stream, chunk in frames_iter(output, tty=False):
                    if not watchdog.stopped:
                        (stdout if stream == STDOUT else stderr).extend(chunk)
                        if len(stdout) + len(stderr) > limits.output_mb * MEGABYTE:
                            watchdog.stop("output_limit")
                container.wait()
            finally:
                watchdog.end()
                output._response.close()
        stopped = watchdog.outcome()
        container.reload()
        state = container.attrs["State"]
        if not stopped and not state["OOMKilled"] and (state["Error"] or state["ExitCode"] == _KILLED):
            raise SandboxError(f"The container died: {state['Error'] or 'it was killed from outside'}")
        ending: Outcome = "out_of_memory" if state["OOMKilled"] else "failed" if state["ExitCode"] else "passed"
        return Finished(stopped or ending, bytes(stdout), bytes(stderr))

    def _bytes_written(self, container: Any) -> int:
        """Most storage drivers have no quota, so the container's size is watched."""
        listed = self.client.api.containers(size=True, filters={"id": container.id})
        return int(listed[0].get("SizeRw", 0)) if listed else 0


def _send(connection: Any, data: bytes) -> None:
    """Write the container's standard input. Closing the connection is what ends it."""
    with suppress(OSError):  # The container may end without reading it.
        getattr(connection, "_sock", connection).sendall(data)
    connection._response.close()
    connection.close()
