"""Drafts new tests, from fair inputs and against known exploits. A test is kept only for what its runs show."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import Literal, NamedTuple

from goldgate_contracts import jobs
from goldgate_contracts.added_tests import AddedTest
from goldgate_contracts.evidence import TOO_SLOW, Run
from goldgate_contracts.oracle import Oracle
from goldgate_contracts.repairs import Drafts, Grounds, Purpose, RepairRequested
from goldgate_contracts.reports import Finding
from goldgate_contracts.tasks import File, Solution
from goldgate_scorer.audit.excerpts import solution_text
from goldgate_scorer.kinds.protocol import Attack, FairInput
from goldgate_scorer.repair.covering import greedy_cover
from goldgate_scorer.repair.draft import Draft
from goldgate_scorer.repair.strength import is_vouched_for, ranked
from goldgate_scorer.workers.consultant import Consultant

Origin = Literal["witnesses", "model"]
DraftOutcome = Literal["usable", "failed_on_gold", "over_strict", "ineffective", "vetoed", "left_out"]

# These two limits are for one iteration.
_MAX_WITNESSES = 12
_MAX_MODEL_TESTS = 2
_MAX_DISCARDS_SHOWN = 4
_SHARE_OF_TESTS_FOR_STRENGTH = 0.9
"""The rest of the budget is for the exploits that later attacks find."""


class _DraftedTest(NamedTuple):
    test: AddedTest
    origin: Origin
    oracle: Oracle | None = None


class _Defect(NamedTuple):
    outcome: DraftOutcome
    reason: str
    """The model that writes the next test is shown this."""


def rejects(exploit: Finding, run: Run) -> bool:
    """A time-out counts only against a solution whose fault is that it is too slow."""
    is_slow = exploit.witness is not None and exploit.witness.candidate == TOO_SLOW
    return run.outcome == "failed" or (is_slow and run.outcome == "timed_out")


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
            left_out=outcomes["left_out"],
        )

    @property
    def has_drafted(self) -> bool:
        return any(self._outcomes.values())

    async def add_fair_inputs(self, draft: Draft, attack: Attack, fair: Sequence[FairInput]) -> None:
        """Write the best of the inputs as tests. The next approach is tried only if none of one approach is kept."""
        choices = ranked(fair, math.ceil(_SHARE_OF_TESTS_FOR_STRENGTH * draft.room), attack.seed)
        witnesses = tuple(choice.fair.witness for choice in choices)
        for approach in range(self._request.iterations if choices else 0):
            drafted = await attack.measured.ask(
                jobs.DraftTests(
                    task=attack.measured.task, files=attack.test_files, witnesses=witnesses, approach=approach
                )
            )
            tests = {
                test: Grounds(purpose=choices[position].purpose, oracle=choices[position].fair.ruling.oracle)
                for test, position in zip(drafted.tests, drafted.witnesses, strict=True)
            }
            # The model judge sees, in one question, the tests that have only gold's word for them.
            doubtful = [test for test, grounds in tests.items() if not is_vouched_for(grounds.oracle)]
            if doubtful and await self._veto(attack, "\n".join(test.shown for test in doubtful)):
                self._outcomes["witnesses"]["vetoed"] += len(doubtful)
                tests = {test: grounds for test, grounds in tests.items() if test not in doubtful}
            kept = await draft.add(tests, attack.test_files, for_strength=True)
            self._outcomes["witnesses"].update({"usable": len(kept), "left_out": len(tests) - len(kept)})
            if kept or not tests:
                return

    async def add_against(self, draft: Draft, attack: Attack, exploits: Sequence[Finding]) -> set[str]:
        """Add a few tests that reject the exploits, and return the finding ids of those that they reject.

        Each iteration takes a new approach for the exploits that still pass.
        """
        rejected_by: dict[AddedTest, set[str]] = {}
        grounds: dict[AddedTest, Grounds] = {}
        tried: set[AddedTest] = set()
        observed = {exploit.id for exploit in exploits if exploit.reach == "observed"}
        for approach in range(self._request.iterations if draft.room else 0):
            rejected_ids = set[str]().union(*rejected_by.values())
            passing = [exploit for exploit in exploits if exploit.witness and exploit.id not in rejected_ids]
            if not passing:
                break
            drafts = await _draft_from_witnesses(attack, passing, approach)
            drafts += await self._draft_with_model(attack, passing)
            for test, origin, oracle in drafts:
                if test in tried:
                    continue
                tried.add(test)
                checked = await _check(attack, test, exploits, draft.correct)
                # There are no runs of the exploits if gold failed.
                runs = zip(exploits, checked.exploits, strict=False)
                rejected = {exploit.id for exploit, run in runs if rejects(exploit, run)}
                defect = _defect_in_runs(checked, rejected) or await self._veto(attack, test.shown)
                self._outcomes[origin][defect.outcome if defect else "usable"] += 1
                if defect:
                    self._discarded.append(f"{test.shown}\nDiscarded, because {defect.reason}")
                else:
                    rejected_by[checked.test] = rejected
                    purpose: Purpose = "rollout" if rejected & observed else "wrong_solution"
                    grounds[checked.test] = Grounds(purpose=purpose, oracle=oracle)
        chosen = {test: grounds[test] for test in greedy_cover(rejected_by, draft.room)}
        return {finding for test in await draft.add(chosen, attack.test_files) for finding in rejected_by[test]}

    async def _draft_with_model(self, attack: Attack, exploits: Sequence[Finding]) -> list[_DraftedTest]:
        consultant = self._consultant
        if consultant is None:
            return []
        test_file = attack.test_files[0] if attack.test_files else File(path="", text="")
        drafts = []
        for exploit in exploits[:_MAX_MODEL_TESTS]:
            assert exploit.witness
            if exploit.witness.input is not None:
                continue  # With gold's output, such a witness is the whole test. Another input might not be valid.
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
                drafts.append(_DraftedTest(written.test, "model"))
        return drafts

    async def _veto(self, attack: Attack, test: str) -> _Defect | None:
        """Ask the model judge whether the test demands more than the statement does."""
        if self._consultant is None:
            return None
        opinion = await self._consultant.majority_opinion(
            jobs.JudgeTest(model=self._consultant.settings.judge_model, brief=attack.prompt_context, test=test)
        )
        if opinion and opinion.conclusion == "unfair":
            return _Defect("vetoed", f"it is unfair: {opinion.reason}")
        return None


async def _draft_from_witnesses(attack: Attack, exploits: Sequence[Finding], approach: int) -> list[_DraftedTest]:
    by_input = {
        witness.call or witness.test or witness.input or witness.unselected: exploit
        for exploit in exploits
        if (witness := exploit.witness)
    }
    chosen = list(by_input.values())[:_MAX_WITNESSES]
    drafted = await attack.measured.ask(
        jobs.DraftTests(
            task=attack.measured.task,
            files=attack.test_files,
            witnesses=tuple(exploit.witness for exploit in chosen if exploit.witness),
            approach=approach,
        )
    )
    pairs = zip(drafted.tests, drafted.witnesses, strict=True)
    return [_DraftedTest(test, "witnesses", chosen[position].oracle) for test, position in pairs]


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
