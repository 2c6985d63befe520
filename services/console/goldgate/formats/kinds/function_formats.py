"""The formats of function tasks."""

import ast
import json
from itertools import pairwise
from typing import Annotated, Any

from pydantic import BeforeValidator, Field

from goldgate.formats.context import LoadContext
from goldgate.formats.fields import Code, Id, Lines, Name, StoredList, stored_like
from goldgate.formats.format import Format
from goldgate.formats.kinds.examples import examples_in
from goldgate_contracts.syntax import functions_of, lines_of_node, parse_module
from goldgate_contracts.tasks import FunctionTask, Grader, Problem

Inputs = Annotated[list[list[Any]], StoredList]
Tolerance = Annotated[float, Field(ge=0, allow_inf_nan=False)]


class HumanEval(Format):
    title = "HumanEval"
    task_id: Id
    prompt: Code
    canonical_solution: Code
    entry_point: Name
    test: Code

    def task(self, context: LoadContext) -> FunctionTask:
        gold = self.prompt + self.canonical_solution
        return FunctionTask(
            problem=_problem(self.prompt, gold, self.entry_point, "human-eval", starter=self.prompt), tests=self.test
        )

    def changes(self, fields: dict[str, Any], task: FunctionTask) -> dict[str, Any]:
        return {"test": task.tests}


class EvalPlus(Format):
    title = "EvalPlus"
    task_id: Id
    prompt: Code
    canonical_solution: Code
    entry_point: Name
    base_input: Inputs
    plus_input: Annotated[Inputs, BeforeValidator(lambda inputs: inputs or [])]
    contract: Code
    atol: Tolerance = 0

    def task(self, context: LoadContext) -> FunctionTask:
        gold = self.prompt + self.canonical_solution
        return FunctionTask(
            problem=_problem(self.prompt, gold, self.entry_point, "evalplus", starter=self.prompt),
            tests=json.dumps(self.base_input + self.plus_input),
            contract=self.contract if self.contract.strip() else None,
            tolerance=self.atol,
        )

    def changes(self, fields: dict[str, Any], task: FunctionTask) -> dict[str, Any]:
        return {"plus_input": stored_like(fields["plus_input"], json.loads(task.tests)[len(self.base_input) :])}


class Mbpp(Format):
    title = "MBPP"
    task_id: Id
    text: Code
    code: Code
    test_list: Lines
    test_setup_code: Code = ""

    def task(self, context: LoadContext) -> FunctionTask:
        return _script_task(self.text, self.code, [self.test_setup_code, *self.test_list])

    def changes(self, fields: dict[str, Any], task: FunctionTask) -> dict[str, Any]:
        return {"test_list": stored_like(fields["test_list"], _as_list(task, [self.test_setup_code], self.test_list))}


class SanitizedMbpp(Format):
    title = "sanitized MBPP"
    task_id: Id
    prompt: Code
    code: Code
    test_list: Lines
    test_imports: Lines = Field(default_factory=list)

    def task(self, context: LoadContext) -> FunctionTask:
        return _script_task(self.prompt, self.code, [*self.test_imports, *self.test_list])

    def changes(self, fields: dict[str, Any], task: FunctionTask) -> dict[str, Any]:
        return {"test_list": stored_like(fields["test_list"], _as_list(task, self.test_imports, self.test_list))}


def _as_list(task: FunctionTask, preamble: list[str], original: list[str]) -> list[str]:
    """Split a task's tests into a list: the original entries that it still starts with, then each added statement."""

    def joined(entries: list[str]) -> str:
        return "\n".join(filter(None, [*preamble, *entries]))

    kept = list(original)
    while not task.tests.startswith(joined(kept)):
        kept.pop()
    added = task.tests.removeprefix(joined(kept)).strip("\n")
    lines = added.split("\n")
    starts = sorted({0, *(lines_of_node(node)[0] - 1 for node in ast.parse(added).body)})
    statements = ("\n".join(lines[start:end]) for start, end in pairwise([*starts, len(lines)]))
    return kept + [statement for statement in statements if statement]


def _code_as_lines(tests: object) -> object:
    return [tests] if isinstance(tests, str) and not _is_json_list(tests) else tests


def _is_json_list(text: str) -> bool:
    try:
        return isinstance(json.loads(text), list)
    except (ValueError, RecursionError):
        return False


class Plain(Format):
    title = "plain"
    id_field = "id"
    id: Id
    statement: Code
    solution: Code
    tests: Annotated[Lines, BeforeValidator(_code_as_lines)]
    entry_point: Annotated[Name | None, BeforeValidator(lambda name: name or None)] = None
    contract: Code = ""
    tolerance: Tolerance = 0

    def task(self, context: LoadContext) -> FunctionTask:
        task = _script_task(self.statement, self.solution, self.tests, self.entry_point)
        contract = self.contract if self.contract.strip() else None
        return task.model_copy(update={"contract": contract, "tolerance": self.tolerance})

    def changes(self, fields: dict[str, Any], task: FunctionTask) -> dict[str, Any]:
        if isinstance(fields["tests"], str) and not _is_json_list(fields["tests"]):
            return {"tests": task.tests}
        return {"tests": stored_like(fields["tests"], _as_list(task, [], self.tests))}


def _script_task(statement: str, gold: str, lines: list[str], entry_point: str | None = None) -> FunctionTask:
    tests = "\n".join(filter(None, lines))
    return FunctionTask(
        problem=_problem(statement, gold, entry_point or _tested_function(gold, tests), "script"), tests=tests
    )


def _problem(statement: str, gold: str, entry_point: str | None, grader: Grader, starter: str = "") -> Problem:
    examples = examples_in(statement, gold, entry_point)
    return Problem(
        statement=statement, starter=starter, gold=gold, entry_point=entry_point, examples=examples, grader=grader
    )


def _tested_function(gold: str, tests: str) -> str | None:
    """Return the first of gold's functions that the tests name, searching from the outermost call inward."""
    defined = functions_of(gold)
    tree = parse_module(tests)
    names = (node.id for node in ast.walk(tree) if isinstance(node, ast.Name)) if tree else ()
    return next((name for name in names if name in defined), None)
