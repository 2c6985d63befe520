"""Gives a task's runs the time and memory that go to its harness, its libraries and its size, and not to a solution.

All of it follows from the task's text, so that a busy machine changes none of it.
"""

from dataclasses import replace

from goldgate_infra.imports import imported_modules
from goldgate_infra.purity import COMMON_MODULES
from goldgate_sandbox_gate.graders.function import FunctionGrader
from goldgate_sandbox_gate.graders.imports import libraries_among
from goldgate_sandbox_gate.running.batches import Batch
from goldgate_sandbox_gate.running.workspace import Workspace
from goldgate_sandbox_gate.sandboxes.protocol import MEGABYTE

# Compiling a long list of small numbers costs about this much for each character.
_SECONDS_PER_CHARACTER = 1e-6
_BYTES_PER_CHARACTER = 500
_MAX_COMPILING_MB = 4096
_MEMORY_STEP_MB = 64
"""Memory grows in steps, because only batches with the same limit share a resident sandbox."""
_SECONDS_WITH_LIBRARIES = 0.05
"""A fork of a large process is slow, and a library imports some of its parts only when they are first used."""


def batch_for(grader: FunctionGrader, workspace: Workspace) -> Batch:
    sources = grader.gold_program, grader.task.tests
    characters = sum(map(len, sources))
    seconds = grader.start_up_seconds + characters * _SECONDS_PER_CHARACTER
    if libraries_among(imported_modules(*sources)) - {"pytest"}:
        seconds += _SECONDS_WITH_LIBRARIES
    compiling_mb = min(characters * _BYTES_PER_CHARACTER // MEGABYTE, _MAX_COMPILING_MB)
    memory_mb = workspace.limits.memory_mb + compiling_mb - compiling_mb % _MEMORY_STEP_MB
    limits = replace(workspace.limits, memory_mb=memory_mb)
    return Batch(
        workspace.site, limits, grader.modules_to_preload(), overhead_seconds=seconds, resident_modules=COMMON_MODULES
    )
