"""Turns a task's service into the options of a Docker container, within the bounds that protect the host."""

import math
from typing import Any

from docker.types import LogConfig, Ulimit

from goldgate_contracts.kinds.machines import Healthcheck, Service

_LONGEST_CHECK_INTERVAL = 5
_MAX_PROCESSES = 4096
_NANO = 10**9


def process_options(service: Service, image: Any) -> dict[str, object]:
    has_copied_files = any(not mount.volume for mount in service.mounts)
    return {
        "entrypoint": None if service.entrypoint is None else list(service.entrypoint) or [""],
        "command": list(service.command) if service.command else None,
        "environment": service.env,
        "user": service.user,
        "working_dir": service.workdir,
        "tmpfs": dict.fromkeys(service.tmpfs, ""),
        "read_only": service.read_only and not has_copied_files,  # Docker copies nothing into a read-only container.
        "healthcheck": _healthcheck(service.healthcheck, image),
        "restart_policy": {"Name": "on-failure", "MaximumRetryCount": 10} if service.restarts else None,
        "init": service.init,
        "tty": service.tty,
        "stdin_open": service.tty,
    }


def confinement_options(service: Service, memory_mb: int, most_cpus: int, has_company: bool) -> dict[str, object]:
    return {
        "cap_add": ["SYS_PTRACE"] if service.may_trace else None,
        # With raw sockets, packets could be forged for the host, across a bridge on which it has no address.
        "cap_drop": [*service.dropped_capabilities, *(["NET_RAW"] if has_company else [])],
        "security_opt": ["no-new-privileges"] if service.no_new_privileges else None,
        **dict.fromkeys(["mem_limit", "memswap_limit", "shm_size"], f"{memory_mb}m"),
        "nano_cpus": round(min(service.cpus or 0, most_cpus) * _NANO),
        "pids_limit": _MAX_PROCESSES,
        "ulimits": [Ulimit(name="core", soft=0, hard=0)],
        "log_config": LogConfig(type=LogConfig.types.JSON, config={"max-size": "1m"}),
    }


def name_options(service: Service, is_alone: bool) -> dict[str, object]:
    """Without a network, Docker does not make a container's own name resolve, and sudo and Java need it to."""
    hostname = service.hostname or service.name
    return {"hostname": hostname, "extra_hosts": ({hostname: "127.0.0.1"} if is_alone else {}) | service.hosts}


def _healthcheck(check: Healthcheck | None, image: Any) -> dict[str, object] | None:
    """Docker first checks after one interval, which is 30 s by default. So it checks more often, for as long."""
    if check and not check.command:
        return {"test": ["NONE"]}
    own = image.attrs["Config"].get("Healthcheck") or {}
    if not check and not own:
        return None
    interval = (check.interval if check else own.get("Interval", 0) / _NANO) or 30
    retries = (check.retries if check else own.get("Retries")) or 3
    shortened = min(interval, _LONGEST_CHECK_INTERVAL)
    timing: dict[str, object] = {
        "interval": round(shortened * _NANO),
        "retries": math.ceil(retries * interval / shortened),
    }
    if not check:
        return timing
    limits = {"timeout": round(check.timeout * _NANO), "start_period": round(check.start_period * _NANO)}
    return {"test": ["CMD", *check.command], **limits, **timing}
