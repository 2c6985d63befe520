"""Drafts tests for terminal tasks, whose verifiers run Python tests as a repository's runner does."""

from collections.abc import Sequence

from goldgate_contracts.tasks import File
from goldgate_curator.drafting.kinds.repository import RepositoryDrafter


class TerminalDrafter(RepositoryDrafter):
    def file_for_scripts(self, test_files: Sequence[File]) -> str:
        """New tests are appended to the verifier's first test file, so a test can do without a path."""
        return test_files[0].path if test_files else ""
