"""The hardened grader as a program that `export` writes. It needs nothing but Python's standard library."""

TASKS_FILE = "tasks.json"


class CannotGradeError(Exception):
    """This machine lacks something that a task needs. The sample is refused, which is not the same as failed."""
