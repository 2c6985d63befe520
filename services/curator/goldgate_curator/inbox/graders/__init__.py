"""What the inbox must know about particular graders."""

_HARDENINGS = {"harbor": "put a guard around each task's verifier, which then runs its tests twice"}


def hardening_of(grader: str) -> str:
    """Say what `export` does once the owner has chosen to harden this grader."""
    return _HARDENINGS.get(grader, "write the hardened grader beside the tasks")
