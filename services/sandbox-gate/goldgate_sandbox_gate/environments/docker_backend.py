"""Environments under Docker, which are images that are there already, or that are built once and kept."""

import socket
import threading
from collections import defaultdict
from contextlib import suppress
from functools import cache
from typing import Any

import docker
from docker.errors import DockerException, ImageNotFound

from goldgate_contracts.base import digest
from goldgate_contracts.kinds.machines import MAIN, Build, Machine, Service
from goldgate_contracts.tasks import Environment
from goldgate_infra.errors import GoldgateError
from goldgate_infra.settings import data_dir
from goldgate_sandbox_gate.environments.building import VENV_PYTHON, Archives, build_command, build_key, check_build
from goldgate_sandbox_gate.environments.dockerfiles import build_image
from goldgate_sandbox_gate.sandboxes.containers import LABEL, Containers
from goldgate_sandbox_gate.sandboxes.deployments import DockerDeployment, Engine
from goldgate_sandbox_gate.sandboxes.protocol import MEGABYTE, Site
from goldgate_sandbox_gate.settings import SandboxGateSettings
from goldgate_sandbox_gate.toolchains import PYTHON
from goldgate_sandbox_gate.toolchains.protocol import Toolchain

BUILT_IMAGES = "goldgate-environment"


class DockerBackend:
    def __init__(self, archives: Archives) -> None:
        try:
            self._client = docker.from_env(timeout=300)
        except DockerException as error:
            raise GoldgateError(
                "No Docker engine answers. Start one (`sudo apt-get install docker.io`), or set DOCKER_HOST."
            ) from error
        self._archives = archives
        # The identity survives a restart, and differs for each sandbox-gate that shares the daemon.
        settings = SandboxGateSettings.load()
        identity = settings.id or [socket.gethostname(), str(data_dir())]
        self._owner = digest(identity)[:16]
        self._network = settings.docker_network
        engine = self._client.info()
        most_memory_mb = settings.memory_mb or engine["MemTotal"] // MEGABYTE * 3 // 4
        self._engine = Engine(self._client, self._owner, self._network, most_memory_mb, engine["NCPU"])
        self._building: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._described_site = cache(self._describe)
        self.sweep()

    def sweep(self) -> None:
        """Remove the containers, networks and volumes that this sandbox-gate has left, and no others."""
        own = {"label": f"{LABEL}={self._owner}"}
        for container in self._client.api.containers(all=True, filters=own):
            with suppress(DockerException):
                self._client.api.remove_container(container["Id"], force=True, v=True)
        for leftover in (*self._client.networks.list(filters=own), *self._client.volumes.list(filters=own)):
            with suppress(DockerException):
                leftover.remove()

    def toolchain_site(self, toolchain: Toolchain, look_again: bool) -> Site:
        """An image's id covers its packages, and is cheap enough to look up for every job."""
        return self._described_site(toolchain, self._toolchain_image(toolchain).id, toolchain.argv_in_image)

    def environment_site(self, environment: Environment) -> Site:
        image = self._own_image(environment)
        if environment.libraries_only:
            return self._described_site(PYTHON, image.id, _python_of(image) if environment.image else VENV_PYTHON)
        # An image that goldgate built still has the build's script as its entrypoint.
        plain = Machine(services=(Service(entrypoint=None if environment.is_an_image else ()),))
        machines = list(environment.machines or [plain])
        machines[0] = machines[0].model_copy(update={"workdir": environment.root})
        images = [
            {
                service.name: image if (number, service.name) == (0, MAIN) else self._image_of(service)
                for service in machine.services
            }
            for number, machine in enumerate(machines)
        ]
        ids = dict.fromkeys([image.id, *(each.id for of_machine in images for each in of_machine.values())])
        return Site(
            self._containers(image.id, writable=True),
            description=f"docker, image {' and '.join(each[7:19] for each in ids)}",
            root=environment.root or image.attrs["Config"].get("WorkingDir") or "/",
            machines=lambda number: DockerDeployment(self._engine, machines[number], images[number], self._archives),
        )

    def check_python(self, version: str) -> None:
        self._toolchain_image(PYTHON, version)

    def _describe(self, toolchain: Toolchain, image: str, argv: tuple[str, ...]) -> Site:
        sandbox = self._containers(image)
        description = f"docker, image {image[7:19]}, {toolchain.describe(sandbox, argv)}"
        return Site(sandbox, description, toolchain=argv)

    def _containers(self, image: str, writable: bool = False) -> Containers:
        return Containers(self._client, image, self._owner, self._network, writable)

    def _image(self, name: str, otherwise: str = "give it another with --environments") -> Any:
        """An image is pulled only if the owner has asked for that, because one data set can name a terabyte of them."""
        with suppress(ImageNotFound):
            return self._client.images.get(name)
        with suppress(DockerException):
            if SandboxGateSettings.load().pull:
                return self._client.images.pull(name)
        raise GoldgateError(f"Its image is not here. Fetch it (`docker pull {name}`), or {otherwise}.")

    def _toolchain_image(self, toolchain: Toolchain, version: str | None = None) -> Any:
        return self._image(toolchain.image(version), otherwise="set GOLDGATE_GATE_IMAGE")

    def _base_image(self, environment: Environment) -> Any:
        if environment.base:
            return self._image(environment.base, otherwise="name another")
        if environment.go:
            return self._image(SandboxGateSettings.load().go_image, otherwise="set GOLDGATE_GATE_GO_IMAGE")
        return self._toolchain_image(PYTHON, environment.python)

    def _own_image(self, environment: Environment) -> Any:
        if environment.image:
            return self._image(environment.image)
        if environment.dockerfile:
            return self._from_dockerfile(Build(context=environment.dockerfile))
        return self._image_of(environment.machines[0].main) if environment.machines else self._built(environment)

    def _image_of(self, service: Service) -> Any:
        if service.build:
            return self._from_dockerfile(service.build)
        if not service.image:
            raise GoldgateError(f"Its service {service.name} names no image and has no Dockerfile.")
        return self._image(service.image, otherwise="tag an image with that name")

    def _built(self, environment: Environment) -> Any:
        base = self._base_image(environment).id
        tag = build_key(environment, base)
        with self._building[tag]:
            with suppress(ImageNotFound):
                return self._client.images.get(f"{BUILT_IMAGES}:{tag}")
            python = f"python{environment.python}" if environment.base and environment.python else "python3"
            command = build_command(environment, "go" if environment.go else python, self._archives)
            with self._containers(base, writable=True).finished(command) as (finished, container):
                check_build(finished)
                return container.commit(BUILT_IMAGES, tag, changes=["ENTRYPOINT []", f'LABEL {LABEL}=""'])

    def _from_dockerfile(self, build: Build) -> Any:
        name = f"{BUILT_IMAGES}:{digest(build)[:32]}"
        with self._building[name]:
            with suppress(ImageNotFound):
                return self._client.images.get(name)
            build_image(self._client, build, self._archives(build.context), name, self._network)
            return self._client.images.get(name)


def _python_of(image: Any) -> tuple[str, ...]:
    """Return the command that starts the Python on the image's own PATH, where conda or a venv may have put it."""
    path = [variable for variable in image.attrs["Config"].get("Env") or () if variable.startswith("PATH=")]
    return "/usr/bin/env", *path, "python3"
