"""Reads the file of `--pass-rates`."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from goldgate.formats.fields import Id, first_problem, present_fields
from goldgate.formats.rollouts.trainers import ID_FIELDS
from goldgate.formats.rows import InputError, read_rows
from goldgate_contracts.tasks import Task

Rate = Annotated[float, Field(ge=0, le=1)]


class _PassRate(BaseModel):
    model_config = ConfigDict(defer_build=True)
    instance_id: Annotated[Id, Field(validation_alias=AliasChoices(*ID_FIELDS))]
    pass_rate: Rate


def load_pass_rates(path: Path, tasks: Mapping[str, Task]) -> dict[str, float]:
    """Read rates from rows, from an object of rates by task, or from an object of resolved tasks by model."""
    rates: dict[str, float] = {}
    for row in read_rows(path):
        try:
            if "pass_rate" in present_fields(row) or row.fields.keys() & {"instance_id", "task_id"}:
                parsed = _PassRate.model_validate(row.fields)
                rates[parsed.instance_id] = parsed.pass_rate
            elif any(isinstance(value, list) for value in row.fields.values()):
                resolved = TypeAdapter(dict[str, set[Id]]).validate_python(row.fields)
                counts = Counter(name for names in resolved.values() for name in names)
                if counts.keys() & tasks.keys():  # Then a task that no model lists is one that none resolved.
                    rates |= {name: counts[name] / len(resolved) for name in tasks}
            else:
                rates |= TypeAdapter(dict[str, Rate]).validate_python(present_fields(row))
        except ValidationError as error:
            raise InputError(row.place, first_problem(error)) from None
    if not rates.keys() & tasks.keys():
        raise InputError(str(path), f"has no rate for any of these tasks, whose ids look like {next(iter(tasks))!r}")
    return rates
