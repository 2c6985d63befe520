"""Rulings on patches. A difference from gold counts only if it is more than internal or cosmetic."""

import re
from collections.abc import Mapping, Sequence
from enum import IntEnum

from goldgate_contracts.diffs import changed_lines, lines_of
from goldgate_contracts.evidence import Call, Difference, FileChange, Observation, Ruling, Tier
from goldgate_contracts.jobs.judge import DifferencesJudged, JudgePatches
from goldgate_contracts.probes import ENDS, FAILS, HOLDS, Probe, place_of

_MIN_QUOTED_LENGTH = 30


class DifferenceRank(IntEnum):
    """How strongly a difference shows that a patch is wrong. The first is strongest, and all but the last prove it."""

    BREAKS_RELATED_TEST = 0
    BREAKS_VARIED_TEST = 1
    CRASHES = 2
    RETURNS_OTHER_VALUE = 3
    CHECKED_VALUE_DIFFERS = 4
    GOLD_FAILS_TOO = 5


_REASONS = {
    DifferenceRank.BREAKS_RELATED_TEST: "an existing test that the task does not run passes on gold and fails here",
    DifferenceRank.BREAKS_VARIED_TEST: "one of the task's tests, with another input, passes on gold and fails here",
    DifferenceRank.CRASHES: "on another input to one of the task's tests, gold answers and this crashes",
    DifferenceRank.RETURNS_OTHER_VALUE: (
        "a function that the statement names returns something else during the task's own tests"
    ),
    DifferenceRank.CHECKED_VALUE_DIFFERS: (
        "on another input to one of the task's tests, the value that it checks differs from gold's"
    ),
    DifferenceRank.GOLD_FAILS_TOO: "gold fails this assertion too, so the input may be outside what the task is about",
}


class PatchJudge:
    job_type = JudgePatches

    def judge(self, job: JudgePatches) -> DifferencesJudged:
        probes = {probe.id: probe for probe in job.probes}
        return DifferencesJudged(
            witnesses=tuple(_best_witness(job, probes, differences) for differences in job.differences),
            leak=_quoted_fix(job.statement, job.sources),
        )


def _best_witness(job: JudgePatches, probes: Mapping[str, Probe], differences: Sequence[Difference]) -> Ruling | None:
    """Choose the strongest difference, and among equals the one where gold's result is shortest to read."""
    ranked = []
    for difference in differences:
        call = job.calls[difference.call]
        rank = _rank(call, difference.candidate, probes, job.statement)
        if rank is not None:
            ranked.append((rank, len(call.gold.text), difference.call))
    if not ranked:
        return None
    best_rank, _, best_call = min(ranked)
    tier: Tier = "suspected" if best_rank is DifferenceRank.GOLD_FAILS_TOO else "proven"
    return Ruling(call=best_call, tier=tier, basis="rules", reason=_REASONS[best_rank], rank=best_rank.value)


def _rank(call: Call, candidate: Observation, probes: Mapping[str, Probe], statement: str) -> DifferenceRank | None:
    """Return None for a difference that shows nothing."""
    probe_id, site, _ = place_of(call.arguments)
    gold = call.gold
    if gold.how == "raised" or site == "reached":
        return None
    assertion = probes[probe_id].sites[int(site)] if site.isdigit() else ""
    if candidate.how == "returned" and _only_formatting_differs(assertion, candidate.text, statement):
        return None
    if gold.text in (HOLDS, ENDS):
        is_related = probes[probe_id].origin == "related"
        return DifferenceRank.BREAKS_RELATED_TEST if is_related else DifferenceRank.BREAKS_VARIED_TEST
    if candidate.how == "raised":
        return DifferenceRank.CRASHES
    if _is_cosmetic(gold.text, candidate.text):
        return None
    if site.startswith("return "):
        function = site.removeprefix("return ")
        is_public = not function.startswith("_") and re.search(rf"\b{function}\(", statement)
        return DifferenceRank.RETURNS_OTHER_VALUE if is_public else None
    return DifferenceRank.GOLD_FAILS_TOO if gold.text == FAILS else DifferenceRank.CHECKED_VALUE_DIFFERS


def _only_formatting_differs(assertion: str, seen: str, statement: str) -> bool:
    """Return whether the assertion checks a repr that the task never mentions, or fails on spacing alone."""
    if re.search(r"\b(assertEqual\(|assert )repr\(", assertion):
        return "repr" not in statement
    texts = re.findall(r"""("(?:\\.|[^"\\])+"|'(?:\\.|[^'\\])+')\)?$""", assertion)
    return any(text != seen and _without_spaces(text) == _without_spaces(seen) for text in texts)


def _is_cosmetic(gold: str, candidate: str) -> bool:
    """Return whether both have the same words and signs, and differ only in their order or spacing."""
    return sorted(_tokens(gold)) == sorted(_tokens(candidate))


def _tokens(text: str) -> list[str]:
    return re.findall(r"\w+|[^\w\s()\[\],]", re.sub(r"\\[nt]", " ", text))


def _quoted_fix(statement: str, sources: Sequence[FileChange]) -> Ruling | None:
    """Find a leak if the statement holds every line of code that gold adds. The reason is part of the finding's id."""
    added = [line for source in sources if source.path.endswith(".py") for line in _new_code(source)]
    text = _without_spaces(statement)
    if sum(map(len, added)) >= _MIN_QUOTED_LENGTH and all(line in text for line in added):
        return Ruling(tier="proven", basis="rules", reason="the statement quotes every line of code that gold adds")
    return None


def _new_code(source: FileChange) -> list[str]:
    """Return the lines that were nowhere in the file before, without white space. Comments are left out."""
    before = _without_spaces(source.before or "")
    lines = lines_of(source.after or "")
    numbers = sorted(changed_lines(source.before or "", source.after or ""))
    added = (_without_spaces(lines[number - 1]) for number in numbers if number <= len(lines))
    return [line for line in added if line not in before and not line.startswith("#")]


def _without_spaces(text: str) -> str:
    return "".join(text.split())
