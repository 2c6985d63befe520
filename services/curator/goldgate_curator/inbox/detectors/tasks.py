"""The detectors for tasks: weak tests, and the defects whose remedy is to drop the task."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from goldgate_contracts.audits import AuditRequested, FindingRuled, TaskReported
from goldgate_contracts.inbox import DROPPED, Card, Change, Comparison
from goldgate_contracts.repairs import TaskRepaired
from goldgate_contracts.reports import Finding, FindingKind, TaskReport
from goldgate_contracts.scorecards import VersionsCompared
from goldgate_infra.facts import Fact, Facts

_DEFECTS: dict[FindingKind, tuple[str, str]] = {
    "leak": ("The answer is within the solver's reach", "A model can earn the reward by copying"),
    "over_strict": ("The tests reject a correct solution", "A model is punished for a right answer"),
    "gold_suspect": ("The reference solution may be wrong", "The task may teach the wrong behaviour"),
}
"""The title of each defect's card, and the harm that the defect does."""


class Measurement(NamedTuple):
    """One report on a task, from an audit or from a scorecard's comparison."""

    report: TaskReport
    seed: int
    sequence: int


class _Evidence(NamedTuple):
    findings: list[Finding]
    seed: int


def measurements_by_task(facts: Facts) -> dict[str, list[Measurement]]:
    """Return each task's reports in the order of the log. One that could not run the task is no measurement."""
    seeds = {fact.key: fact.event.seed for fact in facts.of(AuditRequested)}
    audited = [
        Measurement(fact.event.report, seeds.get(fact.event.audit, 0), fact.sequence) for fact in facts.of(TaskReported)
    ]
    compared = [
        Measurement(fact.event.after.report, fact.event.seed, fact.sequence) for fact in facts.of(VersionsCompared)
    ]
    by_task = defaultdict[str, list[Measurement]](list)
    for measurement in sorted([*audited, *compared], key=lambda measurement: measurement.sequence):
        if measurement.report.verdict != "unverifiable" or measurement.report.defect:
            by_task[measurement.report.id].append(measurement)
    return by_task


def ruled_findings(facts: Facts, confirmed: bool) -> set[str]:
    """Return the ids of the findings that the owner has confirmed, or of those that the owner has rejected."""
    return {ruling.finding for ruling in facts.events(FindingRuled) if ruling.confirmed == confirmed}


def task_cards(facts: Facts) -> Iterator[Card]:
    rejected = ruled_findings(facts, confirmed=False)
    confirmed = ruled_findings(facts, confirmed=True)
    repairs = {(fact.event.listing.id, fact.event.listing.hash): fact for fact in facts.of(TaskRepaired)}

    def deserves_a_card(finding: Finding) -> bool:
        is_established = finding.tier == "proven" or finding.id in confirmed or finding.kind == "gold_suspect"
        return is_established and finding.id not in rejected

    def latest_evidence(measurements: Sequence[Measurement], kind: FindingKind) -> _Evidence:
        """Search back through the reports, because what one seed proved stays true when a later seed misses it."""
        for report, seed, _ in reversed(measurements):
            findings = [finding for finding in report.findings if finding.kind == kind and deserves_a_card(finding)]
            if findings:
                return _Evidence(findings, seed)
        return _Evidence([], seed=0)

    for task_id, measurements in measurements_by_task(facts).items():
        if facts.current(f"membership:{task_id}") == DROPPED:
            continue
        last_measured_hash = measurements[-1].report.hash
        current_hash = facts.current(f"task:{task_id}", last_measured_hash)
        of_current_version = _of_version(measurements, current_hash)
        # A repair only adds tests, so the other defects hold until the repaired task is measured.
        of_known_version = of_current_version or _of_version(measurements, last_measured_hash)
        defects = {kind: latest_evidence(of_known_version, kind).findings for kind in _DEFECTS}
        exploits = latest_evidence(of_current_version, "weak_tests")
        if exploits.findings:
            card = _weak_tests_card(task_id, current_hash, exploits)
            repair = repairs.get((task_id, current_hash))
            if suspicions := defects["gold_suspect"]:
                card = _blocked(card, f"gold is suspect: mend it, or reject the finding {suspicions[0].id}")
            elif repair and rejected.isdisjoint(repair.event.findings):
                card = _with_repair(card, repair)
            yield card
        for kind, findings in defects.items():
            if findings:
                title, harm = _DEFECTS[kind]
                yield _drop_card(kind, task_id, title, f"{harm}: {findings[0].reason}.", findings)
        report = of_known_version[-1].report
        if report.defect:
            yield _drop_card("broken", task_id, "The task is broken", f"Its reward means nothing: {report.reason}.")


def _of_version(measurements: Sequence[Measurement], task_hash: str) -> list[Measurement]:
    return [measurement for measurement in measurements if measurement.report.hash == task_hash]


def _weak_tests_card(task_id: str, task_hash: str, exploits: _Evidence) -> Card:
    return Card(
        kind="weak_tests",
        subject=task_id,
        title="The tests accept a wrong solution",
        impact=f"A model earns the full reward for a wrong solution, such as this: {exploits.findings[0].change}.",
        action="repair",
        change=Change(entity=f"task:{task_id}", before=task_hash, after=task_hash),
        blockers=("no repair is drafted yet: run `goldgate repair`",),
        findings=tuple(finding.id for finding in exploits.findings),
        seed=exploits.seed,
    )


def _blocked(card: Card, blocker: str) -> Card:
    return card.model_copy(update={"blockers": (blocker,)})


def _with_repair(card: Card, fact: Fact[TaskRepaired]) -> Card:
    repair = fact.event
    if not repair.after:
        return _blocked(card, f"its repair is {repair.status}: {repair.reason}")
    all_correct = f"{repair.correct} of {repair.correct}"
    last_attack = "found nothing new" if repair.converged else "was the last that the budget allowed"
    tests = "tests" if len(repair.tests) > 1 else "test"
    return Card(
        kind=card.kind,
        subject=card.subject,
        title=card.title,
        impact=f"{card.impact} Applying adds {len(repair.tests)} {tests}.",
        action=card.action,
        change=Change(entity=f"task:{card.subject}", before=repair.listing.hash, after=repair.after),
        rehearsal=(
            Comparison(
                measure="known wrong solutions that pass", before=str(len(repair.exploits)), after=str(repair.remaining)
            ),
            Comparison(measure="known correct solutions that pass", before=all_correct, after=all_correct),
            Comparison(measure=f"attack {repair.attacks + 1}", before="", after=last_attack),
        ),
        preview="\n".join(repair.tests),
        findings=card.findings,
        evidence=fact.key,
        seed=card.seed,
    )


def _drop_card(kind: str, task_id: str, title: str, impact: str, findings: Sequence[Finding] = ()) -> Card:
    return Card(
        kind=kind,
        subject=task_id,
        title=title,
        impact=f"{impact} Applying marks the task as dropped, for `export --without-dropped`.",
        action="drop",
        change=Change(entity=f"membership:{task_id}", before="", after=DROPPED),
        rehearsal=(Comparison(measure="the task is in the data set", before="yes", after="no"),),
        findings=tuple(finding.id for finding in findings),
    )
