"""Checks a draft against the owner's patterns, and looks for signs that its builder is unsure of it."""

import re

from goldgate_contracts.certification import Rule, RuleResult
from goldgate_contracts.jobs.judge import CheckRules, RulesChecked
from goldgate_infra import patterns

_HEDGES = re.compile(
    r"\b(should (now )?(work|be fine|pass)|I (think|believe|assume|guess)|probably|hopefully|might work|"
    r"(not|n't|never) (been )?(tested|verified)|untested|unverified|TODO|FIXME)\b",
    re.IGNORECASE,
)


def check_rules(job: CheckRules) -> RulesChecked:
    results = tuple(_check(rule, job.draft) for rule in job.rules)
    return RulesChecked(results=results, hedge_warning=bool(_HEDGES.search(job.draft or "")))


def _check(rule: Rule, draft: str | None) -> RuleResult:
    if rule.text or draft is None:
        reason = "the artifact is not text" if draft is None else "it needs a model"
        return RuleResult(rule=rule.name, passed=None, reason=reason)
    found = patterns.search(rule.forbid or rule.require or "", draft, described_as=f"the rule {rule.name}")
    if rule.forbid and found:
        line = draft.count("\n", 0, found.start()) + 1
        return RuleResult(
            rule=rule.name, passed=False, reason=f"line {line} holds {found[0][:80]!r}, which is forbidden"
        )
    if rule.require and not found:
        return RuleResult(rule=rule.name, passed=False, reason=f"nothing matches {rule.require}")
    return RuleResult(rule=rule.name, passed=True)
