"""Turns a task's docker-compose.yaml into services, or says what in it would reach the host."""

import io
import os
import tempfile
from collections.abc import Iterator, Mapping
from graphlib import CycleError, TopologicalSorter
from itertools import count
from pathlib import Path, PurePosixPath

from dotenv import dotenv_values
from pydantic import RootModel, ValidationError

from goldgate.formats.fields import first_problem
from goldgate.formats.files import read_yaml
from goldgate.formats.kinds.harbor import compose_file as shape
from goldgate.formats.kinds.harbor.folders import TaskFiles
from goldgate.formats.kinds.harbor.variables import interpolated
from goldgate.formats.rows import InputError
from goldgate_contracts.base import digest
from goldgate_contracts.kinds.machines import MAIN, Build, Condition, Healthcheck, Mount, Service

COMPOSE_FILE = "docker-compose.yaml"
_MAX_VALUES = 100_000
"""A few lines of YAML can repeat one another into billions of values."""
_MAX_SERVICES = 16
_LOG_FOLDERS = {"VERIFIER_LOGS": "/logs/verifier", "AGENT_LOGS": "/logs/agent", "ARTIFACTS": "/logs/artifacts"}
_LOG_VOLUMES = {f"harbor-{name.lower()}": folder for name, folder in _LOG_FOLDERS.items()}
_LOG_VARIABLES = {
    **{f"ENV_{name}_PATH": folder for name, folder in _LOG_FOLDERS.items()},
    **{f"HOST_{name}_PATH": volume for name, volume in zip(_LOG_FOLDERS, _LOG_VOLUMES, strict=True)},
}
"""Older tasks mount the log folders themselves, by these variables. Volumes stand in for the host's folders."""
_DEFAULT_CAPABILITIES = (
    *("AUDIT_WRITE", "CHOWN", "DAC_OVERRIDE", "FOWNER", "FSETID", "KILL", "MKNOD", "NET_BIND_SERVICE", "NET_RAW"),
    *("SETFCAP", "SETGID", "SETPCAP", "SETUID", "SYS_CHROOT"),
)


class Compose:
    def __init__(self, files: TaskFiles, folder: Path, variables: Mapping[str, str]) -> None:
        self._files, self._folder = files, folder
        self._path = files.inside(folder / COMPOSE_FILE)
        defaults = self._variables_in(folder / ".env") if (folder / ".env").is_file() else {}
        self._variables = {**defaults, **variables, **_LOG_VARIABLES, "CONTEXT_DIR": ".", "MAIN_IMAGE_NAME": MAIN}
        content = read_yaml(self._path, RootModel[dict[str, object]]).root
        try:
            self._file = shape.ComposeFile.model_validate(self._interpolated(content, count()))
        except ValidationError as error:
            raise InputError(str(self._path), first_problem(error)) from None
        except (ValueError, RecursionError) as error:
            raise InputError(str(self._path), str(error)) from None

    @property
    def closed_networks(self) -> tuple[str, ...]:
        return tuple(name for name, network in self._file.networks.items() if network.internal)

    def services(self) -> list[Service]:
        """Return the services in an order in which they can start. Harbor adds `main` if the file has none."""
        sections = {MAIN: shape.ServiceSection(), **self._file.services}
        sections = {name: section for name, section in sections.items() if name == MAIN or not section.profiles}
        if len(sections) > _MAX_SERVICES:
            raise InputError(str(self._path), f"has more than the limit of {_MAX_SERVICES} services")
        services = {}
        for name in sections:
            try:
                services[name] = self._service(name, sections)
            except ValueError as error:
                raise InputError(str(self._path), f'service "{name}" {error}') from None
        services[MAIN] = _sharing_logs(services)
        try:
            order = TopologicalSorter({name: service.depends_on for name, service in services.items()}).static_order()
            return [services[name] for name in order]
        except CycleError as error:
            raise InputError(str(self._path), f"services wait for one another: {', '.join(error.args[1])}") from None

    def _service(self, name: str, sections: Mapping[str, shape.ServiceSection]) -> Service:
        section = sections[name]
        _refuse_reaching_the_host(section)
        if name != MAIN and not (section.image or section.build):
            raise ValueError("has neither an image nor a build")
        network_of = section.network_mode.removeprefix("service:") if ":" in section.network_mode else None
        added, limits = _capabilities(section.cap_add), section.deploy.resources.limits
        dropped = _DEFAULT_CAPABILITIES if "ALL" in _capabilities(section.cap_drop) else _capabilities(section.cap_drop)
        return Service(
            name=name,
            image=section.image,
            build=self._build(section.build) if section.build else None,
            entrypoint=section.entrypoint,
            command=section.command,
            env=self._environment(section),
            user=section.user,
            workdir=section.working_dir,
            hostname=section.hostname,
            networks={} if network_of or section.network_mode == "none" else _networks(name, sections),
            network_of=network_of,
            hosts=section.extra_hosts,
            depends_on=_dependencies(section, network_of, sections),
            healthcheck=_healthcheck(section.healthcheck) if section.healthcheck else None,
            mounts=tuple(self._mounts(name, section)),
            tmpfs=(
                *(entry.partition(":")[0] for entry in section.tmpfs),
                *(volume.target for volume in section.volumes if volume.type == "tmpfs"),
            ),
            read_only=section.read_only,
            restarts=section.restart not in ("no", "false"),
            init=section.init,
            tty=section.tty,
            may_trace="SYS_PTRACE" in added,
            dropped_capabilities=tuple(capability for capability in dropped if capability not in added),
            no_new_privileges=any(not option.endswith("false") for option in section.security_opt),
            memory_mb=limits.memory or section.mem_limit,
            cpus=limits.cpus or section.cpus,
        )

    def _build(self, section: shape.BuildSection) -> Build:
        context = self._own_path(section.context, "builds from")
        dockerfile = os.path.relpath(self._own_path(str(Path(section.context, section.dockerfile)), "reads"), context)
        if section.dockerfile_inline is not None:
            dockerfile = ".inline.Dockerfile"
            archive = self._files.pack_build_context(context, dockerfile, text=section.dockerfile_inline)
        elif dockerfile.startswith("../"):
            text = self._files.text(context / dockerfile)
            archive = self._files.pack_build_context(context, dockerfile := ".outer.Dockerfile", text=text)
        else:
            archive = self._files.pack_build_context(context, dockerfile)
        return Build(context=archive, dockerfile=dockerfile, args=self._filled(section.args), target=section.target)

    def _environment(self, section: shape.ServiceSection) -> dict[str, str]:
        from_files: dict[str, str] = {}
        for file in section.env_file:
            path = self._own_path(file.path, "reads")
            if file.required or path.exists():
                from_files |= self._variables_in(path)
        return from_files | self._filled(section.environment)

    def _mounts(self, name: str, section: shape.ServiceSection) -> Iterator[Mount]:
        for use in section.volumes:
            if use.type == "tmpfs" or (name == MAIN and use.source in _LOG_VOLUMES):
                continue
            if use.type == "volume" or use.source in _LOG_VOLUMES:
                yield Mount(target=use.target, volume=use.source or digest(name, use.target), read_only=use.read_only)
            elif (source := self._own_path(use.source, "mounts")).is_file():
                yield Mount(target=use.target, archive=self._files.pack(source, PurePosixPath(use.target).name))
            else:  # Docker makes a folder that is missing, and all that mount one folder share it.
                volume = digest(os.path.relpath(source, self._folder))
                archive = self._files.pack(source) if source.exists() else None
                yield Mount(target=use.target, volume=volume, archive=archive, read_only=use.read_only)
        for uses, sources, folder in (
            (section.configs, self._file.configs, "/"),
            (section.secrets, self._file.secrets, "/run/secrets"),
        ):
            for file in uses:
                if file.source not in sources:
                    raise ValueError(f"uses {file.source}, which the file does not define")
                target = PurePosixPath(folder, file.target or file.source)
                yield Mount(target=str(target), archive=self._pack_file(sources[file.source], target.name))

    def _pack_file(self, section: shape.FileSection, member: str) -> str:
        if section.file:
            return self._files.pack(self._own_path(section.file, "reads"), member)
        with tempfile.TemporaryDirectory() as scratch:
            file = Path(scratch, "content")
            file.write_text(self._variables.get(section.environment or "", section.content), encoding="utf-8")
            return self._files.context.pack(file, member)

    def _own_path(self, path: str, verb: str) -> Path:
        is_local = not path.startswith(("/", "~")) and ":" not in path
        if not is_local or not (self._folder / path).resolve().is_relative_to(self._files.folder.resolve()):
            raise ValueError(f"{verb} {path}, which lies outside the task's folder and would reach the host")
        return Path(os.path.normpath(self._folder / path))

    def _filled(self, assignments: Mapping[str, str | None]) -> dict[str, str]:
        """A name without a value takes the variable of that name, if there is one."""
        values = {name: self._variables.get(name) if value is None else value for name, value in assignments.items()}
        return {name: value for name, value in values.items() if value is not None}

    def _variables_in(self, path: Path) -> dict[str, str]:
        """The library would interpolate from this process's own variables, so that is switched off."""
        values = dotenv_values(stream=io.StringIO(self._files.text(path)), interpolate=False)
        return {name: value for name, value in values.items() if value is not None}

    def _interpolated(self, value: object, counter: Iterator[int]) -> object:
        if next(counter) > _MAX_VALUES:
            raise ValueError(f"holds more than the limit of {_MAX_VALUES:,} values")
        if isinstance(value, dict):
            return {key: self._interpolated(item, counter) for key, item in value.items()}
        if isinstance(value, list):
            return [self._interpolated(item, counter) for item in value]
        return interpolated(value, self._variables) if isinstance(value, str) else value


def _refuse_reaching_the_host(section: shape.ServiceSection) -> None:
    """Check the keys that are safe with some values only. The shape has refused those that never are."""
    mode, build_network = section.network_mode, section.build.network if section.build else "default"
    harmless = (*_DEFAULT_CAPABILITIES, "SYS_PTRACE")
    unsafe = {
        "network_mode": [] if mode in ("", "bridge", "default", "none") or mode.startswith("service:") else [mode],
        "build.network": [] if build_network in ("default", "none") else [build_network],
        "cap_add": [capability for capability in _capabilities(section.cap_add) if capability not in harmless],
        "security_opt": [option for option in section.security_opt if not option.startswith("no-new-privileges")],
        "extra_hosts": [address for address in section.extra_hosts.values() if address == "host-gateway"],
    }
    for key, values in unsafe.items():
        if values:
            raise ValueError(f"sets {key} to {values[0]}, which would reach the host")


def _capabilities(names: tuple[str, ...]) -> list[str]:
    return [name.upper().removeprefix("CAP_") for name in names]


def _networks(name: str, sections: Mapping[str, shape.ServiceSection]) -> dict[str, tuple[str, ...]]:
    section = sections[name]
    links = (link.partition(":") for other in sections.values() for link in other.links)
    names = section.container_name, section.hostname, *(alias for linked, _, alias in links if linked == name)
    attachments = section.networks or {"default": shape.Attachment()}
    return {network: (*attachment.aliases, *filter(None, names)) for network, attachment in attachments.items()}


def _dependencies(
    section: shape.ServiceSection, network_of: str | None, sections: Mapping[str, shape.ServiceSection]
) -> dict[str, Condition]:
    implied = filter(None, [network_of, *(link.partition(":")[0] for link in section.links)])
    dependencies = dict.fromkeys(implied, shape.Dependency()) | section.depends_on
    for name, dependency in dependencies.items():
        if dependency.required and name not in sections:
            raise ValueError(f"depends on {name}, which is no service that starts")
    return {name: dependency.condition for name, dependency in dependencies.items() if name in sections}


def _healthcheck(section: shape.HealthcheckSection) -> Healthcheck | None:
    if section.disable:
        return Healthcheck(command=())
    if not section.test:  # The image's own check stays.
        return None
    form, *words = section.test
    command = {"NONE": [], "CMD-SHELL": ["sh", "-c", " ".join(words)]}.get(form, words)
    return Healthcheck(command=tuple(command), **section.model_dump(exclude={"test", "disable"}))


def _sharing_logs(services: Mapping[str, Service]) -> Service:
    """Return the main service, with a volume at each of its log folders that another service mounts."""
    shared = {mount.volume for service in services.values() for mount in service.mounts}
    logs = (Mount(target=folder, volume=volume) for volume, folder in _LOG_VOLUMES.items() if volume in shared)
    return services[MAIN].model_copy(update={"mounts": (*services[MAIN].mounts, *logs)})
