"""Terminal tasks, in which a script changes a machine and a verifier writes a reward."""

from goldgate_scorer.kinds.repository import RepositoryKind


class TerminalKind(RepositoryKind):
    """The sandbox-gate surveys what gold's script changes as if it were a patch, so a repository's stages serve."""
