"""Solutions and pass rates from outside."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from goldgate.formats.fields import Code, Id, StoredObject, Text, first_problem, present
from goldgate.formats.rows import InputError, Row, read_rows
from goldgate_contracts.tasks import File, FunctionTask, Rollout, Task

Rate = Annotated[float, Field(ge=0, le=1)]
_ID = Field(validation_alias=AliasChoices("instance_id", "task_id", "id"))


class _Prediction(BaseModel):
    model_config = ConfigDict(defer_build=True)
    instance_id: Annotated[Id, _ID]
    model_name_or_path: Annotated[Id, Field(validation_alias=AliasChoices("model_name_or_path", "model"))] = ""
    model_patch: Text = ""
    files: Annotated[dict[Text, Text | None], StoredObject] = {}
    completion: Code = ""
    solution: Code = ""
    label: Any = None
    witness_script: Code = ""

    def rollout(self, task: Task, file: Path) -> Rollout:
        source = self.model_patch
        if isinstance(task, FunctionTask):
            source = self.solution or task.problem.starter + self.completion
        label = str(self.label).strip().lower()
        return Rollout.model_validate(
            {
                "model": self.model_name_or_path or ascii(file.name)[1:-1].partition(".")[0],
                "source": source,
                "files": [File(path=path, text=text) for path, text in self.files.items()],
                "label": label if label in ("correct", "wrong") else None,
                "witness_script": self.witness_script,
            }
        )


class _PassRate(BaseModel):
    model_config = ConfigDict(defer_build=True)
    instance_id: Annotated[Id, _ID]
    pass_rate: Rate


def load_rollouts(path: Path, tasks: Mapping[str, Task]) -> tuple[dict[str, list[Rollout]], int]:
    """By task id, and the number of rows that are for other tasks."""
    rollouts, others = defaultdict(list), 0
    for row in _predictions(path):
        try:
            prediction = _Prediction.model_validate(present(row))
        except ValidationError as error:
            raise InputError(row.place, first_problem(error)) from None
        if not (task := tasks.get(prediction.instance_id)):
            others += 1
            continue
        wanted = {"completion", "solution"} if isinstance(task, FunctionTask) else {"model_patch", "files"}
        if not wanted & row.fields.keys():  # A null counts: it is how a model that gave up is recorded.
            raise InputError(row.place, f"a rollout for this task needs the field {' or '.join(sorted(wanted))}")
        rollouts[prediction.instance_id].append(prediction.rollout(task, path))
    if not rollouts:
        raise InputError(str(path), f"has no rollout for any of these tasks, whose ids look like {next(iter(tasks))!r}")
    return rollouts, others


def _predictions(path: Path) -> Iterator[Row]:
    """SWE-bench also takes one object that maps each id to its prediction."""
    for row in read_rows(path):
        fields = row.fields
        if isinstance(fields, dict) and fields and all(isinstance(entry, dict) for entry in fields.values()):
            yield from (Row(f"{path}, entry {name!r}", {"instance_id": name} | each) for name, each in fields.items())
        else:
            yield row


def load_pass_rates(path: Path, tasks: Mapping[str, Task]) -> dict[str, float]:
    """From rows, from an object of rates by task, or from an object of resolved tasks by model."""
    rates: dict[str, float] = {}
    for row in read_rows(path):
        try:
            if "pass_rate" in present(row) or row.fields.keys() & {"instance_id", "task_id"}:
                parsed = _PassRate.model_validate(row.fields)
                rates[parsed.instance_id] = parsed.pass_rate
            elif any(isinstance(value, list) for value in row.fields.values()):
                resolved = TypeAdapter(dict[str, set[Id]]).validate_python(row.fields)
                counts = Counter(name for names in resolved.values() for name in names)
                if counts.keys() & tasks.keys():  # Then a task that no model lists is one that none resolved.
                    rates |= {name: counts[name] / len(resolved) for name in tasks}
            else:
                rates |= TypeAdapter(dict[str, Rate]).validate_python(present(row))
        except ValidationError as error:
            raise InputError(row.place, first_problem(error)) from None
    if not rates.keys() & tasks.keys():
        raise InputError(str(path), f"has no rate for any of these tasks, whose ids look like {next(iter(tasks))!r}")
    return rates
