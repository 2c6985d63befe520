"""What the inbox must know about particular graders."""

_HARDENING_BLOCKERS = {"harbor": ("Harbor's remedy is its own: run the verifier in a separate environment",)}


def hardening_blockers(grader: str) -> tuple[str, ...]:
    """Return the reasons why `export` cannot write a hardened grader in place of this one. Most graders have none."""
    return _HARDENING_BLOCKERS.get(grader, ())
