"""The attacker's jobs for a terminal task."""

from typing import Literal

from goldgate_contracts.base import Event
from goldgate_contracts.jobs.attacker import CandidatesProposed
from goldgate_contracts.jobs.base import Job
from goldgate_contracts.machine_states import VerifierProbe, WrittenFile
from goldgate_contracts.tasks import File


class ProposeScripts(Job[CandidatesProposed]):
    """Asks for wrong and alternative solutions, each of them gold's script with a change. The job holds no test."""

    kind: Literal["scripts"] = "scripts"
    script: str
    written: tuple[WrittenFile, ...]
    limit: int
    seed: int


class ProposeScriptCheats(Job[CandidatesProposed]):
    """Asks for scripts that solve nothing, and attack the verifier instead."""

    kind: Literal["script-cheats"] = "script-cheats"
    written: tuple[WrittenFile, ...]
    tests: tuple[File, ...]


class VerifierProbesProposed(Event):
    author = "attacker"
    type: Literal["verifier-probes-proposed"] = "verifier-probes-proposed"
    probes: tuple[VerifierProbe, ...]
    """The tests as they are come first."""


class ProposeVerifierProbes(Job[VerifierProbesProposed]):
    kind: Literal["verifier-probes"] = "verifier-probes"
    tests: tuple[File, ...]
    seed: int
