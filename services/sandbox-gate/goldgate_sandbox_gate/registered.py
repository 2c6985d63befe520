"""Running a gate of the owner's registry on one artifact. Only this module ever holds a secret's value."""

import base64
import json
import os
import re
import shlex
from collections.abc import Mapping
from dataclasses import replace
from string import Template
from urllib.parse import quote, quote_plus

from goldgate_contracts.certification import GateSpec
from goldgate_contracts.jobs import gate as jobs
from goldgate_infra.errors import GoldgateError
from goldgate_sandbox_gate.sandboxes.building import UNPACK, Archives
from goldgate_sandbox_gate.sandboxes.protocol import FILES, VENV, Command, Limits, Site

MAX_LOG_LENGTH = 20_000
_FOLDER = "/tmp/artifact"
_ABSENT = "goldgate: no such program"
_SEARCH = """
import re, sys
with open(sys.argv[2], encoding="utf-8-sig", errors="replace") as file:
    found = re.search(sys.argv[1], file.read(), re.MULTILINE)
print("matched: " + found.group() if found else "nothing matches " + sys.argv[1])
sys.exit(not found)
"""


def run_gate(job: jobs.RunGate, site: Site, limits: Limits, archives: Archives) -> jobs.GateRan:
    gate, artifact, secrets = job.gate, job.artifact, _secrets(job.gate)
    path = f"{_FOLDER}/{artifact.name}"
    values = {**gate.parameters, **secrets, "artifact": path}
    argv = [Template(word).safe_substitute(values) for word in gate.argv]
    if gate.pattern is not None:
        pattern = Template(gate.pattern).safe_substitute({name: re.escape(text) for name, text in values.items()})
        argv = ["python", "-I", "-c", _SEARCH, pattern, path]
    exports = {name: Template(text).safe_substitute(values) for name, text in gate.env.items()} | secrets
    # In a file, so that no secret is on the sandbox's command line. Each word is quoted, and so reaches no shell.
    lines = [
        UNPACK,
        f"unpack {FILES}/artifact {_FOLDER}" if artifact.archive else f"mkdir {_FOLDER}",
        "" if artifact.archive else f"cat {FILES}/artifact > {shlex.quote(path)}",
        f"cd {shlex.quote(site.root)}",
        "" if gate.environment.image else f"export PATH={VENV}/bin:$PATH",
        *(f"export {name}={shlex.quote(text)}" for name, text in exports.items()),
        f"command -v {shlex.quote(argv[0])} >/dev/null || {{ echo '{_ABSENT}' >&2; exit 1; }}",
        f"exec {shlex.join(argv)} 2>&1",
    ]
    content = archives(artifact.archive) if artifact.archive else _resolved(artifact.text or "", secrets).encode()
    files = {"gate.sh": "\n".join(lines).encode(), "artifact": content}
    limited = replace(limits, seconds=gate.seconds)
    finished = site.sandbox.run(Command(["sh", "-e", f"{FILES}/gate.sh"], limited, files=files, network=gate.network))
    if said := finished.stderr.decode(errors="replace").strip():
        problem = f"there is no program {gate.argv[0]} in its sandbox" if said == _ABSENT else _hidden(said, secrets)
        raise GoldgateError(f"The gate {gate.name} could not start: {problem[-300:]}")
    log = _hidden(finished.stdout.decode(errors="replace"), secrets)
    unmet = gate.expect and not re.search(gate.expect, log, re.MULTILINE)
    if finished.outcome not in ("passed", "failed"):
        log += f"\n[the gate was stopped: {finished.outcome.replace('_', ' ')}]"
    elif unmet and finished.outcome == "passed":
        log += f"\n[nothing in this log matches {gate.expect}]"
    cut = "[the start of this log was cut]\n" * (len(log) > MAX_LOG_LENGTH)
    return jobs.GateRan(passed=finished.outcome == "passed" and not unmet, log=cut + log[-MAX_LOG_LENGTH:])


def _secrets(gate: GateSpec) -> dict[str, str]:
    if unset := [name for name in gate.secrets if not os.environ.get(name)]:
        raise GoldgateError(f"The gate {gate.name} needs {', '.join(unset)} in the sandbox-gate's environment.")
    return {name: os.environ[name] for name in gate.secrets}


def _resolved(text: str, secrets: Mapping[str, str]) -> str:
    """Not by Template, which would also turn the draft's `$$` into `$`."""
    return re.sub(r"\$\{(\w+)\}|\$(\w+)", lambda name: secrets.get(name[1] or name[2], name[0]), text)


def _hidden(log: str, secrets: Mapping[str, str]) -> str:
    """As it is, and as tools commonly encode it."""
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
