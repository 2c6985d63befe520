"""The running containers of one machine, in which commands run one after another, as they do under Harbor.

They have Docker's ordinary capabilities, because a terminal task may administer its machine. They never have a mount,
a device or a namespace of the host, and the networks between them have no address on the host.
"""

import io
import math
import secrets
import socket
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Any

import docker
from docker.errors import APIError, DockerException
from docker.utils.socket import STDOUT, SocketError, frames_iter

from goldgate_contracts.kinds.machines import MAIN, Machine, Mount, Service
from goldgate_infra.tars import folders_tar, moved_to
from goldgate_sandbox_gate.sandboxes.containers import LABEL
from goldgate_sandbox_gate.sandboxes.protocol import MEGABYTE, Execution, Limits, MachineDownError, SandboxError
from goldgate_sandbox_gate.sandboxes.service_options import confinement_options, name_options, process_options
from goldgate_sandbox_gate.sandboxes.watchdog import Watchdog

KEPT_IMAGES = "goldgate-failed"
LOG_FOLDERS = ("/logs/agent", "/logs/artifacts", "/logs/verifier")
_GRACE_SECONDS = 30
_POLL_SECONDS = 0.1
_SETTLING_SECONDS, _ENTRYPOINT_SECONDS = 2, 5
"""Harbor's own start gives an entrypoint or a sidecar a few seconds, and tasks without a health check rely on them."""
_MAX_DISK_MB = 32768
_DISK_CHECK_SECONDS = 20
"""Some storage drivers read the whole image to size a container, which costs more than most runs do."""


@dataclass(frozen=True)
class Engine:
    """A Docker engine, and what its owner lets a task take from it."""

    client: docker.DockerClient
    owner: str
    """The value of the label that marks this sandbox-gate's containers, networks and volumes."""
    network: str
    """The Docker network that a container joins while it is granted the network."""
    most_memory_mb: int
    most_cpus: int


class DockerDeployment:
    def __init__(
        self, engine: Engine, machine: Machine, images: Mapping[str, Any], archives: Callable[[str], bytes]
    ) -> None:
        self._engine, self._client, self._machine = engine, engine.client, machine
        self._images, self._archives = images, archives
        self._prefix = f"goldgate-{secrets.token_hex(6)}"
        self._labels = {LABEL: engine.owner}
        self._containers: dict[str, Any] = {}
        self._volumes: dict[str, str] = {}
        self._networks: dict[str, Any] = {}
        self._may_go_online: list[Any] = []
        self._is_online = True
        self._cleanup = ExitStack()
        main = machine.main
        self.workdir = machine.workdir or main.workdir or images[MAIN].attrs["Config"].get("WorkingDir") or "/"

    def start(self, limits: Limits, env: Mapping[str, str], granted: bool, online: bool) -> None:
        disk_mb = max(limits.disk_mb, min(self._machine.storage_mb or 0, _MAX_DISK_MB))
        self._limits = limits = replace(limits, disk_mb=disk_mb)
        self._watchdog = Watchdog(self._kill, limits, self._bytes_written)
        self._cleanup.callback(self._watchdog.end)
        self._watchdog.start(_DISK_CHECK_SECONDS)
        keep_alive = ("sh", "-c", f"sleep {math.ceil(limits.seconds) + _GRACE_SECONDS}")  # It ends if the gate dies.
        main = self._machine.main
        main = main.model_copy(update={"command": main.command or keep_alive, "env": {**main.env, **env}})
        with self._watched():
            for service in self._machine.services:
                self._create(main if service.name == MAIN else service, granted)
            self._containers[MAIN].put_archive("/", folders_tar(LOG_FOLDERS))
            self.set_online(online)
            for service in self._machine.services:
                for name, condition in service.depends_on.items():
                    if condition != "service_started":
                        self._wait_for(name, to_end=condition == "service_completed_successfully")
                self._containers[service.name].start()
            for name in self._containers:
                self._wait_for(name, to_end=False)
            self._let_settle(keep_alive[-1])

    def close(self) -> None:
        try:
            self._cleanup.close()
        except (DockerException, OSError) as error:
            raise SandboxError(f"Docker: {error}") from error

    def set_online(self, online: bool) -> None:
        if online != self._is_online:
            api = self._client.api
            change = api.connect_container_to_network if online else api.disconnect_container_from_network
            with self._watched():
                for container in self._may_go_online:
                    change(container.id, self._engine.network)
            self._is_online = online

    def execute(
        self, argv: Sequence[str], service: str, user: str | None, env: Mapping[str, str], seconds: float | None
    ) -> Execution:
        api, workdir = self._client.api, self.workdir if service == MAIN else None
        with self._watched():
            container = self._running(service)
            execution = api.exec_create(container.id, list(argv), user=user or "", environment=env, workdir=workdir)
            stream = api.exec_start(execution, socket=True)
            stdout, stderr = bytearray(), bytearray()
            reader = threading.Thread(target=self._read, args=(stream, stdout, stderr), daemon=True)
            reader.start()
            reader.join(seconds)
            timed_out = reader.is_alive()
            with suppress(OSError):  # The engine may have closed it first.
                getattr(stream, "_sock", stream).shutdown(socket.SHUT_RDWR)
            stream._response.close()
            exit_code = None if timed_out else api.exec_inspect(execution)["ExitCode"] or 0
            return Execution(exit_code, bytes(stdout), bytes(stderr))

    def put(self, folder: str, tar: bytes) -> None:
        with self._watched():
            self._containers[MAIN].put_archive("/", moved_to(folder, tar))

    def get(self, path: str, most_mb: int, service: str = MAIN) -> bytes | None:
        with self._watched(), suppress(KeyError, APIError):
            tar = io.BytesIO()
            for chunk in self._containers[service].get_archive(path)[0]:
                if tar.write(chunk) and tar.tell() > most_mb * MEGABYTE:
                    raise MachineDownError(f"{path} is larger than the limit of {most_mb} MB", "output_limit")
            return tar.getvalue()
        return None

    def keep(self, tag: str, user: str | None, env: Mapping[str, str]) -> str:
        if MAIN not in self._containers:
            return ""
        name = f"{KEPT_IMAGES}:{tag}"
        with suppress(DockerException):  # There may be none, or the owner may have a shell in it.
            self._client.images.remove(name)
        settings = {"Env": [f"{key}={value}" for key, value in env.items()], "Labels": {LABEL: ""}}
        self._containers[MAIN].commit(KEPT_IMAGES, tag, conf={**settings, "User": user, "WorkingDir": self.workdir})
        network = self._engine.network if self._may_go_online else "none"
        return f"docker run --rm -it --network {network} --entrypoint bash {name}"

    @contextmanager
    def _watched(self) -> Iterator[None]:
        """A request that the engine refuses is the task's doing. Whatever follows a limit of ours is the limit's."""
        try:
            yield
        except APIError as error:
            raise MachineDownError(f"Docker refused: {error.explanation}") from error
        except (DockerException, OSError) as error:
            raise SandboxError(f"Docker: {error}") from error
        finally:
            if limit := self._watchdog.outcome():
                raise MachineDownError("the run reached a limit of goldgate's", limit)

    def _read(self, stream: Any, stdout: bytearray, stderr: bytearray) -> None:
        with suppress(OSError, SocketError, ValueError):  # The socket is closed after a time-out.
            for number, chunk in frames_iter(stream, tty=False):
                (stdout if number == STDOUT else stderr).extend(chunk)
                if len(stdout) + len(stderr) > self._limits.output_mb * MEGABYTE:
                    self._watchdog.stop("output_limit")
                    return

    def _kill(self) -> None:
        for container in list(self._containers.values()):
            with suppress(DockerException):  # It may have ended, or not have started yet.
                container.kill()

    def _bytes_written(self) -> int:
        listed = self._client.api.containers(size=True, filters={"name": self._prefix})
        return sum(int(container.get("SizeRw", 0)) for container in listed)

    def _create(self, service: Service, granted: bool) -> None:
        engine, image = self._engine, self._images[service.name]
        has_company = len(self._machine.services) > 1
        goes_online = granted and bool(service.networks.keys() - set(self._machine.closed_networks))
        private = [self._network(name) for name in service.networks] if has_company else []
        network_mode = engine.network if goes_online else private[0].name if private else "none"
        if service.network_of:
            network_mode = f"container:{self._containers[service.network_of].id}"
        memory_mb = min(service.memory_mb or self._limits.memory_mb, engine.most_memory_mb)
        container = self._client.containers.create(
            image.id,
            name=f"{self._prefix}-{service.name}",
            labels=self._labels,
            network_mode=network_mode,
            mounts=[self._volume(mount, image) for mount in service.mounts if mount.volume],
            **({} if service.network_of else name_options(service, is_alone=network_mode == "none")),
            **process_options(service, image),
            **confinement_options(service, memory_mb, engine.most_cpus, has_company),
        )
        self._cleanup.callback(container.remove, force=True, v=True)
        self._containers[service.name] = container
        if goes_online:
            self._may_go_online.append(container)
        for network, aliases in zip(private, service.networks.values(), strict=False):
            if network.name == network_mode:  # Only joining a network can give a container more names there.
                network.disconnect(container)
            network.connect(container, aliases=[service.name, *aliases])
        for mount in (mount for mount in service.mounts if not mount.volume):
            container.put_archive("/", moved_to(mount.target.rpartition("/")[0], self._archives(mount.archive or "")))

    def _network(self, name: str) -> Any:
        if name not in self._networks:
            self._networks[name] = network = self._client.networks.create(
                f"{self._prefix}-{len(self._networks)}",
                internal=True,
                options={"com.docker.network.bridge.inhibit_ipv4": "true"},
                labels=self._labels,
            )
            self._cleanup.callback(network.remove)
        return self._networks[name]

    def _volume(self, mount: Mount, image: Any) -> docker.types.Mount:
        key = mount.volume or ""
        if key not in self._volumes:
            volume = self._client.volumes.create(f"{self._prefix}-{len(self._volumes)}", labels=self._labels)
            self._cleanup.callback(volume.remove, force=True)
            self._volumes[key] = volume.name
            if mount.archive:  # It is filled through a container that never starts, since its users may only read it.
                mounts = [docker.types.Mount("/volume", volume.name, no_copy=True)]
                filler = self._client.containers.create(image.id, ["true"], mounts=mounts, labels=self._labels)
                try:
                    filler.put_archive("/volume", self._archives(mount.archive))
                finally:
                    filler.remove(v=True)
        return docker.types.Mount(
            mount.target, self._volumes[key], read_only=mount.read_only, no_copy=bool(mount.archive)
        )

    def _wait_for(self, name: str, to_end: bool) -> None:
        """Wait until a service is healthy, or has ended well. Only the main service must go on running."""
        container = self._containers[name]
        while True:
            container.reload()
            state = container.attrs["State"]
            health = state.get("Health") or {"Status": "healthy"}
            if state["Status"] not in ("running", "restarting"):
                if state["ExitCode"] or name == MAIN:
                    raise self._down(name, f"ended with status {state['ExitCode']}")
                return
            if health["Status"] == "unhealthy":
                raise self._down(name, f"is not healthy: {health['Log'][-1]['Output'].strip()[-200:]}")
            if health["Status"] == "healthy" and state["Status"] == "running" and not to_end:
                return
            time.sleep(_POLL_SECONDS)

    def _let_settle(self, keep_alive: str) -> None:
        """Wait for the entrypoint to hand over to its command, and then for what it or a sidecar has begun."""
        has_entrypoint = any(self._containers[MAIN].attrs["Config"]["Entrypoint"] or ())
        deadline = time.monotonic() + _ENTRYPOINT_SECONDS
        while has_entrypoint and time.monotonic() < deadline:
            if any(process[-1] == keep_alive for process in self._running(MAIN).top()["Processes"]):
                break
            time.sleep(_POLL_SECONDS)
        states = {name: container.attrs["State"] for name, container in self._containers.items()}
        if not (has_entrypoint or self._machine.main.command):
            del states[MAIN]
        if any(state["Running"] and not state.get("Health") for state in states.values()):
            time.sleep(_SETTLING_SECONDS)

    def _running(self, name: str) -> Any:
        if name not in self._containers:
            raise MachineDownError(f"there is no service {name}")
        container = self._containers[name]
        container.reload()
        if container.status != "running":
            raise self._down(name, f"ended with status {container.attrs['State']['ExitCode']}")
        return container

    def _down(self, name: str, what: str) -> MachineDownError:
        log = self._containers[name].logs(tail=20).decode(errors="replace")
        return MachineDownError(f"{log.rstrip()}\nthe service {name} {what}".lstrip())
