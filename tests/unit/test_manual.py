"""The manual names only what exists. `tests/system/test_manual.py` runs its commands."""

import re

import pytest
import settings_table

from goldgate import cli
from goldgate_contracts.events import EVENT_TYPES
from support import MANUAL, ROOT, commands_in

pages = pytest.mark.parametrize("page", MANUAL, ids=lambda page: page.name)
SETTING = re.compile(r"GOLDGATE_[A-Z_]*[A-Z]\b")


@pages
def test_every_link_leads_somewhere(page):
    for file, _, anchor in (link.partition("#") for link in re.findall(r"\]\((?!http)(.+?)\)", page.read_text())):
        target = page.parent / (file or page.name)
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE)
            assert anchor in [heading.lower().replace(" ", "-") for heading in headings], file


def test_every_command_parses_and_every_command_is_named():
    shown = [words for page in MANUAL for words in commands_in(page)]
    assert len(shown) > 30
    for words in shown:
        cli.parser().parse_args(words)
    assert [name for name in cli.command_names() if f"`{name}`" not in (ROOT / "README.md").read_text()] == []


def test_the_page_of_settings_is_what_the_code_reads():
    """To write it again: python scripts/settings_table.py > docs/settings.md"""
    assert (ROOT / "docs/settings.md").read_text() == settings_table.page()


def test_every_setting_is_explained():
    fields = [(name, field) for group in settings_table.groups() for name, field in group.model_fields.items()]
    assert [name for name, field in fields if not field.description] == []


def test_the_readmes_diagram_names_only_real_events():
    diagram = re.search(r"```mermaid\n(.*?)```", (ROOT / "README.md").read_text(), re.DOTALL)[1]
    labels = {name for label in re.findall(r' -- "?(.*?)"? --> ', diagram) for name in label.split("<br>")}
    assert len(labels) > 10
    assert labels <= {event.model_fields["type"].default for event in EVENT_TYPES.values()}
