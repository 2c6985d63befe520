"""How differences from gold are judged for each kind of task.

To add a kind, implement `protocol.KindJudge` and give it a row in `KINDS`. The service takes its handlers from this
table, so each kind has a version of its own, and a change to one has only that kind's tasks judged again.
"""

from typing import Any

from goldgate_contracts.kinds import KindName
from goldgate_judge.kinds.function.rules import FunctionJudge
from goldgate_judge.kinds.program.rules import ProgramJudge
from goldgate_judge.kinds.protocol import KindJudge
from goldgate_judge.kinds.repository import PatchJudge

KINDS: dict[KindName, KindJudge[Any]] = {
    "function": FunctionJudge(),
    "program": ProgramJudge(),
    "repository": PatchJudge(),
    # A terminal task is probed through its verifier's tests, just as a repository task is through its own.
    "terminal": PatchJudge(),
}


def judges_by_job() -> dict[type[Any], KindJudge[Any]]:
    """Return the judge of each type of job. Kinds that share a type of job share its judge."""
    return {judge.job_type: judge for judge in KINDS.values()}
