"""The hardened grader of function tasks. The solution runs in another process, and only plain values come back."""

from __future__ import annotations

import builtins
import os

from goldgate_contracts.values import parse, render
from goldgate_sandbox_gate.inside import calls, programs, wire
from goldgate_sandbox_gate.inside.graders import HARNESSES
from goldgate_sandbox_gate.inside.wire import Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, NoReturn


class SolutionError(BaseException):
    """The solution broke the protocol. It is not an Exception, so a test that expects one cannot pass because of it."""


class RemoteSolution:
    """The tests' end of the pipes to the solution's process."""

    def __init__(self, requests: int, replies: int) -> None:
        self._requests = os.fdopen(requests, "wb")
        self._replies = os.fdopen(replies, "rb")

    def send(self, message: Frame) -> None:
        self._requests.write(wire.frame(message))
        self._requests.flush()

    def function(self, name: str) -> Callable[..., object]:
        import pickle

        def call(*arguments: Any, **keywords: object) -> object:
            try:
                self.send({"name": name, "call": pickle.dumps((arguments, keywords))})
                reply: Any = parse(self._replies.readline().decode())
                raised, result, changed_arguments = reply
                for position, value in changed_arguments.items():
                    _replace_contents(arguments[position], value)
                error = getattr(builtins, raised, Exception) if raised else None
            except Exception:
                raise SolutionError(f"{name} did not answer with a plain value") from None
            if not error:
                return result
            if isinstance(error, type) and issubclass(error, Exception):
                raise error(result)
            raise SolutionError(raised)

        return call


def start_solution(confine: Callable[[], None], report: int) -> RemoteSolution:
    """Fork the solution's process, which never holds the descriptor that the verdict is written to."""
    read_requests, write_requests = os.pipe()
    read_replies, write_replies = os.pipe()
    if os.fork() == 0:
        for descriptor in write_requests, read_replies, report:
            os.close(descriptor)
        confine()
        _answer_calls(read_requests, write_replies)
    os.close(read_requests)
    os.close(write_replies)
    return RemoteSolution(write_requests, read_replies)


def grade(step: Frame, solution: RemoteSolution, report: int) -> None:
    """Run the tests beside gold, with each function that the solver had to write replaced by the solution's."""
    harness = HARNESSES[step["harness"]]
    solution.send({"source": step["source"], "harness": step["harness"]})
    namespace = harness.load(step["gold"])
    namespace.update({name: solution.function(name) for name in step["functions"]})
    try:
        harness.run_tests(step, namespace)
    except SystemExit as stop:  # Only the tests can raise it here, as unittest.main() does.
        if stop.code:
            raise
    os.write(report, wire.PASSED)


def _answer_calls(requests: int, replies: int) -> NoReturn:
    import pickle

    setup = wire.read_frame(requests)
    namespace = HARNESSES[setup["harness"]].load(setup["source"])
    stream = os.fdopen(replies, "wb")
    while True:
        try:
            request = wire.read_frame(requests)
        except EOFError:
            programs.exit_process(0)
        arguments, keywords = pickle.loads(request["call"])
        before = [render(argument) for argument in arguments]
        raised = None
        try:
            result = calls.materialized(namespace[request["name"]](*arguments, **keywords))
        except Exception as error:
            raised = next(base.__name__ for base in type(error).__mro__ if base.__module__ == "builtins")
            result = str(error)
        changed = {position: now for position, now in enumerate(arguments) if render(now) != before[position]}
        stream.write(f"{render((raised, result, changed))}\n".encode())
        stream.flush()


def _replace_contents(argument: Any, value: Any) -> None:
    argument.clear()
    if isinstance(argument, list):
        argument.extend(value)
    else:
        argument.update(value)
