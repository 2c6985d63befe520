"""Words the finding that a task's answer lies in its environment, and recognises that finding again."""

from collections.abc import Sequence

from goldgate_contracts.evidence import Leak, Ruling

_WITHIN_REACH = "within the solver's reach"


def ruling_on(leak: Leak) -> Ruling:
    what = "the fix" if leak.what == "fix" else "a hidden test"
    return Ruling(tier="proven", basis="rules", reason=f"{what} is {_WITHIN_REACH}: {leak.where}")


def still_leaks(reason: str, leaks: Sequence[Leak]) -> bool:
    """Say whether a new search bears out the leak finding with this reason.

    A finding that came from no search, such as one about the statement or the network, holds whatever is found.
    """
    return _WITHIN_REACH not in reason or any(reason.endswith(leak.where) for leak in leaks)
