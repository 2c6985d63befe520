"""An owner's pattern means what it means to `re`, and cannot hang the service that searches for it."""

import re

import pytest

from goldgate_contracts.certification import Rule
from goldgate_contracts.jobs import CheckRules
from goldgate_infra import patterns
from goldgate_infra.errors import GoldgateError
from goldgate_judge.drafts import check_rules

TEXTS = "", "x\n2 passed\n", 'print(f"{e}")', "é é", "aaa{1", "a{}", "{i}\\{s}", "TODO: —"


@pytest.mark.parametrize(
    "pattern",
    [
        *(r"^2 passed$", r"(\w) \1", r"(?<!x)\bé", r"(?i)todo(?=:)", r"a{2}", r"a{,2}\{", r"a{2,}+", r"\N{EM DASH}"),
        *(r'f"{e}"', r"x{d}", r"a{1", r"a{}", r"[{]i}", r"\\{s}"),
    ],
)
def test_a_pattern_finds_what_re_finds(pattern):
    for text in TEXTS:
        found = patterns.search(pattern, text, "a test")
        expected = re.search(pattern, text, re.MULTILINE)
        assert (found and found.span()) == (expected and expected.span()), text


def test_a_rule_that_backtracks_without_end_decides_nothing_and_is_named(monkeypatch):
    monkeypatch.setattr(patterns, "MAX_SECONDS", 0.05)
    with pytest.raises(GoldgateError, match="the rule twins gave no answer"):
        check_rules(CheckRules(draft="a" * 200 + "!", rules=(Rule(name="twins", forbid=r"^(a|aa)+\1$"),)))


def test_a_rule_with_nested_repeats_is_answered():
    rule = Rule(name="words", require=r"^(\w+\s?)+$")
    [result] = check_rules(CheckRules(draft="several quite ordinary words " * 4 + "!", rules=(rule,))).results
    assert result.passed is False
