"""The manual's commands, as they are written."""

import json
import re
import shutil

import pytest

from support import ROOT, commands_in

README = (ROOT / "README.md").read_text()
README_ROW = re.search(r"<<'END'\n(.*)\n", README)[1]
README_OUTPUT = re.search(r"```text\n(.*?)```", README, re.DOTALL)[1]


def follow(goldgate, page, **placeholders):
    """Yields each command and what it printed. Those that need a model, or that never end, have tests of their own."""
    for words in commands_in(ROOT / page):
        if "--model" not in words and words != ["up"]:
            finished = goldgate(*(placeholders.get(word, lambda word=word: word)() for word in words))
            assert finished.returncode == 0, (words, finished.stdout, finished.stderr)
            yield " ".join(words[:2]), finished.stdout


def test_the_readme_the_curators_page_and_the_auditors(goldgate):
    folder = goldgate.folder
    (folder / "tasks.jsonl").write_text(README_ROW)
    task = json.loads(README_ROW)

    def report():
        return json.loads((folder / "report.json").read_text())

    known = {
        "TASK": lambda: task["id"],
        "FINDING": lambda: report()["tasks"][0]["findings"][0]["id"],
        "HEX": lambda: json.loads((folder / "DIR/checkpoint.json").read_text())["public_key"],
    }
    with goldgate.running():
        assert "is_leap(" in dict(follow(goldgate, "docs/auditing.md", **known))["reproduce FINDING"]
        printed = dict(follow(goldgate, "README.md"))
        assert README_OUTPUT in printed["audit tasks.jsonl"]
        assert json.loads((folder / "hardened.jsonl").read_text())["tests"] != task["tests"]
        for command, _ in follow(goldgate, "docs/log.md", **known):
            if command == "log replay":
                goldgate.data_dir = folder / "restored"
    assert "wrote revision 1 (repair)" in goldgate("log", "show", task["id"]).stdout


@pytest.mark.slow
def test_the_page_on_agents(goldgate):
    shutil.copytree(ROOT / "examples/agent", goldgate.folder, dirs_exist_ok=True)
    with goldgate.running():
        dict(follow(goldgate, "docs/agents.md"))
    assert (goldgate.folder / "taught/skills/tickets/SKILL.md").exists()
