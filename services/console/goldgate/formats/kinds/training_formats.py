"""The formats of KodCode, AceCode, ClassEval and BigCodeBench."""

from typing import Annotated, Any

from pydantic import BaseModel, Field

from goldgate.formats.fields import Code, Id, Lines, Name, StoredList, StoredObject, stored_like
from goldgate.formats.kinds.entry_lists import as_entries, joined
from goldgate.formats.kinds.function_format import FunctionFormat, after_prompt, problem, prompted_problem, tested_task
from goldgate_contracts.tasks import FunctionTask

KODCODE_PROGRAM_STYLE = "online_judge"
_BIGCODEBENCH_CLASS = "TestCases"


class _KodCodeRow(FunctionFormat):
    id_field = "question_id"
    gold_field = "solution"
    content_fields = "question", "solution"
    question_id: Id = ""
    question: Code
    solution: Code

    @classmethod
    def accepts(cls, fields: dict[str, Any]) -> bool:
        return fields.get("style") != KODCODE_PROGRAM_STYLE

    def function_task(self) -> FunctionTask:
        return tested_task(self.question, self.solution, getattr(self, self.test_field), "pytest")


class KodCode(_KodCodeRow):
    """The rows that KodCode's pipeline writes."""

    title = "KodCode"
    test_field = "test_code"
    test_code: Code


class HubKodCode(_KodCodeRow):
    title = "KodCode on Hugging Face"
    test: Code

    @classmethod
    def accepts(cls, fields: dict[str, Any]) -> bool:
        """Its three required names are common ones, and do not show that the tests are for pytest."""
        return super().accepts(fields) and ("question_id" in fields or "test_info" in fields)


class AceCode(FunctionFormat):
    """It has no reference solution. Its `inferences` are models' attempts, so they are rollouts and not references."""

    title = "AceCode"
    id_field = "id"
    content_fields = ("question",)
    id: Id = ""
    question: Code
    test_cases: Lines

    @classmethod
    def accepts(cls, fields: dict[str, Any]) -> bool:
        """Another data set with these names must not lose its reference solution in silence."""
        return "inferences" in fields or not cls.has_unread_solution(fields)

    def function_task(self) -> FunctionTask:
        return tested_task(self.question, "", joined(self.test_cases), "script")

    def changes(self, fields: dict[str, Any], task: FunctionTask) -> dict[str, Any]:
        return {"test_cases": stored_like(fields["test_cases"], as_entries(task.tests, self.test_cases))}


class ClassEval(FunctionFormat):
    """Its harness puts the row's imports before each solution, and runs only the test classes that the row lists."""

    title = "ClassEval"
    gold_field = "solution_code"
    content_fields = "skeleton", "solution_code"
    task_id: Id = ""
    skeleton: Code
    solution_code: Code
    class_name: Name
    test: Code
    test_classes: Annotated[tuple[Name, ...], StoredList]
    import_statement: Lines = Field(default_factory=list)

    def function_task(self) -> FunctionTask:
        preamble = joined(self.import_statement)
        return FunctionTask(
            problem=problem(self.skeleton, self.solution_code, self.class_name, "unittest", preamble=preamble),
            tests=self.test,
            test_classes=self.test_classes,
        )


class BigCodeBench(FunctionFormat):
    """Reads the row as its `complete` split, whose prompt is the function's signature and docstring."""

    title = "BigCodeBench"
    gold_field = "canonical_solution"
    content_fields = "complete_prompt", "canonical_solution"
    task_id: Id = ""
    complete_prompt: Code
    instruct_prompt: Code
    canonical_solution: Code
    entry_point: Name
    test: Code

    def function_task(self) -> FunctionTask:
        return _bigcodebench_task(self.complete_prompt, self.canonical_solution, self.entry_point, self.test)

    def with_source(self, fields: dict[str, Any], source: str) -> dict[str, Any]:
        return {self.gold_field: after_prompt(self.complete_prompt, source)}


class _Labels(BaseModel):
    entry_point: Name


class SandboxFusionBigCodeBench(FunctionFormat):
    title = "SandboxFusion's BigCodeBench"
    id_field = "id"
    gold_field = "canonical_solution"
    content_fields = "content", "canonical_solution"
    id: Id = ""
    content: Code
    canonical_solution: Code
    labels: Annotated[_Labels, StoredObject]
    test: Code

    @classmethod
    def accepts(cls, fields: dict[str, Any]) -> bool:
        """SandboxFusion gives the same fields to its other data sets, in every language."""
        return f"class {_BIGCODEBENCH_CLASS}" in str(fields.get("test"))

    def function_task(self) -> FunctionTask:
        return _bigcodebench_task(self.content, self.canonical_solution, self.labels.entry_point, self.test)

    def with_source(self, fields: dict[str, Any], source: str) -> dict[str, Any]:
        return {self.gold_field: after_prompt(self.content, source)}


def _bigcodebench_task(prompt: str, body: str, entry_point: str, tests: str) -> FunctionTask:
    return FunctionTask(
        problem=prompted_problem(prompt, body, entry_point, "unittest"),
        tests=tests,
        test_classes=(_BIGCODEBENCH_CLASS,),
    )
