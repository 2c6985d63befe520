"""Repository tasks, whose solutions are patches."""

from collections.abc import Sequence

from goldgate.formats.format import FolderFormat, Format
from goldgate.formats.kinds.protocol import KindFiles, RolloutTexts
from goldgate.formats.kinds.repository_formats import R2eGym, SweBench, SweSmith
from goldgate_contracts.diffs import unified
from goldgate_contracts.reports import Exhibit
from goldgate_contracts.tasks import RepositoryTask


class RepositoryFiles(KindFiles[RepositoryTask]):
    row_formats: Sequence[type[Format]] = SweBench, SweSmith, R2eGym
    folder_formats: Sequence[FolderFormat] = ()
    rollout_fields = "files", "model_patch"

    def source_of_completion(self, task: RepositoryTask, code: str) -> str:
        return code

    def source_of_rollout(self, task: RepositoryTask, texts: RolloutTexts) -> str:
        return texts.model_patch

    def diff_against_gold(self, task: RepositoryTask, exhibit: Exhibit) -> str:
        """Only a solution that was derived from gold has such a diff. For any other, show all that it does."""
        if exhibit.against_gold:
            return exhibit.against_gold
        diffs = [exhibit.candidate, *(unified(file.path, None, file.text) for file in exhibit.files)]
        if exhibit.script:
            diffs.append(unified("solve.sh", None, exhibit.script))
        return "".join(diffs)
