"""NeMo Gym's rows for software agents, which hold another data set's row inside their request to the model."""

from typing import Any, Self

from pydantic import PrivateAttr, ValidationError, model_validator

from goldgate.formats.context import LoadContext
from goldgate.formats.fields import Id, first_problem, stored_like, unstored
from goldgate.formats.format import Format, HarnessStep
from goldgate.formats.kinds.repository_formats import PLAIN_FORMATS
from goldgate_contracts.tasks import Solution, Task

_REQUEST = "responses_create_params"
_PLACE = f"{_REQUEST}.metadata.instance_dict"
_OF_THE_METADATA = ("instance_id", "problem_statement", "image")


class NemoGymSwe(Format):
    """The harness reads the inner row. Some rows repeat its fields at the top, and an export keeps those in step."""

    title = "NeMo Gym SWE"
    id_field = "instance_id"
    responses_create_params: Any
    instance_id: Id = ""
    _inner: Format = PrivateAttr()

    @classmethod
    def accepts(cls, fields: dict[str, Any]) -> bool:
        return "instance_dict" in _metadata(fields)

    @classmethod
    def similarity(cls, fields: dict[str, Any]) -> int:
        return 1 + max(row_format.similarity(_inner_fields(fields)) for row_format in PLAIN_FORMATS)

    @model_validator(mode="wrap")
    @classmethod
    def _with_inner_row(cls, fields: dict[str, Any], validate: Any) -> Self:
        inner = _inner_fields(fields)
        row_format = max(
            (each for each in PLAIN_FORMATS if each.resembles(inner)),
            key=lambda each: (inner.keys() >= set(each.required()), each.similarity(inner)),
            default=None,
        )
        if not row_format:
            raise ValueError(f'field "{_PLACE}" holds no repository row of a known format')
        row: Self = validate(fields)
        try:
            row._inner = row_format.model_validate(
                {name: value for name, value in inner.items() if value != "" or name in row_format.required()}
            )
        except ValidationError as error:
            raise ValueError(f'in "{_PLACE}", a {row_format.title} row, {first_problem(error)}') from None
        return row

    @property
    def task_name(self) -> str:
        return self._inner.task_name

    @property
    def statement_text(self) -> str:
        return self._inner.statement_text

    def task(self, context: LoadContext) -> Task:
        return self._inner.task(context)

    def changes(self, fields: dict[str, Any], task: Any) -> dict[str, Any]:
        """Gold is written here too, because it lies in the same field as the tests."""
        inner = _inner_fields(fields)
        changes = self._inner.changes(inner, task) | self._inner.gold_changes(inner, task.gold)
        metadata = _metadata(fields)
        stored = metadata["instance_dict"]
        metadata = metadata | {"instance_dict": stored_like(stored, unstored(stored) | changes)}
        request = stored_like(fields[_REQUEST], unstored(fields[_REQUEST]) | {"metadata": metadata})
        repeated = {name: _like(fields[name], inner.get(name), new) for name, new in changes.items() if name in fields}
        return repeated | {_REQUEST: request}

    def gold_changes(self, fields: dict[str, Any], gold: Solution) -> dict[str, Any]:
        return {}

    def harness_step(self, task: Any) -> HarnessStep | None:
        return self._inner.harness_step(task)


def _metadata(fields: dict[str, Any]) -> dict[str, Any]:
    request = unstored(fields.get(_REQUEST))
    metadata = request.get("metadata") if isinstance(request, dict) else None
    return metadata if isinstance(metadata, dict) and metadata.get("instance_dict") else {}


def _inner_fields(fields: dict[str, Any]) -> dict[str, Any]:
    metadata = _metadata(fields)
    instance = unstored(metadata.get("instance_dict"))
    outer = fields | {name: metadata[name] for name in _OF_THE_METADATA if metadata.get(name)}
    inner = instance if isinstance(instance, dict) else {}
    return outer | {name: value for name, value in inner.items() if value is not None}


def _like(outer: object, inner: object, changed: object) -> object:
    """Return a changed field of the inner row in the form of its copy, since only one may hold a list as text."""
    return changed if isinstance(outer, str) == isinstance(inner, str) else stored_like(outer, unstored(changed))
