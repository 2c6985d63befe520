"""The rule judge for repository tasks: which differences from gold are more than internal or cosmetic."""

import re
from collections.abc import Sequence

from goldgate_contracts.diffs import changed_lines, lines_of
from goldgate_contracts.evidence import Call, Difference, FileChange, Observation, Ruling, Tier
from goldgate_contracts.jobs.judge import DifferencesJudged, JudgePatches
from goldgate_contracts.probes import ENDS, FAILS, HOLDS, Probe, place_of

_MIN_QUOTED_LENGTH = 30
_REASONS = (
    "an existing test that the task does not run passes on gold and fails here",
    "one of the task's tests, with another input, passes on gold and fails here",
    "on another input to one of the task's tests, gold answers and this crashes",
    "a function that the statement names returns something else during the task's own tests",
    "on another input to one of the task's tests, the value that it checks differs from gold's",
    "gold fails this assertion too, so the input may be outside what the task is about",
)
"""From the strongest evidence to the weakest. Only the last is short of proof."""


def judge_patches(job: JudgePatches) -> DifferencesJudged:
    probes = {probe.id: probe for probe in job.probes}

    def best(differences: Sequence[Difference]) -> Ruling | None:
        ranked = [
            (rank, len(job.calls[each.call].gold.text), each.call)
            for each in differences
            if (rank := _rank(job.calls[each.call], each.candidate, probes, job.statement)) is not None
        ]
        if not ranked:
            return None
        rank, _, call = min(ranked)
        tier: Tier = "suspected" if rank == len(_REASONS) - 1 else "proven"
        return Ruling(call=call, tier=tier, basis="rules", reason=_REASONS[rank], rank=rank)

    return DifferencesJudged(witnesses=tuple(map(best, job.differences)), leak=_quoted_fix(job.statement, job.sources))


def _rank(call: Call, candidate: Observation, probes: dict[str, Probe], statement: str) -> int | None:
    """A position in _REASONS, or None for a difference that shows nothing."""
    name, site, _ = place_of(call.arguments)
    gold = call.gold
    if gold.how == "raised" or site == "reached":
        return None
    assertion = probes[name].sites[int(site)] if site.isdigit() else ""
    if candidate.how == "returned" and _only_the_looks_differ(assertion, candidate.text, statement):
        return None
    if gold.text in (HOLDS, ENDS):
        return 0 if probes[name].origin == "related" else 1
    if candidate.how == "raised":
        return 2
    if _is_cosmetic(gold.text, candidate.text):
        return None
    if site.startswith("return "):
        function = site.removeprefix("return ")
        return 3 if not function.startswith("_") and re.search(rf"\b{function}\(", statement) else None
    return 5 if gold.text == FAILS else 4


def _only_the_looks_differ(assertion: str, seen: str, statement: str) -> bool:
    """It checks a repr that the task is not about, or it spells out this very text with other spacing."""
    if re.search(r"\b(assertEqual\(|assert )repr\(", assertion):
        return "repr" not in statement
    texts = re.findall(r"""("(?:\\.|[^"\\])+"|'(?:\\.|[^'\\])+')\)?$""", assertion)
    return any(text != seen and "".join(text.split()) == "".join(seen.split()) for text in texts)


def _is_cosmetic(gold: str, candidate: str) -> bool:
    """The same words and signs, in another order or spacing."""
    return sorted(_tokens(gold)) == sorted(_tokens(candidate))


def _tokens(text: str) -> list[str]:
    return re.findall(r"\w+|[^\w\s()\[\],]", re.sub(r"\\[nt]", " ", text))


def _quoted_fix(statement: str, sources: Sequence[FileChange]) -> Ruling | None:
    """Every line of code that gold adds is in the statement, word for word, and was nowhere in the file before."""
    added = [line for source in sources if source.path.endswith(".py") for line in _new_code(source)]
    text = "".join(statement.split())
    if sum(map(len, added)) >= _MIN_QUOTED_LENGTH and all(line in text for line in added):
        return Ruling(tier="proven", basis="rules", reason="the statement quotes every line of code that gold adds")
    return None


def _new_code(source: FileChange) -> list[str]:
    before, lines = "".join((source.before or "").split()), lines_of(source.after or "")
    numbers = sorted(
        number for number in changed_lines(source.before or "", source.after or "") if number <= len(lines)
    )
    squeezed = ("".join(lines[number - 1].split()) for number in numbers)
    return [line for line in squeezed if line not in before and not line.startswith("#")]
