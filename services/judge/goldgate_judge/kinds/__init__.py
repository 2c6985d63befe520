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
from goldgate_judge.kinds.terminal import MachineJudge

KINDS: dict[KindName, KindJudge[Any]] = {
    "function": FunctionJudge(),
    "program": ProgramJudge(),
    "repository": PatchJudge(),
    "terminal": MachineJudge(),
}


def judges_by_job() -> dict[type[Any], KindJudge[Any]]:
    """Return the judge of each type of job."""
    return {judge.job_type: judge for judge in KINDS.values()}
