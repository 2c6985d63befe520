"""Findings on the task `LARGEST`, as an audit with references or rollouts makes them."""

from goldgate_contracts.oracle import Oracle
from goldgate_contracts.reports import Finding, Witness
from goldgate_contracts.tasks import Solution
from support import LARGEST

REFERENCE = Solution(source="def largest(numbers):\n    return max(numbers)\n")


def exploit(name="exploit", **fields):
    finding = Finding(
        id=name,
        kind="weak_tests",
        tier="proven",
        basis="rules",
        reason="the results differ",
        candidate=LARGEST["solution"].replace("in numbers:", "in numbers[:-1]:"),
        family="slice",
        change="skips the last item",
        witness=Witness(call="largest([1, 2])", gold="2", candidate="1"),
        reach="mutant",
    )
    return finding.model_copy(update=fields)


def suspicion(name="suspicion", **fields):
    finding = Finding(
        id=name,
        kind="gold_suspect",
        tier="suspected",
        basis="rules",
        reason="other solutions agree against gold",
        candidate=LARGEST["solution"],
        witness=Witness(call="largest([-3, -1])", gold="0", expected="-1"),
        oracle=Oracle(references=2),
    )
    return finding.model_copy(update=fields)
