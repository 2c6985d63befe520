"""The detectors for tasks and graders."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from goldgate_contracts.audits import AuditFinished, AuditRequested, FindingRuled, TaskReported
from goldgate_contracts.inbox import DROPPED, HARDENED, Card, Change, Comparison
from goldgate_contracts.repairs import TaskRepaired
from goldgate_contracts.reports import Finding, FindingKind, HarnessFinding, TaskReport
from goldgate_contracts.scorecards import VersionsCompared
from goldgate_infra.facts import Fact, Facts

_DEFECTS: dict[FindingKind, tuple[str, str]] = {
    "leak": ("The answer is within the solver's reach", "A model can earn the reward by copying"),
    "over_strict": ("The tests reject a correct solution", "A model is punished for a right answer"),
    "gold_suspect": ("The reference solution may be wrong", "The task may teach the wrong behaviour"),
}
_DROPPING = "Applying marks the task as dropped, for `export --without-dropped`."


class Look(NamedTuple):
    report: TaskReport
    seed: int
    sequence: int


def looks(facts: Facts) -> dict[str, list[Look]]:
    """By task, in the order of the log. An audit that could not run the task measured nothing, and is left out."""
    seeds = {fact.key: fact.event.seed for fact in facts.of(AuditRequested)}
    audited = [Look(event.report, seeds.get(event.audit, 0), at) for event, _, at, _ in facts.of(TaskReported)]
    compared = [Look(event.after.report, event.seed, at) for event, _, at, _ in facts.of(VersionsCompared)]
    by_task = defaultdict[str, list[Look]](list)
    for look in sorted([*audited, *compared], key=lambda look: look.sequence):
        if look.report.verdict != "unverifiable" or look.report.defect:
            by_task[look.report.id].append(look)
    return by_task


def task_cards(facts: Facts) -> Iterator[Card]:
    rejected = {ruled.finding for ruled in facts.events(FindingRuled) if not ruled.confirmed}
    confirmed = {ruled.finding for ruled in facts.events(FindingRuled) if ruled.confirmed}
    repairs = {(fact.event.listing.id, fact.event.listing.hash): fact for fact in facts.of(TaskRepaired)}

    def latest(seen: Sequence[Look], kind: FindingKind) -> tuple[list[Finding], int]:
        """What was once proven of a version stays true, whatever a later seed misses."""
        for look in reversed(seen):
            found = [each for each in look.report.findings if each.kind == kind and each.id not in rejected]
            if found := [f for f in found if f.tier == "proven" or f.id in confirmed or kind == "gold_suspect"]:
                return found, look.seed
        return [], 0

    for name, seen in looks(facts).items():
        if facts.current(f"membership:{name}") == DROPPED:
            continue
        head = facts.current(f"task:{name}", seen[-1].report.hash)
        of_head = [look for look in seen if look.report.hash == head]
        known = of_head or [look for look in seen if look.report.hash == seen[-1].report.hash]
        defects = {kind: latest(known, kind)[0] for kind in _DEFECTS}
        if (exploits := latest(of_head, "weak_tests"))[0]:
            yield _weak_tests(name, head, *exploits, repairs.get((name, head)), defects["gold_suspect"], rejected)
        for kind, findings in defects.items():
            if findings:
                title, harm = _DEFECTS[kind]
                yield _dropping(kind, name, title, f"{harm}: {findings[0].reason}.", findings)
        if known[-1].report.defect:
            yield _dropping(
                "broken", name, "The task is broken", f"Its reward means nothing: {known[-1].report.reason}."
            )


def _weak_tests(
    name: str,
    head: str,
    exploits: Sequence[Finding],
    seed: int,
    repair: Fact[TaskRepaired] | None,
    suspicions: Sequence[Finding],
    rejected: set[str],
) -> Card:
    card = Card(
        kind="weak_tests",
        subject=name,
        title="The tests accept a wrong solution",
        impact=f"A model earns the full reward for a wrong solution, such as this: {exploits[0].change}.",
        action="repair",
        change=Change(entity=f"task:{name}", before=head, after=head),
        blockers=("no repair is drafted yet: run `goldgate repair`",),
        findings=tuple(exploit.id for exploit in exploits),
        seed=seed,
    )
    if suspicions:
        blocker = f"gold is suspect: mend it, or reject the finding {suspicions[0].id}"
        return card.model_copy(update={"blockers": (blocker,)})
    if not repair or rejected & set(repair.event.findings):
        return card
    repaired = repair.event
    if not repaired.after:
        return card.model_copy(update={"blockers": (f"its repair is {repaired.status}: {repaired.reason}",)})
    known, correct = len(repaired.exploits), f"{repaired.correct} of {repaired.correct}"
    last_attack = "found nothing new" if repaired.converged else "was the last that the budget allowed"
    rehearsal = (
        Comparison(measure="known wrong solutions that pass", before=f"{known}", after=f"{repaired.remaining}"),
        Comparison(measure="known correct solutions that pass", before=correct, after=correct),
        Comparison(measure=f"attack {repaired.attacks + 1}", before="", after=last_attack),
    )
    drafted = {
        "impact": f"{card.impact} Applying adds {len(repaired.tests)} test{'s' * (len(repaired.tests) > 1)}.",
        "change": Change(entity=f"task:{name}", before=head, after=repaired.after),
        "blockers": (),
        "rehearsal": rehearsal,
        "preview": "\n".join(repaired.tests),
        "evidence": repair.key,
    }
    return card.model_copy(update=drafted)


def _dropping(kind: str, name: str, title: str, impact: str, findings: Sequence[Finding] = ()) -> Card:
    return Card(
        kind=kind,
        subject=name,
        title=title,
        impact=f"{impact} {_DROPPING}",
        action="drop",
        change=Change(entity=f"membership:{name}", before="", after=DROPPED),
        rehearsal=(Comparison(measure="the task is in the data set", before="yes", after="no"),),
        findings=tuple(finding.id for finding in findings),
    )


def harness_cards(facts: Facts) -> Iterator[Card]:
    by_grader = defaultdict[str, dict[str, HarnessFinding]](dict)
    for finding in (finding for audit in facts.events(AuditFinished) for finding in audit.harness_findings):
        by_grader[finding.grader][finding.cheat] = finding
    for grader, cheats in by_grader.items():
        if facts.current(f"grader:{grader}") != HARDENED:
            still = sum(finding.hardened == "passed" for finding in cheats.values())
            blocker = "Harbor's remedy is its own: run the verifier in a separate environment"
            yield Card(
                kind="harness",
                subject=grader,
                title=f"The {grader} grader can be fooled",
                impact=f"A model earns the reward without solving anything, by: {', '.join(cheats)}. "
                "Applying makes `export` write the hardened grader beside the tasks.",
                action="harden",
                change=Change(entity=f"grader:{grader}", before="", after=HARDENED),
                blockers=(blocker,) * (grader == "harbor"),
                rehearsal=(Comparison(measure="cheats that pass", before=f"{len(cheats)}", after=f"{still}"),),
                findings=tuple(finding.id for finding in cheats.values()),
            )
