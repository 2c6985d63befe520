"""Says in words what an answer rests on. Findings and cards both use it, and cards store the words in the log."""

from collections.abc import Sequence

from goldgate_contracts.oracle import Oracle

_VALIDATORS = {
    "contract": "within the task's contract",
    "inferred": "within the limits inferred for the task",
}


def describe_oracle(*oracles: Oracle, against_gold: bool = False) -> str:
    """Return a phrase that follows "rests on", such as "gold and 2 references, within the task's contract".

    Several oracles must differ only in their counts, which are then given as ranges. With `against_gold`, they count
    the solutions that agree on another answer than gold's.
    """
    voters = [] if against_gold else ["gold"]
    if references := _span([oracle.references for oracle in oracles]):
        voters.append(f"{references} {'reference' if references == '1' else 'references'}")
    if pool := _span([oracle.pool for oracle in oracles]):
        voters.append(f"{pool} of the pool of passing rollouts")
    *others, last = voters or ["no other solution"]
    parts = [f"{', '.join(others)} and {last}" if others else last]
    if voters == ["gold"]:
        parts = ["gold alone"]
    if oracles[0].checker:
        parts.append("by the checker in the task's own tests")
    if validator := oracles[0].validator:
        parts.append(_VALIDATORS[validator])
    return ", ".join(parts)


def _span(counts: Sequence[int]) -> str:
    """Return "2" or "2 to 5", or "" if every count is zero."""
    least, most = min(counts), max(counts)
    if not most:
        return ""
    return str(most) if least == most else f"{least} to {most}"
