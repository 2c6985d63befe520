"""Finds which task a completion is for, in what a trainer passes to its reward function."""

import json
from collections.abc import Container, Mapping
from contextlib import suppress
from typing import Any

from goldgate_contracts.base import digest
from goldgate_infra.errors import GoldgateError

_ID_COLUMNS = ("task_id", "instance_id", "id", "question_id", "problem_id")


def ids_in_columns(columns: Mapping[str, Any], completions: int) -> list[str]:
    """TRL passes each column of the data set, with one value for each completion. A single id stands for them all."""
    ids = next((columns[name] for name in _ID_COLUMNS if columns.get(name) is not None), ())
    ids = ids.tolist() if hasattr(ids, "tolist") else ids
    task_ids = [str(ids)] * completions if isinstance(ids, str | int) else list(map(str, ids))
    if len(task_ids) != completions:
        raise GoldgateError("Give the id of one of the tasks for each completion, as task_id=[...].")
    return task_ids


def id_in_fields(fields: object) -> str | None:
    """Return the id among a sample's own fields, such as verl's `extra_info`. They may also be JSON, or an object."""
    if isinstance(fields, str):
        with suppress(ValueError):
            fields = json.loads(fields)
    values = (fields.get(name) if isinstance(fields, Mapping) else getattr(fields, name, None) for name in _ID_COLUMNS)
    return next((str(value) for value in values if value is not None), None)


def id_for_verl(
    ground_truth: object, extra_info: object, task_ids: Container[str], by_ground_truth: Mapping[str, str]
) -> str:
    named = id_in_fields(extra_info)
    if named in task_ids:
        return str(named)
    if task_id := by_ground_truth.get(ground_truth_key(ground_truth)):
        return task_id
    if str(ground_truth) in task_ids:
        return str(ground_truth)
    raise GoldgateError(
        f"This sample is for none of the reward's tasks{f' (its id is {named!r})' if named else ''}. Put the task's "
        "id in `extra_info` as `task_id`, or make it the `ground_truth`, or give the reward verl's own rows."
    )


def ground_truth_key(ground_truth: object) -> str:
    """It may be text or a structure, and a Parquet reader gives a structure's lists as arrays."""
    return digest(json.dumps(ground_truth, sort_keys=True, default=as_json_value))


def as_json_value(value: Any) -> Any:
    """Convert NumPy's arrays and numbers, which a data frame's rows hold."""
    return value.tolist() if hasattr(value, "tolist") else str(value)
