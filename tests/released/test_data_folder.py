"""A data folder that a release wrote opens whole, with the owner's decisions in force."""

import json
import tarfile

import pytest

from released.recording import FATES, NEVER_DUE, recorded, released_part
from support import Goldgate


@pytest.fixture(scope="module")
def said(release):
    """Gives what the release said about its own data folder."""
    return recorded(release, "data-folder")


@pytest.fixture(scope="module")
def opened(release, said, tmp_path_factory):
    goldgate = Goldgate(tmp_path_factory.mktemp("released"))
    with tarfile.open(release / "data-folder.tar.gz") as archive:
        archive.extractall(goldgate.folder, filter="data")
    (goldgate.folder / "tasks.jsonl").write_text(said["tasks"])
    with goldgate.running(**NEVER_DUE):
        # These are read before any test adds to the log.
        goldgate.listings = {command: goldgate.report(command) for command in ("inbox", "scorecard")}
        goldgate.shown = {name: goldgate.succeed("show", name) for name in FATES}
        yield goldgate


@pytest.fixture(scope="module")
def audited_again(opened):
    return opened.report("audit", "tasks.jsonl")


@pytest.mark.parametrize("command", ["inbox", "scorecard"])
def test_a_listing_is_as_the_release_gave_it(opened, said, command):
    assert released_part(opened.listings[command], said[command]) == said[command]


def test_show_prints_each_tasks_findings(opened, said):
    for task in said["audit"]["tasks"]:
        for finding in task["findings"]:
            assert finding["id"] in opened.shown[task["id"]]
            assert finding["witness"]["call"] in opened.shown[task["id"]]


def test_the_log_tells_who_decided_and_why(opened):
    assert "approved by Ada" in opened.succeed("log", "show", "applied")
    assert "It is a toy." in opened.succeed("log", "show", "dismissed")


def test_the_log_exports_up_to_the_releases_own_head_and_replays(opened, said):
    opened.succeed("log", "export", "log")
    events = (opened.folder / "log/events.jsonl").read_text().splitlines()
    checkpoint = said["checkpoint"]
    assert json.loads(events[checkpoint["length"] - 1])["chain"] == checkpoint["head"]
    opened.succeed("log", "verify", "log", "--head", checkpoint["head"])
    opened.succeed("log", "replay", "log")


def test_a_new_audit_keeps_each_findings_id_and_leaves_the_rejected_one_out(said, audited_again):
    def finding_ids(report):
        return {finding["id"] for task in report["tasks"] for finding in task["findings"]}

    assert finding_ids(audited_again) == finding_ids(said["audit"]) - {said["rejected"]}


def test_the_dismissed_card_stays_dismissed_after_a_new_audit(opened, audited_again):
    inbox = opened.report("inbox")
    assert {card["subject"] for card in inbox["cards"] if card["kind"] == "weak_tests"} == {"rejected", "waiting"}
    assert [card["subject"] for card in inbox["closed"] if card["state"] == "dismissed"] == ["dismissed"]


def test_an_export_has_the_applied_repair(opened, said, audited_again):
    opened.succeed("export", "hardened.jsonl")
    assert said["hardened"] != said["tasks"]
    assert (opened.folder / "hardened.jsonl").read_text() == said["hardened"]
