"""Reads the machine that a folder describes: the solution's in environment/, or a separate verifier's in tests/."""

from collections.abc import Mapping
from pathlib import Path

from goldgate.formats.kinds.harbor.compose import COMPOSE_FILE, Compose
from goldgate.formats.kinds.harbor.folders import TaskFiles, holds_any
from goldgate.formats.kinds.harbor.settings import EnvironmentTable
from goldgate_contracts.kinds.machines import MAIN, Build, Machine, Service

DOCKERFILE = "Dockerfile"
DEFINITIONS = DOCKERFILE, COMPOSE_FILE


def machine_in(files: TaskFiles, folder: Path, table: EnvironmentTable, variables: Mapping[str, str]) -> Machine:
    """Lay the folder's compose file, if it has one, over the main service that Harbor makes from the table."""
    if table.os.lower() != "linux":
        raise ValueError(f"asks for {table.os} containers, and goldgate runs only Linux's")
    if table.gpus or table.tpu:
        raise ValueError("asks for a GPU or a TPU, and the sandbox has no devices")
    memory_mb = table.memory_mb or table.memory
    services, closed_networks = [Service()], tuple[str, ...]()
    if (folder / COMPOSE_FILE).is_file():
        # A compose file may repeat the limits by these variables. Zero stands for no limit.
        known = {"CPUS": str(table.cpus or 0), "MEMORY": f"{memory_mb or 0}M"}
        compose = Compose(files, folder, {**variables, **known, "PREBUILT_IMAGE_NAME": table.docker_image or ""})
        services, closed_networks = compose.services(), compose.closed_networks

    def completed(main: Service) -> Service:
        limits = {"memory_mb": main.memory_mb or memory_mb, "cpus": main.cpus or table.cpus}
        return main.model_copy(update=_image_of(main, files, folder, table.docker_image) | limits)

    is_plain_upload = table.docker_image and not holds_any(folder, DEFINITIONS) and any(folder.glob("*"))
    return Machine(
        services=tuple(completed(service) if service.name == MAIN else service for service in services),
        closed_networks=closed_networks,
        workdir=table.workdir,
        files=files.pack(folder) if is_plain_upload else None,
        storage_mb=table.storage_mb or table.storage,
    )


def with_main(machine: Machine, **changes: object) -> Machine:
    services = (each.model_copy(update=changes) if each.name == MAIN else each for each in machine.services)
    return machine.model_copy(update={"services": tuple(services)})


def _image_of(main: Service, files: TaskFiles, folder: Path, prebuilt: str | None) -> dict[str, object]:
    """An image that task.toml names is used even where there is a Dockerfile."""
    if prebuilt:
        return {"image": main.image if main.image and not main.build else prebuilt, "build": None}
    if main.build:
        return {"image": None}
    if (folder / DOCKERFILE).is_file():
        return {"image": None, "build": Build(context=files.pack_build_context(folder, DOCKERFILE))}
    return {}
