"""Reads the files of `--rollouts` and `--pass-rates`."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple

from pydantic import AliasChoices, BaseModel, BeforeValidator, ConfigDict, Field, TypeAdapter, ValidationError

from goldgate.formats.completions import reply_in
from goldgate.formats.fields import Code, Id, StoredObject, Text, first_problem, present_fields
from goldgate.formats.kinds import kind_for
from goldgate.formats.kinds.protocol import RolloutTexts
from goldgate.formats.rows import InputError, Row, read_rows
from goldgate_contracts.tasks import File, Rollout, Task

Rate = Annotated[float, Field(ge=0, le=1)]
_LABELS: dict[str, Literal["correct", "wrong"]] = {"correct": "correct", "wrong": "wrong"}
_ID = Field(validation_alias=AliasChoices("instance_id", "task_id", "id", "question_id"))


def _chat_as_text(completion: object) -> object:
    if isinstance(completion, list) and all(isinstance(message, dict) for message in completion):
        return reply_in(completion)
    return completion


class _Prediction(BaseModel):
    model_config = ConfigDict(defer_build=True)
    instance_id: Annotated[Id, _ID]
    model_name_or_path: Annotated[Id, Field(validation_alias=AliasChoices("model_name_or_path", "model"))] = ""
    model_patch: Text = ""
    files: Annotated[dict[Text, Text | None], StoredObject] = {}
    completion: Annotated[Code, BeforeValidator(_chat_as_text)] = ""
    solution: Code = ""
    label: Any = None
    witness_script: Code = ""

    def rollout(self, task: Task, file: Path) -> Rollout:
        texts = RolloutTexts(solution=self.solution, completion=self.completion, model_patch=self.model_patch)
        return Rollout(
            model=self.model_name_or_path or ascii(file.name)[1:-1].partition(".")[0],
            source=kind_for(task).source_of_rollout(task, texts),
            files=tuple(File(path=path, text=text) for path, text in self.files.items()),
            label=_LABELS.get(str(self.label).strip().lower()),
            witness_script=self.witness_script,
        )


class _PassRate(BaseModel):
    model_config = ConfigDict(defer_build=True)
    instance_id: Annotated[Id, _ID]
    pass_rate: Rate


class LoadedRollouts(NamedTuple):
    by_task: dict[str, list[Rollout]]
    for_other_tasks: int
    """How many rows were left out, because their task is not among those given."""


def load_rollouts(path: Path, tasks: Mapping[str, Task]) -> LoadedRollouts:
    by_task = defaultdict[str, list[Rollout]](list)
    for_other_tasks = 0
    for row in _prediction_rows(path):
        try:
            prediction = _Prediction.model_validate(
                {name: value for name, value in present_fields(row).items() if value != ""}
            )
        except ValidationError as error:
            raise InputError(row.place, first_problem(error)) from None
        task = tasks.get(prediction.instance_id)
        if not task:
            for_other_tasks += 1
            continue
        needed = kind_for(task).rollout_fields
        if row.fields.keys().isdisjoint(needed):  # A null counts as present: it records a model that gave up.
            raise InputError(row.place, f"a rollout for this task needs the field {' or '.join(needed)}")
        by_task[prediction.instance_id].append(prediction.rollout(task, path))
    if not by_task:
        raise InputError(str(path), f"has no rollout for any of these tasks, whose ids look like {next(iter(tasks))!r}")
    return LoadedRollouts(by_task, for_other_tasks)


def _prediction_rows(path: Path) -> Iterator[Row]:
    """Yield the file's rows. As in SWE-bench, they may also be one object that maps each id to its prediction."""
    for row in read_rows(path):
        fields = row.fields
        if isinstance(fields, dict) and fields and all(isinstance(entry, dict) for entry in fields.values()):
            for task_id, entry in fields.items():
                yield Row(f"{path}, entry {task_id!r}", {"instance_id": task_id} | entry)
        else:
            yield row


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
