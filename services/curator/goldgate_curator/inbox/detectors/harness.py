"""The detector for graders that a cheat can fool."""

from collections import defaultdict
from collections.abc import Iterator

from goldgate_contracts.audits import AuditFinished
from goldgate_contracts.inbox import HARDENED, Card, Change, Comparison
from goldgate_contracts.reports import HarnessFinding
from goldgate_curator.inbox.graders import hardening_of
from goldgate_infra.facts import Facts


def harness_cards(facts: Facts) -> Iterator[Card]:
    cheats_by_grader = defaultdict[str, dict[str, HarnessFinding]](dict)
    for audit in facts.events(AuditFinished):
        for finding in audit.harness_findings:
            cheats_by_grader[finding.grader][finding.cheat] = finding
    for grader, cheats in cheats_by_grader.items():
        if facts.current(f"grader:{grader}") == HARDENED:
            continue
        still_passing = [cheat for cheat, finding in cheats.items() if finding.hardened == "passed"]
        caveat = f" That grader does not stop {', '.join(still_passing)}." if still_passing else ""
        yield Card(
            kind="harness",
            subject=grader,
            title=f"The {grader} grader can be fooled",
            impact=f"A model earns the reward without solving anything, by: {', '.join(cheats)}. "
            f"Applying makes `export` {hardening_of(grader)}.{caveat}",
            action="harden",
            change=Change(entity=f"grader:{grader}", before="", after=HARDENED),
            rehearsal=(Comparison(measure="cheats that pass", before=str(len(cheats)), after=str(len(still_passing))),),
            findings=tuple(finding.id for finding in cheats.values()),
        )
