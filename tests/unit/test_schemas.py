import copy
import json

import jsonschema
import pytest

from goldgate.operations.self_check import Dimension, verdict
from goldgate_contracts import schemas
from goldgate_contracts.events import EVENT_TYPES
from support import ROOT

FOLDER = ROOT / "contracts/schemas"


def test_the_documents_have_not_drifted_from_the_contracts():
    """To write them again: python -m goldgate_contracts.schemas contracts/schemas"""
    assert {name: (FOLDER / name).read_text() for name in schemas.documents()} == schemas.documents()


def test_nothing_that_was_released_is_broken():
    assert list(schemas.breaks(json.loads((FOLDER / "released.schema.json").read_text()), schemas.json_schemas())) == []


@pytest.mark.parametrize(
    ("change", "is_safe"),
    [
        (lambda event: event["properties"].update(new={"type": "string"}), True),
        (lambda event: event["properties"]["verdict"]["enum"].append("new"), True),
        (lambda event: event["properties"]["verdict"]["enum"].pop(), False),
        (lambda event: event["properties"].pop("eqs"), False),
        (lambda event: event["properties"]["task_id"].update(type="integer"), False),
        (lambda event: event["required"].append("eqs"), False),
    ],
)
def test_an_incompatible_change_is_told_from_a_safe_one(change, is_safe):
    new = copy.deepcopy(old := json.loads((FOLDER / schemas.SCHEMAS).read_text()))
    change(new["$defs"]["TaskVerdict"])
    assert (not list(schemas.breaks(old, new))) == is_safe


def test_real_events_fit_their_schemas():
    definitions = schemas.json_schemas()["$defs"]
    for event in map(json.loads, (ROOT / "tests/fixtures/log-1/events.jsonl").read_text().splitlines()):
        for name, value in ("Envelope", event), (EVENT_TYPES[event["type"]].__name__, event["data"]):
            jsonschema.Draft202012Validator({"$defs": definitions, "$ref": f"#/$defs/{name}"}).validate(value)


@pytest.mark.parametrize(
    ("states", "expected"),
    [
        ("PASS " * 6, "fit"),
        ("PASS " * 5 + "NOT_VERIFIABLE", "fit with reservations"),
        ("PASS " * 4 + "NOT_VERIFIABLE " * 2, "failed"),
        ("PASS " * 5 + "ERROR", "failed"),
    ],
)
def test_doctors_verdict_keeps_what_did_not_run_in_the_denominator(states, expected):
    assert verdict([Dimension("", state, "") for state in states.split()])[0] == expected
