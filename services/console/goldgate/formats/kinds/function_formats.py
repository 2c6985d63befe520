"""The formats of HumanEval and MBPP, with EvalPlus's versions of them, and the plain format for one's own tasks."""

import json
import re
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from goldgate.formats.fields import Code, EntryPoint, Id, Lines, Name, StoredList, stored_like
from goldgate.formats.kinds.entry_lists import as_entries, joined
from goldgate.formats.kinds.entry_points import (
    likely_entry_point,
    named_entry_point,
    tested_entry_point,
    top_level_definitions,
)
from goldgate.formats.kinds.function_format import FunctionFormat, problem, tested_task
from goldgate.formats.kinds.replies import source_in
from goldgate.formats.kinds.styles import grader_for
from goldgate.formats.stored_values import list_in
from goldgate_contracts.tasks import FunctionTask, Grader

Inputs = Annotated[list[list[Any]], StoredList]
Tolerance = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class HumanEval(FunctionFormat):
    """Also reads Hugging Face's copy of HumanEval+, which has the same fields and a longer `test`."""

    title = "HumanEval"
    content_fields = "prompt", "canonical_solution"
    task_id: Id = ""
    prompt: Code
    canonical_solution: Code
    entry_point: Name
    test: Code

    def function_task(self) -> FunctionTask:
        gold = self.prompt + self.canonical_solution
        return FunctionTask(
            problem=problem(self.prompt, gold, self.entry_point, "human-eval", starter=self.prompt), tests=self.test
        )


class EvalPlus(FunctionFormat):
    title = "EvalPlus"
    content_fields = "prompt", "canonical_solution"
    task_id: Id = ""
    prompt: Code
    canonical_solution: Code
    entry_point: Name
    base_input: Inputs
    plus_input: Annotated[Inputs, BeforeValidator(lambda inputs: [] if inputs in ({}, "{}") else inputs or [])]
    contract: Code
    atol: Tolerance = 0

    def function_task(self) -> FunctionTask:
        gold = self.prompt + self.canonical_solution
        return FunctionTask(
            problem=problem(self.prompt, gold, self.entry_point, "evalplus", starter=self.prompt),
            tests=json.dumps(self.base_input + self.plus_input),
            contract=self.contract if self.contract.strip() else None,
            tolerance=self.atol,
        )

    def changes(self, fields: dict[str, Any], task: FunctionTask) -> dict[str, Any]:
        return {"plus_input": stored_like(fields["plus_input"], json.loads(task.tests)[len(self.base_input) :])}


class Mbpp(FunctionFormat):
    title = "MBPP"
    content_fields = "text", "code"
    task_id: Id = ""
    text: Code
    code: Code
    test_list: Lines
    test_setup_code: Code = ""

    def function_task(self) -> FunctionTask:
        return tested_task(self.text, self.code, joined([self.test_setup_code, *self.test_list]), "script")

    def changes(self, fields: dict[str, Any], task: FunctionTask) -> dict[str, Any]:
        entries = as_entries(task.tests, self.test_list, setup=[self.test_setup_code])
        return {"test_list": stored_like(fields["test_list"], entries)}


class SanitizedMbpp(FunctionFormat):
    title = "sanitized MBPP"
    content_fields = "prompt", "code"
    task_id: Id = ""
    prompt: Code
    code: Code
    test_list: Lines
    test_imports: Lines = Field(default_factory=list)

    def function_task(self) -> FunctionTask:
        return tested_task(self.prompt, self.code, joined([*self.test_imports, *self.test_list]), "script")

    def changes(self, fields: dict[str, Any], task: FunctionTask) -> dict[str, Any]:
        entries = as_entries(task.tests, self.test_list, setup=self.test_imports)
        return {"test_list": stored_like(fields["test_list"], entries)}


class MbppPlus(FunctionFormat):
    """Hugging Face's copy of MBPP+. Its `test` is the suite, and `test_list` holds only MBPP's three examples."""

    title = "MBPP+"
    content_fields = "prompt", "code"
    task_id: Id = ""
    prompt: Code
    code: Code
    test_list: Lines
    test: Code

    @classmethod
    def accepts(cls, fields: dict[str, Any]) -> bool:
        return isinstance(fields.get("test"), str) and bool(fields["test"])

    def function_task(self) -> FunctionTask:
        return tested_task(self.prompt, self.code, self.test, "script")


def _code_as_lines(tests: object) -> object:
    if not isinstance(tests, str):
        return tests
    entries = list_in(tests)
    return [tests] if entries is None else entries


class Plain(FunctionFormat):
    title = "plain"
    id_field = "id"
    content_fields = "statement", "solution"
    id: Id = ""
    statement: Code
    solution: Code
    tests: Annotated[Lines, BeforeValidator(_code_as_lines)]
    starter: Code = ""
    entry_point: Annotated[EntryPoint | None, BeforeValidator(lambda name: name or None)] = None
    contract: Code = ""
    tolerance: Tolerance = 0

    def function_task(self) -> FunctionTask:
        tests = joined(self.tests)
        grader = grader_for(tests)
        gold = self._gold(tests)
        starter = self._starter_of(gold)
        return FunctionTask(
            problem=problem(self.statement, gold, self._entry_point(gold, tests, grader), grader, starter=starter),
            tests=tests,
            contract=self.contract if self.contract.strip() else None,
            tolerance=self.tolerance,
        )

    def changes(self, fields: dict[str, Any], task: FunctionTask) -> dict[str, Any]:
        if isinstance(fields["tests"], str) and list_in(fields["tests"]) is None:
            return {"tests": task.tests}
        return {"tests": stored_like(fields["tests"], as_entries(task.tests, self.tests))}

    def _gold(self, tests: str) -> str:
        if not self.solution.strip():
            return self.solution
        wanted = {*re.findall(r"\w+", self.entry_point or tests), *top_level_definitions(self.starter)}
        return source_in(self.solution, self.starter, wanted)

    def _starter_of(self, gold: str) -> str:
        """A starter counts by whole lines. Gold begins with it, unless a future import had to go above it."""
        whole_lines = self.starter.removesuffix("\n") + "\n" if self.starter else ""
        return next(start for start in (whole_lines, self.starter, "") if gold.startswith(start))

    def _entry_point(self, gold: str, tests: str, grader: Grader) -> str | None:
        if self.entry_point:
            return named_entry_point(self.entry_point, gold)
        if grader == "human-eval":
            return likely_entry_point(self.statement, gold)
        return tested_entry_point(self.statement, gold, tests)
