"""How much of an audit `log replay` checks, depending on which version of the scorer made it."""

import json
import shutil

import pytest

from goldgate_infra.exported import ExportedLog
from goldgate_scorer.audit.command import SCORER_VERSION
from goldgate_scorer.replay import replay
from support import ROOT, write_rows


@pytest.fixture
def checks_after(tmp_path):
    """Replays a copy of the first release's log, after some edits to its events."""

    async def run(*edits):
        folder = shutil.copytree(ROOT / "tests/fixtures/log-1", tmp_path / "log")
        events = list(map(json.loads, (folder / "events.jsonl").read_text().splitlines()))
        for edit in edits:
            edit(events)
        write_rows(folder / "events.jsonl", *events)
        return [check async for check in replay(ExportedLog(folder, "scorer"), tmp_path)]

    return run


def first(events, event_type):
    return next(event for event in events if event["type"].endswith(event_type))


def lose_a_result(events):
    events.remove(first(events, "candidates-proposed"))


def lose_an_introduction(events):
    events.remove(first(events, "judge.introduced"))


def claim_our_version(events):
    first(events, "audit-finished")["data"]["summary"]["versions"] = {"scorer": SCORER_VERSION}


def flip_the_verdict(events):
    first(events, "task-verdict")["data"]["verdict"] = "keep"


async def test_another_scorers_audit_is_replayed_whole_if_all_agrees(checks_after):
    assert await checks_after() == [("task report", None), ("task verdict", None), ("audit", None)]


@pytest.mark.parametrize("edit", [lose_a_result, lose_an_introduction])
async def test_another_scorers_audit_that_asked_for_other_jobs_has_its_arithmetic_checked(checks_after, edit):
    assert await checks_after(edit) == [("score of an earlier scorer", None)]


async def test_our_own_audit_must_replay_whole(checks_after):
    differences = dict(await checks_after(lose_a_result, claim_our_version))
    assert "task largest: it differs in verdict" in differences["task report"]


async def test_a_changed_verdict_is_noticed_in_another_scorers_audit_too(checks_after):
    [(_, difference)] = await checks_after(flip_the_verdict)
    assert difference.endswith("task largest: its verdict event differs from its report")
