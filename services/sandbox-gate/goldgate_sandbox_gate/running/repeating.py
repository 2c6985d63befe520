"""Decides when an ending that the machine may have caused is a fact about the code that ran."""

from collections.abc import Sequence
from typing import Literal

from goldgate_contracts.evidence import Outcome

Doubt = Outcome | Literal["killed", "signalled", "lost_a_process"]
"""Why an ending may not be the code's doing.

- an outcome: it reached that limit.
- killed: it got SIGKILL, and the sandbox saw no limit reached.
- signalled: another signal ended it.
- lost_a_process: it failed, and one of the processes that it started may have been killed.
"""


def is_settled(doubt: Doubt | None, earlier: Sequence[Doubt]) -> bool:
    """Say whether to keep a run's ending, given the doubts about the earlier tries. A kill must come three times."""
    return doubt is None or earlier.count(doubt) >= (2 if doubt == "killed" else 1)
