"""Finds the statements that allow more than one output, where the grader accepts only one."""

import re

from goldgate_contracts.tasks import ProgramTask
from goldgate_contracts.text import shortened
from goldgate_infra.kinds.program_tests import spaced

_GRADERS_WITH_A_TOLERANCE = ("verl", "rllm", "apps", "code-contests")
_QUOTE_LENGTH = 160
_ANY_ANSWER = re.compile(
    r"\b(print|output|return|give|find|report)( out)? any\b(?! (extra|other|additional|leading|trailing))"
    r"|\b(print|output)\b[^.]{0,60}\b(in (any|arbitrary) order|any ?(one )?of (them|these|those))"
    r"|\b(several|multiple|many|more than one)( \w+){0,2} (answer|solution)s?\b[^.]{0,60}\bany\b"
    r"|\bany\b[^.]{0,40}\b((is|be) (accepted|considered correct)|will do)\b"
    r"|\b(skriv\w*|ange|svar\w*)\b[^.]{0,60}\b((vilken|vilket|vilka)( \w+){0,2} som helst|valfri)",
    re.IGNORECASE,
)
_NOT_ABOUT_CHOICE = re.compile(
    r"\b(not|n't|never) (print|output|return|give|find)|\bany (letter )?case\b", re.IGNORECASE
)
_APPROXIMATE = re.compile(r"\b(absolut|relativ)\w*\b[^.]{0,30}\b(error|precision|tolerance|fel)", re.IGNORECASE)
_DECIMAL = re.compile(r"\d\.\d")


def free_choice(task: ProgramTask) -> str:
    """Return the sentence by which the statement allows an output that the grader would reject, or ""."""
    if task.checker or task.test_code:
        return ""
    is_exact = not task.tolerance and task.grader not in _GRADERS_WITH_A_TOLERANCE
    pins_digits = is_exact and any(_DECIMAL.search(test.output) for test in task.tests)
    for sentence in map(spaced, re.split(r"(?<=[.!?])\s|\n\s*\n", task.statement)):
        allows_any = _ANY_ANSWER.search(sentence) and not _NOT_ABOUT_CHOICE.search(sentence)
        if allows_any or (pins_digits and _APPROXIMATE.search(sentence)):
            return shortened(sentence, _QUOTE_LENGTH)
    return ""
