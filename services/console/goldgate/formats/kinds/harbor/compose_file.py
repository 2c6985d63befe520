"""The shape of a compose file. It lists what a task may say, so anything else is refused, by name."""

import re
import shlex
from collections.abc import Callable, Mapping
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from goldgate.formats.kinds.harbor.settings import Size
from goldgate_contracts.kinds.machines import Condition

_SECONDS_IN = {"us": 1e-6, "ms": 1e-3, "s": 1, "m": 60, "h": 3600}
_DURATION = re.compile(r"(\d+(?:\.\d+)?)(us|ms|s|m|h)")


def _seconds(duration: object) -> float:
    if _DURATION.sub("", str(duration)) not in ("", "0"):
        raise ValueError("should be a duration, such as 1m30s")
    return sum(float(number) * _SECONDS_IN[unit] for number, unit in _DURATION.findall(str(duration)))


def _as_text(value: object) -> object:
    return str(value).lower() if isinstance(value, bool | int | float) else value


def _from_text(convert: Callable[[str], object]) -> BeforeValidator:
    """Most keys have a short form, which is a text."""
    return BeforeValidator(lambda value: convert(value) if isinstance(value, str) else value)


def _from_list(convert: Callable[[str], tuple[str, object]]) -> BeforeValidator:
    """Most tables have a short form, which is a list of texts."""
    return BeforeValidator(lambda value: dict(map(convert, map(str, value))) if isinstance(value, list) else value)


def _assignment(text: str, signs: str = "=") -> tuple[str, str | None]:
    name, *value = re.split(f"[{signs}]", text, maxsplit=1)
    return name, value[0] if value else None


def _volume(text: str) -> dict[str, object]:
    source, target, options = (*text.split(":"), "", "")[:3] if ":" in text else ("", text, "")
    kind = "bind" if source.startswith((".", "/", "~")) else "volume"
    return {"type": kind, "source": source, "target": target, "read_only": "ro" in options.split(",")}


Word = Annotated[str, BeforeValidator(_as_text)]
Name = Annotated[Word, Field(pattern=r"^[a-zA-Z0-9_][a-zA-Z0-9_.-]*$")]
Words = Annotated[tuple[Word, ...], _from_text(shlex.split)]
Texts = Annotated[tuple[str, ...], _from_text(lambda text: [text])]
Assignments = Annotated[dict[str, Word | None], _from_list(_assignment)]
Duration = Annotated[float, BeforeValidator(_seconds)]


class Section(BaseModel):
    model_config = ConfigDict(defer_build=True)
    ignored: ClassVar[str] = ""
    """The keys that change no reward, with spaces between them."""
    reach_the_host: ClassVar[str] = ""
    """The keys that would let a task out of its sandbox."""

    @model_validator(mode="before")
    @classmethod
    def _has_only_known_keys(cls, section: Any) -> Any:
        if not isinstance(section, dict):
            return {} if section is None else section
        given = {key: value for key, value in section.items() if value is not None}
        for key, value in given.items():
            if not value or value == "false":
                continue
            if key in cls.reach_the_host.split():
                raise ValueError(f"sets {key}, which would reach the host")
            if key not in (*cls.model_fields, *cls.ignored.split()) and not str(key).startswith("x-"):
                raise ValueError(f"sets {key}, which goldgate does not run")
        return given


class BuildSection(Section):
    ignored = "cache_from cache_to labels no_cache platforms pull shm_size tags"
    reach_the_host = "entitlements privileged secrets ssh"
    context: str = "."
    dockerfile: str = "Dockerfile"
    dockerfile_inline: str | None = None
    args: Assignments = {}
    target: str | None = None
    network: str = "default"


class HealthcheckSection(Section):
    test: Annotated[tuple[Word, ...], _from_text(lambda command: ["CMD-SHELL", command])] = ()
    disable: bool = False
    interval: Duration = 30
    timeout: Duration = 30
    start_period: Duration = 0
    start_interval: Duration = 5
    retries: int = 3


class Dependency(Section):
    ignored = "restart"
    condition: Condition = "service_started"
    required: bool = True


class Attachment(Section):
    ignored = "priority gw_priority"
    aliases: tuple[Name, ...] = ()


class VolumeUse(Section):
    ignored = "bind consistency tmpfs volume"
    type: Literal["bind", "volume", "tmpfs"] = "volume"
    source: str = ""
    target: Annotated[str, Field(pattern="^/.")]
    read_only: bool = False


class FileUse(Section):
    ignored = "gid mode uid"
    source: str
    target: str | None = None


class EnvFile(Section):
    path: str
    required: bool = True


class ResourceLimits(Section):
    ignored = "pids"
    cpus: float | None = None
    memory: Size | None = None


class Reservations(Section):
    ignored = "cpus memory"
    reach_the_host = "devices"


class Resources(Section):
    limits: ResourceLimits = ResourceLimits()
    reservations: Reservations = Reservations()


class Deploy(Section):
    ignored = "labels restart_policy"
    replicas: Literal[1] = 1
    resources: Resources = Resources()


FileUses = list[Annotated[FileUse, _from_text(lambda name: {"source": name})]]


class ServiceSection(Section):
    ignored = (
        "annotations attach cpu_shares develop dns dns_opt dns_search expose labels logging mem_reservation "
        "memswap_limit pids_limit platform ports pull_policy shm_size stdin_open stop_grace_period stop_signal ulimits"
    )
    reach_the_host = (
        "cgroup cgroup_parent device_cgroup_rules devices external_links gpus ipc pid privileged provider runtime "
        "use_api_socket userns_mode uts"
    )
    image: str | None = None
    build: Annotated[BuildSection, _from_text(lambda context: {"context": context})] | None = None
    entrypoint: Words | None = None
    command: Words | None = None
    environment: Assignments = {}
    env_file: Annotated[
        list[Annotated[EnvFile, _from_text(lambda path: {"path": path})]], _from_text(lambda path: [path])
    ] = []
    user: Word | None = None
    working_dir: str | None = None
    hostname: Name | None = None
    container_name: Name | None = None
    links: Texts = ()
    networks: Annotated[dict[Name, Attachment], _from_list(lambda name: (name, {}))] = {}
    network_mode: str = ""
    extra_hosts: Annotated[dict[str, str], _from_list(lambda entry: _assignment(entry, "=:"))] = {}
    depends_on: Annotated[dict[str, Dependency], _from_list(lambda name: (name, {}))] = {}
    healthcheck: HealthcheckSection | None = None
    volumes: list[Annotated[VolumeUse, _from_text(_volume)]] = []
    configs: FileUses = []
    secrets: FileUses = []
    tmpfs: Texts = ()
    read_only: bool = False
    restart: Word = "no"
    init: bool = False
    tty: bool = False
    profiles: Texts = ()
    cap_add: Texts = ()
    cap_drop: Texts = ()
    security_opt: Texts = ()
    cpus: float | None = None
    mem_limit: Size | None = None
    deploy: Deploy = Deploy()


class NetworkSection(Section):
    ignored = "attachable labels name"
    reach_the_host = "driver_opts external"
    driver: Literal["bridge"] = "bridge"
    internal: bool = False


class VolumeSection(Section):
    ignored = "labels name"
    reach_the_host = "driver_opts external"
    driver: Literal["local"] = "local"


class FileSection(Section):
    """A config or a secret."""

    ignored = "name"
    reach_the_host = "external"
    file: str | None = None
    content: str = ""
    environment: str | None = None


class ComposeFile(Section):
    ignored = "name version"
    services: Mapping[Name, ServiceSection] = {}
    networks: dict[str, NetworkSection] = {}
    volumes: dict[str, VolumeSection] = {}
    configs: dict[str, FileSection] = {}
    secrets: dict[str, FileSection] = {}
