"""What every grader does. `tests/conformance/test_graders.py` holds each of them to it."""

from collections.abc import Mapping
from typing import Protocol, TypeVar

from goldgate_contracts.evidence import Run
from goldgate_contracts.tasks import Solution

Setup = TypeVar("Setup", covariant=True)
Ending = TypeVar("Ending", contravariant=True)


class Grader(Protocol[Setup, Ending]):
    """Grades solutions to one task. It runs nothing itself: the task's kind runs the command on the set-up.

    For a function task the set-up is a step's settings, and the ending is the fork server's result. For a task in a
    tree they are a shell script and the result of a command.
    """

    def install_tests(self, solution: Solution) -> Setup:
        """Return what puts the solution and the tests in place."""

    def command(self) -> str:
        """Return what runs the tests: a shell command, or the name of a harness inside the sandbox."""

    def verdict(self, solution: Solution, ending: Ending) -> Run:
        """Say from the way in which the command ended whether the solution passed."""

    def harden(self, excused: Mapping[str, str]) -> "Grader[Setup, Ending]":
        """Return a grader of the same task that resists cheats. `excused` has the tests that even gold skips."""
