"""The formats of Nemotron's rows for NeMo Gym, of verl's Parquet files, and of KodCode's programs."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, PlainValidator

from goldgate.formats.fields import Code, Id, StoredObject, unstored
from goldgate.formats.kinds.program_calls import Callee
from goldgate.formats.kinds.program_entries import EitherShape, Entry, StoredTests, UnsupportedError, stored_tests
from goldgate.formats.kinds.program_format import ProgramFormat, source_in_language
from goldgate.formats.kinds.program_harnesses import LIVECODEBENCH, VERL
from goldgate.formats.kinds.training_formats import KODCODE_PROGRAM_STYLE
from goldgate.formats.message_text import text_of
from goldgate_contracts.tasks import ProgramTask, Solution


def _asked_in(prompt: Any) -> Any:
    """Of chat messages, the user's last one states the task."""
    messages = unstored(prompt)
    if not isinstance(messages, list) or not all(isinstance(each, dict) and "content" in each for each in messages):
        return prompt
    asked = [message for message in messages if message.get("role", "user") == "user"]
    return text_of(asked[-1]["content"]) if asked else prompt


Prompt = Annotated[Code, BeforeValidator(_asked_in)]


class _Request(BaseModel, defer_build=True):
    input: Prompt


class _Verifier(BaseModel, defer_build=True):
    unit_tests: EitherShape


class Nemotron(ProgramFormat):
    title = "Nemotron"
    id_field = "hash_id"
    ids_repeat = True
    content_fields = ("statement_text",)
    hash_id: Id = ""
    responses_create_params: Annotated[_Request, StoredObject]
    verifier_metadata: Annotated[_Verifier, StoredObject]

    @classmethod
    def accepts(cls, fields: dict[str, Any]) -> bool:
        """NeMo Gym's other servers have the same two fields, and so have its rollouts."""
        verifier = unstored(fields.get("verifier_metadata"))
        return isinstance(verifier, dict) and "unit_tests" in verifier and "response" not in fields

    @property
    def statement_text(self) -> str:
        return self.responses_create_params.input

    def entries(self) -> list[Entry]:
        return self.verifier_metadata.unit_tests.checked_entries()

    def with_entries(self, fields: dict[str, Any], entries: list[Entry]) -> dict[str, Any]:
        return self.verifier_metadata.unit_tests.stored_within(fields, "verifier_metadata", "unit_tests", entries)

    def callee(self) -> Callee | None:
        name = self.verifier_metadata.unit_tests.function_name
        return Callee(name, LIVECODEBENCH) if name else None

    def program_task(self) -> ProgramTask:
        return self.task_for("nemo-gym", language="python")


def _tests_of_code(ground_truth: Any) -> StoredTests:
    try:
        return stored_tests(ground_truth)
    except ValueError as error:
        raise ValueError(f"{error}. Leave out the rows that are not about code") from None


class _RewardModel(BaseModel, defer_build=True):
    ground_truth: Annotated[StoredTests, PlainValidator(_tests_of_code)]


class Verl(ProgramFormat):
    title = "verl"
    id_field = "id"
    content_fields = ("prompt",)
    id: Id = ""
    prompt: Prompt
    data_source: Any
    reward_model: Annotated[_RewardModel, StoredObject]

    @classmethod
    def accepts(cls, fields: dict[str, Any]) -> bool:
        return "reward_model" in fields

    def entries(self) -> list[Entry]:
        entries = self.reward_model.ground_truth.checked_entries()
        if any(entry.get("assert_case") for entry in entries):
            raise UnsupportedError("Its tests append assertions to a program, which goldgate does not reproduce.")
        return entries

    def with_entries(self, fields: dict[str, Any], entries: list[Entry]) -> dict[str, Any]:
        return self.reward_model.ground_truth.stored_within(fields, "reward_model", "ground_truth", entries)

    def entry_for(self, given: Any, expected: Any) -> Entry:
        """verl appends an `assert_case` to the program, so it must be text."""
        has_assertions = any("assert_case" in entry for entry in self.entries()[:1])
        return super().entry_for(given, expected) | ({"assert_case": ""} if has_assertions else {})

    def callee(self) -> Callee | None:
        name = self.reward_model.ground_truth.function_name
        return Callee(name, VERL) if name else None

    def program_task(self) -> ProgramTask:
        return self.task_for("verl", language="python")


class KodCodeProgram(ProgramFormat):
    title = "KodCode's online_judge"
    id_field = "question_id"
    content_fields = ("question",)
    question_id: Id = ""
    question: Code
    style: Any
    test: Annotated[StoredTests, PlainValidator(lambda stored: stored_tests(stored, ("stdin", "stdout")))]
    solution: Code = ""

    @classmethod
    def accepts(cls, fields: dict[str, Any]) -> bool:
        return fields.get("style") == KODCODE_PROGRAM_STYLE

    @classmethod
    def completed(cls, fields: dict[str, Any]) -> dict[str, Any]:
        """KodCode's pipeline has another name for the tests than its copy on Hugging Face."""
        return {"test": fields["test_code"]} | fields if "test_code" in fields else fields

    def entries(self) -> list[Entry]:
        return self.test.checked_entries()

    def with_entries(self, fields: dict[str, Any], entries: list[Entry]) -> dict[str, Any]:
        name = "test" if "test" in fields else "test_code"
        return {name: self.test.stored(fields[name], entries)}

    def program_task(self) -> ProgramTask:
        return self.task_for("tokens", language="python")

    def accepted(self) -> list[Solution]:
        return [Solution(source=self.solution)]

    def with_gold(self, fields: dict[str, Any], gold: Solution) -> dict[str, Any]:
        return {"solution": source_in_language(gold)}
