"""Runs programs on inputs to see what they print, and not to grade them."""

import hashlib
from collections.abc import Sequence

from goldgate_contracts.evidence import TOO_SLOW, Difference, Observation
from goldgate_sandbox_gate.graders.programs.grading import Case, Grading, crash_name
from goldgate_sandbox_gate.toolchains.compilers.protocol import Ending, Program

_MAX_WHOLE_LENGTH = 1000


def answers(
    grading: Grading, program: Program, inputs: Sequence[str], seconds: float, seed: int = 0
) -> list[str | None]:
    """Return the whole output on each input, or None where the program did not end well or printed no text."""
    outputs = [_output(ending) for ending in grading.endings(program, inputs, seconds, seed)]
    return outputs or [None] * len(inputs)


def differences(
    grading: Grading, program: Program, cases: Sequence[Case], seconds: float, enough: int | None = None
) -> tuple[list[Difference], list[int]]:
    """Return where the program differs from the expected outputs, and the positions at which it gave no answer."""
    found: list[Difference] = []
    answered: set[int] = set()
    for position, ending in enumerate(grading.endings(program, (case.input for case in cases), seconds)):
        failure = grading.failure(program, cases[position], ending)
        if failure and failure.gap:
            break
        is_too_slow = ending.stopped == "timed_out" and seconds >= grading.grader.seconds
        if is_too_slow or not ending.stopped:
            answered.add(position)
            if failure:
                found.append(Difference(call=position, candidate=_observation(ending)))
        if ending.stopped == "timed_out" or (enough is not None and len(found) >= enough):
            break
    return found, [position for position in range(len(cases)) if position not in answered]


def _output(ending: Ending) -> str | None:
    return ending.text if ending.code == 0 and ending.text.encode() == ending.output else None


def _observation(ending: Ending) -> Observation:
    if ending.stopped:
        return Observation(text=TOO_SLOW)
    if ending.code:
        return Observation(text=crash_name(ending), how="raised")
    text = ending.text
    if len(text) > _MAX_WHOLE_LENGTH:
        # Spacing is left out of the hash, so that two programs with the same answer are seen to agree.
        tokens_hash = hashlib.sha256(b" ".join(ending.output.split())).hexdigest()[:16]
        text = f"{text[: _MAX_WHOLE_LENGTH // 2]}… (abridged, with hash {tokens_hash})"
    return Observation(text=text)
