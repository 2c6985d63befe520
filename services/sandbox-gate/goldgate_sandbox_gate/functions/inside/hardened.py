"""The hardened grader: the solution runs in another process, and only plain values come back from it."""

from __future__ import annotations

import builtins
import os

from goldgate_contracts.values import parse, render
from goldgate_sandbox_gate.functions.inside import calls, graders, wire
from goldgate_sandbox_gate.functions.inside.wire import Settings

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn


class SolutionError(BaseException):
    """The solution broke the protocol. Not an Exception, so that a test that expects one does not pass by it."""


class Solution:
    """The tests' end of the pipes."""

    def __init__(self, questions: int, answers: int) -> None:
        self._questions, self._answers = os.fdopen(questions, "wb"), os.fdopen(answers, "rb")

    def tell(self, message: Settings) -> None:
        self._questions.write(wire.frame(message))
        self._questions.flush()

    def function(self, name: str) -> Callable[..., object]:
        import pickle

        def call(*arguments: Any, **keywords: object) -> object:
            try:
                self.tell({"name": name, "call": pickle.dumps((arguments, keywords))})
                answer: Any = parse(self._answers.readline().decode())
                raised, result, changed = answer
                for position, value in changed.items():
                    _replace_contents(arguments[position], value)
                error = getattr(builtins, raised, Exception) if raised else None
            except Exception:
                raise SolutionError(f"{name} did not answer with a plain value") from None
            if error:
                raise (
                    error(result) if isinstance(error, type) and issubclass(error, Exception) else SolutionError(raised)
                )
            return result

        return call


def start_solution(confine: Callable[[], None], report: int) -> Solution:
    (questions, asking), (hearing, answers) = os.pipe(), os.pipe()
    if os.fork() == 0:
        for descriptor in asking, hearing, report:
            os.close(descriptor)
        confine()
        _answer(questions, answers)
    os.close(questions)
    os.close(answers)
    return Solution(asking, hearing)


def grade(step: Settings, solution: Solution, report: int) -> None:
    """The tests keep gold's classes, imports and given helpers. Every function that was to be written is remote."""
    solution.tell({"source": step["source"], "grader": step["grader"]})
    namespace = graders.execute(step["gold"], graders.new_namespace(step["grader"]))
    namespace.update({name: solution.function(name) for name in step["functions"]})
    try:
        graders.execute(graders.tests_of(step), namespace)
    except SystemExit as stop:  # Only the tests can raise it here, as unittest.main() does.
        if stop.code:
            raise
    if step["grader"] == "evalplus":
        graders.check_against_gold(namespace[step["entry_point"]], step)
    os.write(report, wire.PASSED)


def _answer(questions: int, answers: int) -> NoReturn:
    import pickle

    setup = wire.read_frame(questions)
    namespace = graders.execute(setup["source"], graders.new_namespace(setup["grader"]))
    replies = os.fdopen(answers, "wb")
    while True:
        try:
            question = wire.read_frame(questions)
        except EOFError:
            graders.leave(0)
        arguments, keywords = pickle.loads(question["call"])
        before = [render(argument) for argument in arguments]
        try:
            raised, result = None, calls.settled(namespace[question["name"]](*arguments, **keywords))
        except Exception as error:
            raised, result = next(k.__name__ for k in type(error).__mro__ if k.__module__ == "builtins"), str(error)
        changed = {place: now for place, now in enumerate(arguments) if render(now) != before[place]}
        replies.write(f"{render((raised, result, changed))}\n".encode())
        replies.flush()


def _replace_contents(argument: Any, value: Any) -> None:
    argument.clear()
    (argument.extend if isinstance(argument, list) else argument.update)(value)
