"""Few tests that reject all the known exploits of a task. A test is kept only for what its runs show."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TypeVar

from goldgate_contracts import jobs
from goldgate_contracts.added_tests import AddedTest
from goldgate_contracts.repairs import RepairRequested
from goldgate_contracts.reports import Finding
from goldgate_contracts.tasks import File, FunctionTask, RepositoryTask, Solution
from goldgate_scorer.kinds.protocol import Steps
from goldgate_scorer.kinds.repository_excerpts import ends_of, shown
from goldgate_scorer.workers.consultant import Consultant

T = TypeVar("T")
_MAX_WITNESSES, _MAX_MODEL_TESTS = 12, 2
"""In one iteration."""


def fewest(rejects: Mapping[T, set[str]]) -> list[T]:
    """Greedy set cover. Of equals, the first wins."""
    chosen, left = list[T](), {exploit for exploits in rejects.values() for exploit in exploits}
    while left:
        chosen.append(max(rejects, key=lambda test: len(rejects[test] & left)))
        left -= rejects[chosen[-1]]
    return chosen


@dataclass
class Coverer:
    request: RepairRequested
    consultant: Consultant | None
    from_witnesses: Counter[str] = field(default_factory=Counter)
    from_model: Counter[str] = field(default_factory=Counter)
    _discarded: list[str] = field(default_factory=list)

    async def cover(
        self,
        steps: Steps[FunctionTask] | Steps[RepositoryTask],
        exploits: Sequence[Finding],
        correct: Sequence[Solution],
    ) -> tuple[list[AddedTest], set[str]]:
        """The tests, and the ids of the exploits that they reject."""
        rejects: dict[AddedTest, set[str]] = {}
        tried: set[AddedTest] = set()
        for approach in range(self.request.iterations):
            left = [each for each in exploits if each.witness and not any(each.id in ids for ids in rejects.values())]
            for test, tally in await self._draft(steps, left, approach) if left else ():
                if test not in tried:
                    tried.add(test)
                    checked = await self._check(steps, test, exploits, correct)
                    rejected = {
                        e.id for e, run in zip(exploits, checked.exploits, strict=False) if run.outcome == "failed"
                    }
                    flaw = _flaw(checked, rejected) or await self._veto(steps, test)
                    tally.update({"written": 1, **({flaw[0]: 1} if flaw else {})})
                    if flaw:
                        self._discarded.append(f"{test.source}\nDiscarded, because {flaw[1]}")
                    else:
                        rejects[checked.test] = rejected
        return fewest(rejects), {exploit for ids in rejects.values() for exploit in ids}

    async def _draft(
        self, steps: Steps[FunctionTask] | Steps[RepositoryTask], left: Sequence[Finding], approach: int
    ) -> list[tuple[AddedTest, Counter[str]]]:
        witnesses = {each.witness.call or each.witness.test: each.witness for each in left if each.witness}
        drafting = {"task": steps.task, "files": steps.test_files, "approach": approach}
        job = jobs.DraftTests.model_validate(drafting | {"witnesses": list(witnesses.values())[:_MAX_WITNESSES]})
        drafts = [(test, self.from_witnesses) for test in (await steps.ask(job)).tests]
        home = steps.test_files[0] if steps.test_files else File(path="", text="")
        for exploit in left[:_MAX_MODEL_TESTS] if self.consultant else ():
            assert self.consultant and exploit.witness
            writing = jobs.WriteTest(
                model=self.consultant.settings.model,
                brief=steps.brief,
                grader=steps.task.grader,
                tests=File(path=home.path, text=ends_of(home.text or "")),
                diff=exploit.against_gold or shown(exploit.solution),
                witness=exploit.witness,
                discarded=tuple(self._discarded[-4:]),
                dismissals=self.request.dismissals,
                orders=self.consultant.settings.writer_orders,
            )
            if written := await self.consultant.ask(writing):
                drafts.append((written.test, self.from_model))
        return drafts

    async def _check(
        self,
        steps: Steps[FunctionTask] | Steps[RepositoryTask],
        test: AddedTest,
        exploits: Sequence[Finding],
        correct: Sequence[Solution],
    ) -> jobs.TestChecked:
        return await steps.ask(
            jobs.CheckTest(
                bench=steps.bench,
                task=steps.task,
                test=test,
                files=tuple(
                    file for file in steps.test_files if file.path in (test.file, *(h.path for h in test.helpers))
                ),
                correct=tuple(correct),
                exploits=tuple(exploit.solution for exploit in exploits),
                seconds=steps.allowance.seconds,
            )
        )

    async def _veto(
        self, steps: Steps[FunctionTask] | Steps[RepositoryTask], test: AddedTest
    ) -> tuple[str, str] | None:
        opinion = self.consultant and await self.consultant.judge(jobs.JudgeTest, brief=steps.brief, test=test.source)
        return ("vetoed", f"it is unfair: {opinion.reason}") if opinion and opinion.conclusion == "unfair" else None


def _flaw(checked: jobs.TestChecked, rejected: set[str]) -> tuple[str, str] | None:
    """A field of Drafts, and the reason in words."""
    if failure := next((run for run in checked.gold if run.outcome != "passed"), None):
        return "failed_on_gold", f"it fails on the reference solution:\n{failure.log or failure.outcome}"
    if any(run.outcome != "passed" for run in checked.correct):
        return "over_strict", "it rejects another correct solution"
    return None if rejected else ("ineffective", "the wrong solution passes it")
