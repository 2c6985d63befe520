"""The attacker, the judge and the curator's drafting each have a row for every kind of task."""

from typing import get_args

import pytest

from goldgate_attacker import kinds as attacker_kinds
from goldgate_contracts.kinds import KindName
from goldgate_curator.drafting import kinds as drafting_kinds
from goldgate_infra.versions import file_of, files_behind
from goldgate_judge import kinds as judge_kinds


@pytest.mark.parametrize("kinds", [attacker_kinds, judge_kinds, drafting_kinds], ids=lambda module: module.__name__)
def test_every_kind_has_a_row(kinds):
    assert set(kinds.KINDS) == set(get_args(KindName))


@pytest.mark.parametrize(
    "module",
    [
        "goldgate_attacker.proposals",
        "goldgate_curator.drafting.from_witnesses",
        "goldgate_judge.conversations.marking",
        "goldgate_judge.kinds",
    ],
)
def test_a_job_that_needs_no_model_does_not_depend_on_the_model_client(module):
    assert file_of("goldgate_infra.model") not in files_behind(module)


def test_the_judges_opinions_and_exams_share_no_prompt():
    opinions, exams = (
        {file.name for file in files_behind(f"goldgate_judge.{module}") if file.suffix == ".md"}
        for module in ("opinions.asking", "conversations.exams")
    )
    assert "method.md" in opinions
    assert "conversation.md" in exams
    assert opinions.isdisjoint(exams)
