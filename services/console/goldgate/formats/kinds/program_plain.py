"""The plain format for one's own program tasks."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from goldgate.formats.fields import Code, Id, StoredList, StoredObject, Text, Tolerance, stored_like, unstored
from goldgate.formats.kinds.program_format import ProgramFormat, Seconds, program_task, rearranged, with_gold_entry
from goldgate.formats.kinds.program_languages import Language
from goldgate_contracts.kinds.program import AuthorProgram
from goldgate_contracts.tasks import ProgramTask, ProgramTest, Solution


class _Program(BaseModel, defer_build=True):
    language: Language | None = None
    source: Code

    @property
    def solution(self) -> Solution:
        return Solution(source=self.source, language=self.language or "python")

    @property
    def author_program(self) -> AuthorProgram:
        return AuthorProgram(source=self.source, language=self.solution.language)


class InputAndOutput(BaseModel, defer_build=True):
    input: Text
    output: Text

    @property
    def test(self) -> ProgramTest:
        return ProgramTest(input=self.input, output=self.output)


class PlainProgram(ProgramFormat):
    title = "plain program"
    id_field = "id"
    content_fields = ("statement",)
    id: Id = ""
    statement: Code
    tests: Annotated[list[InputAndOutput], StoredList]
    solutions: Annotated[list[_Program], StoredList] = Field(default_factory=list)
    time_limit: Seconds | None = None
    tolerance: Tolerance = 0
    validator: Annotated[_Program | None, StoredObject] = None
    generator: Annotated[_Program | None, StoredObject] = None
    checker: Annotated[_Program | None, StoredObject] = None

    @classmethod
    def accepts(cls, fields: dict[str, Any]) -> bool:
        """A plain function row has these names too. Its tests are code, and it has at most one solution."""
        tests = unstored(fields.get("tests"))
        if isinstance(tests, list) and tests:
            return isinstance(tests[0], dict)
        return "solutions" in fields and "solution" not in fields

    @classmethod
    def similarity(cls, fields: dict[str, Any]) -> int:
        return super().similarity(fields) + 3  # This puts it before the plain function row, which has a third field.

    def program_task(self) -> ProgramTask:
        return program_task(
            self.statement,
            self._tests,
            "tokens",
            self._accepted,
            time_limit=self.time_limit,
            tolerance=self.tolerance,
            validators=[self.validator.author_program] if self.validator else [],
            generators=[self.generator.author_program] if self.generator else [],
            checker=self.checker.author_program if self.checker else None,
        )

    def changes(self, fields: dict[str, Any], task: ProgramTask) -> dict[str, Any]:
        entries = rearranged(unstored(fields["tests"]), self._tests, task.tests, ProgramTest.model_dump)
        return {"tests": stored_like(fields["tests"], entries)}

    def with_gold(self, fields: dict[str, Any], gold: Solution) -> dict[str, Any]:
        stored = fields.get("solutions", [])
        entry = {"language": gold.language, "source": gold.source}
        return {"solutions": stored_like(stored, with_gold_entry(unstored(stored) or [], self._accepted, entry))}

    @property
    def _tests(self) -> list[ProgramTest]:
        return [entry.test for entry in self.tests]

    @property
    def _accepted(self) -> list[Solution]:
        return [entry.solution for entry in self.solutions]
