"""Programs that were written against a release keep working: its names remain, and its tasks keep their hashes."""

import os

import pytest
import settings_table

import shop
from goldgate.settings import WebPortSettings
from goldgate_infra.settings import ServiceSettings
from released import surface
from released.recording import digest_of_hashes, recorded, task_hashes
from support import shared_data


def test_a_task_of_each_format_keeps_its_hash(release, tmp_path):
    for name, sample in recorded(release, "formats").items():
        assert task_hashes(shop.write_files(tmp_path / name, sample["files"])) == sample["hashes"], name


def test_the_public_tasks_keep_their_hashes(release):
    for name, digest in recorded(release, "public-data").items():
        assert digest_of_hashes(shared_data(name)) == digest, name


def test_every_command_takes_its_released_arguments(release, monkeypatch):
    for name in [name for name in os.environ if name.startswith("GOLDGATE_")]:
        monkeypatch.delenv(name)
    today = surface.commands()
    for command in "goldgate up", "goldgate serve":  # These defaults come from the settings, after parsing.
        today[command]["--host"]["default"] = ServiceSettings.load().host
        today[command]["--port"]["default"] = str(WebPortSettings.load().port)
    for command, arguments in recorded(release, "commands").items():
        assert command in today
        for name, argument in today[command].items():
            was_required = name in arguments and arguments[name]["required"]
            assert was_required or not argument["required"], f"{command} has come to require {name}."
        for name, released in arguments.items():
            assert name in today[command], command
            argument = today[command][name]
            for aspect in "arity", "repeats", "default":
                assert argument[aspect] == released[aspect], f"The {aspect} of {command} {name} has changed."
            if argument["choices"]:
                assert released["choices"], f"{command} {name} took any value."
                assert set(argument["choices"]) >= set(released["choices"]), f"{command} {name} has lost a choice."


def test_every_released_setting_is_still_read(release):
    today = {group.variable(field) for group in settings_table.groups() for field in group.model_fields}
    assert set(recorded(release, "settings")) - today == set()


def test_every_released_route_is_still_served(release):
    assert set(recorded(release, "routes")) - set(surface.routes()) == set()


def test_every_released_python_name_is_still_there_and_takes_the_same_calls(release):
    broken = {}
    for path, released in recorded(release, "python-names").items():
        try:
            today = surface.parameters(surface.resolve(path))
        except (ImportError, AttributeError):
            broken[path] = "It is gone."
            continue
        if released is not None and (today is None or not takes_the_same_calls(released, today)):
            broken[path] = f"It took {released}, and takes {today}."
    assert broken == {}


def takes_the_same_calls(released, today):
    """Parameters may be added if they are optional, and may become optional. Positional ones keep their places."""

    def names(parameters):
        return [parameter.removesuffix("=") for parameter in parameters]

    def required(parameters):
        return {parameter for parameter in parameters if not parameter.endswith("=")}

    positional = [name for name in names(released) if name.startswith("positional")]
    return (
        names(today)[: len(positional)] == positional
        and set(names(today)) >= set(names(released))
        and required(today) <= required(released)
    )


@pytest.mark.parametrize(
    ("today", "is_compatible"),
    [
        (["positional a=", "positional b=", "keyword-only c="], True),
        (["positional a", "positional b=", "keyword-only c"], False),
        (["positional a", "positional b"], False),
        (["positional b=", "positional a"], False),
        (["positional a"], False),
    ],
)
def test_the_comparison_of_signatures_tells_a_break_from_an_addition(today, is_compatible):
    assert takes_the_same_calls(["positional a", "positional b="], today) == is_compatible
