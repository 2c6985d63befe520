"""Collects the findings on one task, and applies the owner's earlier rulings to them."""

from typing import get_args

from goldgate_contracts.audits import FindingRuled, ruling_key
from goldgate_contracts.base import digest
from goldgate_contracts.evidence import Candidate, Ruling
from goldgate_contracts.reports import Finding, FindingKind, Reach, Witness
from goldgate_contracts.tasks import Solution
from goldgate_infra.log import Log
from goldgate_scorer.audit.reach import reach_of


def finding_id(*identity: object) -> str:
    return digest(*identity)[:12]


class FindingCollector:
    def __init__(self, log: Log, task_id: str, gold: Solution) -> None:
        self._log = log
        self._task_id = task_id
        self._gold = gold
        self._findings: dict[str, Finding] = {}

    async def add(
        self,
        kind: FindingKind,
        ruling: Ruling,
        candidate: Candidate | None = None,
        witness: Witness | None = None,
        mended_gold: Solution | None = None,
        tests: tuple[int, ...] = (),
        are_repeats: bool = False,
    ) -> Finding | None:
        """Record a finding on a candidate, or on gold if there is none. Return None if the owner has rejected it."""
        solution = candidate.bare() if candidate else self._gold
        # A task can have several leaks or bad tests, which only their reasons tell apart. Other ids hold False.
        identifier = finding_id(self._task_id, kind, solution, kind in ("leak", "bad_test") and ruling.reason)
        if ruled := await self._log.find(FindingRuled, ruling_key(identifier)):
            if not ruled.event.confirmed:
                return None
            ruling = ruling.model_copy(update={"tier": "proven", "basis": "owner"})
        finding = Finding(
            id=identifier,
            kind=kind,
            tier=ruling.tier,
            basis=ruling.basis,
            reason=ruling.reason,
            candidate=solution.source,
            files=solution.files,
            script=solution.script,
            family=candidate.family if candidate else None,
            change=candidate.change if candidate else None,
            against_gold=candidate.against_gold if candidate else "",
            witness=witness,
            reach=reach_of(candidate) if candidate and kind == "weak_tests" else None,
            oracle=ruling.oracle,
            mended_gold=mended_gold,
            language=solution.language,
            tests=tests,
            are_repeats=are_repeats,
        )
        earlier = self._findings.get(identifier)
        if earlier is None or (earlier.tier == "suspected" and finding.tier == "proven"):
            self._findings[identifier] = finding
        elif earlier.reach and finding.reach == "observed":  # A rollout may be the very solution that was proposed.
            self._findings[identifier] = earlier.model_copy(update={"reach": finding.reach})
        return self._findings[identifier]

    def id_of(self, candidate: Candidate) -> str:
        """Return the id that a finding against this solution would have. As a survivor it has that id already."""
        return finding_id(self._task_id, "weak_tests", candidate.bare(), False)

    def on(self, candidate: Candidate) -> Finding | None:
        """Return the first finding on the same solution, whoever proposed it. Findings on the task are left out."""
        solution = candidate.bare()
        for kind in "weak_tests", "over_strict":
            finding = self._findings.get(finding_id(self._task_id, kind, solution, False))
            if finding and finding.family:
                return finding
        return None

    def strongest_first(self) -> list[Finding]:
        kinds, reaches = get_args(FindingKind), (*get_args(Reach), None)
        return sorted(
            self._findings.values(),
            key=lambda found: (
                found.tier != "proven",
                kinds.index(found.kind),
                reaches.index(found.reach),
                bool(found.witness and found.witness.shows == "regression"),
            ),
        )
