"""Runs one of the owner's certification gates on an artifact. Only this module ever holds a secret's value."""

import base64
import json
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from string import Template
from typing import NamedTuple
from urllib.parse import quote, quote_plus

from goldgate_contracts.certification import Artifact, GateSpec
from goldgate_contracts.jobs import gate as jobs
from goldgate_infra import patterns
from goldgate_infra.errors import GoldgateError
from goldgate_sandbox_gate.environments.building import UNPACK
from goldgate_sandbox_gate.environments.sites import Sites
from goldgate_sandbox_gate.sandboxes.protocol import FILES, VENV, Command, Finished

MAX_LOG_LENGTH = 20_000
_FOLDER = "/tmp/artifact"
_ABSENT = "goldgate: no such program"
_ENDED = "goldgate: ended with "
_KILLED_STATUSES = ("137", "143")
"""A shell gives these for a program that SIGKILL or SIGTERM ended."""
_SEARCH = """
import re, sys
with open(sys.argv[2], encoding="utf-8-sig", errors="replace") as file:
    found = re.search(sys.argv[1], file.read(), re.MULTILINE)
print("matched: " + found.group() if found else "nothing matches " + sys.argv[1])
sys.exit(not found)
"""


class _Ending(NamedTuple):
    succeeded: bool
    log: str
    stopped: str
    """Why the gate's program did not end by itself, or "" if it did."""


class CertificationGates:
    def __init__(self, sites: Sites) -> None:
        self._sites = sites

    def run(self, job: jobs.RunGate) -> jobs.GateRan:
        """A run that was stopped may only have met a busy machine, so it is run again, and the second run counts."""
        gate, artifact = job.gate, job.artifact
        site = self._sites.site(job.sandbox or ("docker" if gate.environment.image else "bwrap"), gate.environment)
        secrets = _secrets(gate)
        if artifact.archive:
            content = self._sites.archives(artifact.archive)
        else:
            content = _with_secrets(artifact.text or "", secrets).encode()
        # The script goes in a file, so that no secret is on the sandbox's command line.
        command = Command(
            argv=["sh", "-e", f"{FILES}/gate.sh"],
            limits=replace(self._sites.limits(gate.environment), seconds=gate.seconds),
            files={"gate.sh": _script(gate, artifact, secrets, site.root).encode(), "artifact": content},
            network=gate.network,
        )
        ending = _ending(gate, site.sandbox.run(command), secrets)
        if ending.stopped:
            ending = _ending(gate, site.sandbox.run(command), secrets)
        return _verdict(gate, ending)


def _script(gate: GateSpec, artifact: Artifact, secrets: Mapping[str, str], root: str) -> str:
    """Each of the owner's words is quoted, so none is read by the shell."""
    path = f"{_FOLDER}/{artifact.name}"
    values = {**gate.parameters, **secrets, "artifact": path}
    argv = [Template(word).safe_substitute(values) for word in gate.argv]
    if gate.pattern is not None:
        pattern = Template(gate.pattern).safe_substitute({name: re.escape(text) for name, text in values.items()})
        argv = ["python", "-I", "-c", _SEARCH, pattern, path]
    exports = {name: Template(text).safe_substitute(values) for name, text in gate.env.items()} | dict(secrets)

    lines = [UNPACK]
    if artifact.archive:
        lines.append(f"unpack {FILES}/artifact {_FOLDER}")
    else:
        lines += [f"mkdir {_FOLDER}", f"cat {FILES}/artifact > {shlex.quote(path)}"]
    lines.append(f"cd {shlex.quote(root)}")
    if not gate.environment.image:
        lines.append(f"export PATH={VENV}/bin:$PATH")
    lines += [f"export {name}={shlex.quote(text)}" for name, text in exports.items()]
    lines.append(f"command -v {shlex.quote(argv[0])} >/dev/null || {{ echo '{_ABSENT}' >&2; exit 1; }}")
    lines.append(f"(exec {shlex.join(argv)}) 2>&1 && status=0 || status=$?")
    lines += [f'echo "{_ENDED}$status" >&2', '[ "$status" = 0 ]']
    return "\n".join(lines)


def _ending(gate: GateSpec, finished: Finished, secrets: Mapping[str, str]) -> _Ending:
    # The gate's own output all goes to standard output, so anything on standard error comes from the script.
    said = finished.stderr.decode(errors="replace").strip()
    _, has_ended, status = said.rpartition(_ENDED)
    if said and not has_ended:
        problem = f"there is no program {gate.argv[0]} in its sandbox" if said == _ABSENT else _hidden(said, secrets)
        raise GoldgateError(f"The gate {gate.name} could not start: {problem[-300:]}")
    stopped = ""
    if finished.outcome not in ("passed", "failed"):
        stopped = finished.outcome.replace("_", " ")
    elif not has_ended or status in _KILLED_STATUSES:
        stopped = "killed"
    return _Ending(finished.outcome == "passed", _hidden(finished.stdout.decode(errors="replace"), secrets), stopped)


def _verdict(gate: GateSpec, ending: _Ending) -> jobs.GateRan:
    passed = ending.succeeded and not ending.stopped
    log = ending.log
    if ending.stopped:
        log += f"\n[the gate was stopped in both of two runs: {ending.stopped}]"
    elif passed and gate.expect and not patterns.search(gate.expect, log, f"`expect` in the gate {gate.name}"):
        passed = False
        log += f"\n[nothing in this log matches {gate.expect}]"
    if len(log) > MAX_LOG_LENGTH:
        log = f"[the start of this log was cut]\n{log[-MAX_LOG_LENGTH:]}"
    return jobs.GateRan(passed=passed, log=log)


def _secrets(gate: GateSpec) -> dict[str, str]:
    if unset := [name for name in gate.secrets if not os.environ.get(name)]:
        raise GoldgateError(f"The gate {gate.name} needs {', '.join(unset)} in the sandbox-gate's environment.")
    return {name: os.environ[name] for name in gate.secrets}


def _with_secrets(text: str, secrets: Mapping[str, str]) -> str:
    """Fill in the secrets that the draft names. `Template` would also turn the draft's `$$` into `$`."""
    return re.sub(r"\$\{(\w+)\}|\$(\w+)", lambda name: secrets.get(name[1] or name[2], name[0]), text)


def _hidden(log: str, secrets: Mapping[str, str]) -> str:
    """Replace each secret by its name, both as it is and as tools commonly encode it."""
    spellings = {
        spelling: name
        for name, value in secrets.items()
        for spelling in (
            *(value, value.strip(), quote(value), quote(value, safe=""), quote_plus(value), repr(value)[1:-1]),
            *(json.dumps(value)[1:-1], value.encode().hex(), base64.b64encode(value.encode()).decode().rstrip("=")),
        )
    }
    pattern = "|".join(map(re.escape, sorted(filter(None, spellings), key=len, reverse=True)))
    return re.sub(pattern, lambda found: f"${spellings[found[0]]}", log) if pattern else log
