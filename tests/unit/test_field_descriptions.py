"""Programs read a record's field descriptions from its fields and from its JSON schema."""

from goldgate_contracts.base import Record


class Described(Record):
    explained: int
    """This field has a docstring."""
    plain: int


class Extended(Described):
    added: int
    """So does this one."""


def test_a_fields_docstring_is_its_description_and_is_inherited():
    expected = {"explained": "This field has a docstring.", "plain": None, "added": "So does this one."}
    properties = Extended.model_json_schema()["properties"]
    assert {name: field.description for name, field in Extended.model_fields.items()} == expected
    assert {name: schema.get("description") for name, schema in properties.items()} == expected
