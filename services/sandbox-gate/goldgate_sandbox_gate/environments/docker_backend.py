"""Environments under Docker, which are images that are there already, or that are built once and kept."""

import io
import socket
import threading
from collections import defaultdict
from contextlib import suppress
from functools import cache
from typing import Any

import docker
from docker.errors import BuildError, DockerException, ImageNotFound

from goldgate_contracts.base import digest
from goldgate_contracts.tasks import Environment
from goldgate_infra.errors import GoldgateError
from goldgate_infra.settings import data_dir
from goldgate_sandbox_gate.environments.building import VENV_PYTHON, Archives, build_command, build_key, check_build
from goldgate_sandbox_gate.sandboxes.containers import LABEL, Containers
from goldgate_sandbox_gate.sandboxes.protocol import Site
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
        self._building: dict[str, threading.Lock] = defaultdict(threading.Lock)
        self._described_site = cache(self._describe)
        self.sweep()

    def sweep(self) -> None:
        """Remove the containers that this sandbox-gate has left, and no others."""
        for container in self._client.api.containers(all=True, filters={"label": f"{LABEL}={self._owner}"}):
            with suppress(DockerException):
                self._client.api.remove_container(container["Id"], force=True, v=True)

    def toolchain_site(self, toolchain: Toolchain, look_again: bool) -> Site:
        """An image's id covers its packages, and is cheap enough to look up for every job."""
        return self._described_site(toolchain, self._toolchain_image(toolchain).id, toolchain.argv_in_image)

    def environment_site(self, environment: Environment) -> Site:
        image = self._image(environment.image) if environment.image else self._built(environment)
        if environment.libraries_only:
            return self._described_site(PYTHON, image.id, _python_of(image) if environment.image else VENV_PYTHON)
        root = environment.root or image.attrs["Config"].get("WorkingDir") or "/"
        return Site(self._containers(image.id, writable=True), f"docker, image {image.id[7:19]}", root=root)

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

    def _built(self, environment: Environment) -> Any:
        base = None if environment.dockerfile else self._base_image(environment).id
        tag = build_key(environment, base)
        with self._building[tag]:
            with suppress(ImageNotFound):
                return self._client.images.get(f"{BUILT_IMAGES}:{tag}")
            if base is None:
                return self._from_dockerfile(environment.dockerfile or "", f"{BUILT_IMAGES}:{tag}")
            python = f"python{environment.python}" if environment.base and environment.python else "python3"
            command = build_command(environment, "go" if environment.go else python, self._archives)
            with self._containers(base, writable=True).finished(command) as (finished, container):
                check_build(finished)
                return container.commit(BUILT_IMAGES, tag, changes=["ENTRYPOINT []", f'LABEL {LABEL}=""'])

    def _from_dockerfile(self, archive: str, name: str) -> Any:
        context = io.BytesIO(self._archives(archive))
        try:
            image, _ = self._client.images.build(
                fileobj=context, custom_context=True, tag=name, forcerm=True, network_mode=self._network
            )
        except (BuildError, DockerException) as error:
            raise GoldgateError(f"Its Dockerfile did not build: {str(error)[-600:]}") from error
        return image


def _python_of(image: Any) -> tuple[str, ...]:
    """Return the command that starts the Python on the image's own PATH, where conda or a venv may have put it."""
    path = [variable for variable in image.attrs["Config"].get("Env") or () if variable.startswith("PATH=")]
    return "/usr/bin/env", *path, "python3"
