"""Selects a few new tests that reject a task's known exploits. A test is kept only for what its runs show."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple, TypeVar

from goldgate_contracts import jobs
from goldgate_contracts.added_tests import AddedTest
from goldgate_contracts.repairs import Drafts, RepairRequested
from goldgate_contracts.reports import Finding
from goldgate_contracts.tasks import File, Solution
from goldgate_scorer.audit.excerpts import solution_text
from goldgate_scorer.kinds.protocol import Attack
from goldgate_scorer.workers.consultant import Consultant

T = TypeVar("T")
Origin = Literal["witnesses", "model"]
DraftOutcome = Literal["usable", "failed_on_gold", "over_strict", "ineffective", "vetoed"]

# These two limits are for one iteration.
_MAX_WITNESSES = 12
_MAX_MODEL_TESTS = 2
_MAX_DISCARDS_SHOWN = 4


class Selection(NamedTuple):
    tests: list[AddedTest]
    rejected_ids: set[str]
    """The finding ids of the exploits that these tests reject."""


class _Draft(NamedTuple):
    test: AddedTest
    origin: Origin


class _Defect(NamedTuple):
    outcome: DraftOutcome
    reason: str
    """The model that writes the next test is shown this."""


def greedy_cover(rejects: Mapping[T, set[str]]) -> list[T]:
    """Choose few keys whose sets together hold every element. Of two equally good keys, the earlier is chosen."""
    chosen: list[T] = []
    uncovered = {exploit for exploits in rejects.values() for exploit in exploits}
    while uncovered:
        best = max(rejects, key=lambda test: len(rejects[test] & uncovered))
        chosen.append(best)
        uncovered -= rejects[best]
    return chosen


class TestSelector:
    """Serves the whole repair of one task, and remembers what became of every draft."""

    def __init__(self, request: RepairRequested, consultant: Consultant | None) -> None:
        self._request = request
        self._consultant = consultant
        self._outcomes: dict[Origin, Counter[DraftOutcome]] = {"witnesses": Counter(), "model": Counter()}
        self._discarded: list[str] = []

    def drafts_from(self, origin: Origin) -> Drafts:
        outcomes = self._outcomes[origin]
        return Drafts(
            written=outcomes.total(),
            failed_on_gold=outcomes["failed_on_gold"],
            over_strict=outcomes["over_strict"],
            ineffective=outcomes["ineffective"],
            vetoed=outcomes["vetoed"],
        )

    async def select(self, attack: Attack, exploits: Sequence[Finding], correct: Sequence[Solution]) -> Selection:
        """Draft and check tests, with a new approach in each iteration for the exploits that still pass."""
        rejects: dict[AddedTest, set[str]] = {}
        rejected_ids: set[str] = set()
        tried: set[AddedTest] = set()
        for approach in range(self._request.iterations):
            passing = [exploit for exploit in exploits if exploit.witness and exploit.id not in rejected_ids]
            if not passing:
                break
            drafts = await _draft_from_witnesses(attack, passing, approach)
            drafts += await self._draft_with_model(attack, passing)
            for test, origin in drafts:
                if test in tried:
                    continue
                tried.add(test)
                checked = await _check(attack, test, exploits, correct)
                # There are no runs of the exploits if gold failed.
                runs = zip(exploits, checked.exploits, strict=False)
                rejected = {exploit.id for exploit, run in runs if run.outcome == "failed"}
                defect = _defect_in_runs(checked, rejected) or await self._veto(attack, test)
                self._outcomes[origin][defect.outcome if defect else "usable"] += 1
                if defect:
                    self._discarded.append(f"{test.source}\nDiscarded, because {defect.reason}")
                else:
                    rejects[checked.test] = rejected
                    rejected_ids |= rejected
        return Selection(greedy_cover(rejects), rejected_ids)

    async def _draft_with_model(self, attack: Attack, exploits: Sequence[Finding]) -> list[_Draft]:
        consultant = self._consultant
        if consultant is None:
            return []
        test_file = attack.test_files[0] if attack.test_files else File(path="", text="")
        drafts = []
        for exploit in exploits[:_MAX_MODEL_TESTS]:
            assert exploit.witness
            written = await consultant.ask(
                jobs.WriteTest(
                    model=consultant.settings.model,
                    brief=attack.prompt_context,
                    grader=attack.measured.task.grader,
                    tests=File(path=test_file.path, text=_start_and_end(test_file.text or "")),
                    diff=exploit.against_gold or solution_text(exploit.solution),
                    witness=exploit.witness,
                    discarded=tuple(self._discarded[-_MAX_DISCARDS_SHOWN:]),
                    dismissals=self._request.dismissals,
                    orders=consultant.settings.writer_orders,
                )
            )
            if written:
                drafts.append(_Draft(written.test, "model"))
        return drafts

    async def _veto(self, attack: Attack, test: AddedTest) -> _Defect | None:
        """Ask the model judge whether the test demands more than the statement does."""
        if self._consultant is None:
            return None
        opinion = await self._consultant.majority_opinion(
            jobs.JudgeTest(model=self._consultant.settings.judge_model, brief=attack.prompt_context, test=test.source)
        )
        if opinion and opinion.conclusion == "unfair":
            return _Defect("vetoed", f"it is unfair: {opinion.reason}")
        return None


async def _draft_from_witnesses(attack: Attack, exploits: Sequence[Finding], approach: int) -> list[_Draft]:
    witnesses = [exploit.witness for exploit in exploits if exploit.witness]
    one_for_each_input = {witness.call or witness.test: witness for witness in witnesses}
    drafted = await attack.measured.ask(
        jobs.DraftTests(
            task=attack.measured.task,
            files=attack.test_files,
            witnesses=tuple(one_for_each_input.values())[:_MAX_WITNESSES],
            approach=approach,
        )
    )
    return [_Draft(test, "witnesses") for test in drafted.tests]


async def _check(
    attack: Attack, test: AddedTest, exploits: Sequence[Finding], correct: Sequence[Solution]
) -> jobs.TestChecked:
    measured = attack.measured
    paths = {test.file, *(helper.path for helper in test.helpers)}
    return await measured.ask(
        jobs.CheckTest(
            bench=measured.run_context,
            task=measured.task,
            test=test,
            files=tuple(file for file in attack.test_files if file.path in paths),
            correct=tuple(correct),
            exploits=tuple(exploit.solution for exploit in exploits),
            seconds=measured.allowance.seconds,
        )
    )


def _defect_in_runs(checked: jobs.TestChecked, rejected_ids: set[str]) -> _Defect | None:
    for run in checked.gold:
        if run.outcome != "passed":
            return _Defect("failed_on_gold", f"it fails on the reference solution:\n{run.log or run.outcome}")
    if any(run.outcome != "passed" for run in checked.correct):
        return _Defect("over_strict", "it rejects another correct solution")
    if not rejected_ids:
        return _Defect("ineffective", "the wrong solution passes it")
    return None


def _start_and_end(text: str) -> str:
    """Shorten a test file to its imports and its last tests, which show a model its style."""
    return text if len(text) < 6000 else f"{text[:2000]}\n⋮\n{text[-4000:]}"
