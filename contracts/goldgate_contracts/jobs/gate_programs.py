"""The sandbox-gate's jobs on a program task's inputs and outputs, each beside the event that answers it."""

from typing import Literal

from goldgate_contracts.base import Event
from goldgate_contracts.evidence import Difference
from goldgate_contracts.jobs.base import Job
from goldgate_contracts.jobs.gate import RunContext
from goldgate_contracts.kinds.program import AuthorProgram
from goldgate_contracts.tasks import ProgramTask, Solution


class InputsGenerated(Event):
    author = "sandbox-gate"
    type: Literal["inputs-generated"] = "inputs-generated"
    inputs: tuple[str, ...]
    gap: str = ""
    """Why a generator gave nothing."""
    executions: int


class GenerateInputs(Job[InputsGenerated]):
    """Runs a program task's own generators, which share the seeds between them."""

    kind: Literal["generate"] = "generate"
    bench: RunContext
    generators: tuple[AuthorProgram, ...]
    seeds: tuple[int, ...]


class InputsValidated(Event):
    author = "sandbox-gate"
    type: Literal["inputs-validated"] = "inputs-validated"
    objections: tuple[str, ...]
    """For each input, what the first validator to reject it said. It is "" for an input that all accept."""
    gap: str = ""
    """Why one of the validators could not run. The objections are then empty."""
    executions: int


class ValidateInputs(Job[InputsValidated]):
    """Runs a program task's own validators."""

    kind: Literal["validate"] = "validate"
    bench: RunContext
    validators: tuple[AuthorProgram, ...]
    inputs: tuple[str, ...]


class InputsAnswered(Event):
    author = "sandbox-gate"
    type: Literal["inputs-answered"] = "inputs-answered"
    outputs: tuple[str | None, ...]
    """Gold's whole output on each input. It is None unless gold ended well, in time, and printed the same twice."""
    executions: int


class AnswerInputs(Job[InputsAnswered]):
    """Runs a program task's gold on new inputs. The task's tests are not used, and may be left out."""

    kind: Literal["answer"] = "answer"
    bench: RunContext
    task: ProgramTask
    inputs: tuple[str, ...]
    share_of_time: float
    """The part of the grader's time limit that gold may take on each input."""


class OutputsCompared(Event):
    author = "sandbox-gate"
    type: Literal["outputs-compared"] = "outputs-compared"
    differences: tuple[tuple[Difference, ...], ...]
    """For each solution, the tests on which it crashed, or printed what the hardened grader rejects.

    A long output is abridged, and ends with its hash.
    """
    unanswered: tuple[tuple[int, ...], ...]
    """For each solution, the tests that a limit ended or that were not run. That is all if it does not compile."""
    executions: int


class CompareOutputs(Job[OutputsCompared]):
    """Runs solutions on all of a program task's tests in order. A solution's first time-out ends its turn."""

    kind: Literal["compare-outputs"] = "compare-outputs"
    bench: RunContext
    task: ProgramTask
    solutions: tuple[Solution, ...]
    share_of_time: float
    """The part of the grader's time limit that each run may take. With 1, a time-out that repeats is `TOO_SLOW`."""
    enough: int | None = None
    """A solution's turn also ends after this many differences."""
