"""Says why a run did not pass, and why a task gives no reward. The scorer and the sandbox-gate both need to."""

from goldgate_contracts.evidence import Run

NOTHING_PASSES = (
    "an answer that does nothing passes its tests. Check that the tests run and assert something "
    "(a test function that nothing calls never runs), or leave the task out."
)
_LIMITS = {
    "timed_out": "it ran out of time",
    "out_of_memory": "it ran out of memory",
    "output_limit": "it printed more than the limit",
}


def gold_rejected(gold: Run) -> str:
    return (
        f"the hardened grader rejects gold, its reference solution ({failure_reason(gold)}). "
        "Fix the reference solution or the tests, or leave the task out."
    )


def failure_reason(run: Run) -> str:
    """Say in one line why a run did not pass."""
    if run.gap:
        return run.gap
    if run.outcome in _LIMITS:
        return _LIMITS[run.outcome]
    end_of_log = " → ".join(run.log.split("\n")[-2:]) or "it ended without a pass"
    return f"it did not apply: {end_of_log}" if run.outcome == "did_not_apply" else end_of_log
