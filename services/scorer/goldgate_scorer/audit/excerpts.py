"""Writes a solution out as a model is shown it."""

from goldgate_contracts.models import MAX_EXCERPT_LENGTH
from goldgate_contracts.tasks import Solution


def solution_text(solution: Solution) -> str:
    files = (f"{file.path} becomes:\n{file.text}" for file in solution.files)
    return "\n".join(filter(None, [solution.script, solution.source, *files]))[:MAX_EXCERPT_LENGTH]
