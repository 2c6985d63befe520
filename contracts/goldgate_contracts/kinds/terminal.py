"""Terminal tasks: Harbor's folders, in which a script changes a machine and a verifier writes a reward.

The log stores one as a `RepositoryTask` whose grader is `harbor`. Task hashes depend on that, so it stays so.
"""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from goldgate_contracts.kinds.repository import RepositoryTask, with_definitions
from goldgate_contracts.solutions import File

if TYPE_CHECKING:
    from goldgate_contracts.added_tests import AddedTest

GRADER = "harbor"


def with_tests(task: RepositoryTask, tests: Sequence["AddedTest"], files: Sequence[File]) -> RepositoryTask:
    return task.model_copy(update={"appended_tests": with_definitions(task.appended_tests, tests)})
