"""The format of MultiPL-E. Its test code follows a solution, and begins with the brace that closes the function."""

from typing import Any

from pydantic import model_validator

from goldgate.formats.fields import Code, Id
from goldgate.formats.kinds.program_entries import Entry
from goldgate.formats.kinds.program_format import ProgramFormat
from goldgate.formats.kinds.program_languages import Language
from goldgate_contracts.tasks import ProgramTask
from goldgate_infra.errors import GoldgateError


def multipl_e_id(name: object, language: object) -> str:
    """A problem has the same name in every language."""
    return f"{name}.{language}"


class MultiplE(ProgramFormat):
    """It has no accepted solution. A `gpt_solution` or `completions` in the row are a model's, so they are rollouts."""

    title = "MultiPL-E"
    id_field = "name"
    content_fields = ("prompt",)
    name: Id
    language: Language
    prompt: Code
    tests: Code
    stop_tokens: Any

    @model_validator(mode="before")
    @classmethod
    def _with_language_in_name(cls, fields: dict[str, Any]) -> dict[str, Any]:
        return fields | {"name": multipl_e_id(fields["name"], fields["language"])}

    @classmethod
    def accepts(cls, fields: dict[str, Any]) -> bool:
        return "stop_tokens" in fields

    def entries(self) -> list[Entry]:
        return [{"input": "", "output": ""}]

    def with_entries(self, fields: dict[str, Any], entries: list[Entry]) -> dict[str, Any]:
        raise GoldgateError(
            f"The new tests of {self.name!r} cannot be written, because MultiPL-E's tests read no input. "
            "Revert the card that changed them, or leave the task out with --only."
        )

    def program_task(self) -> ProgramTask:
        return self.task_for("multipl-e", test_code=self.tests, language=self.language)
