"""Finds what is wrong with a program task's own tests. Each test gets at most one fault, the gravest."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from goldgate_contracts.evidence import TOO_SLOW, Basis, Observation, Ruling, Tier
from goldgate_contracts.jobs.judge import BadTests, ReviewTests, TestsReviewed
from goldgate_contracts.tasks import ProgramTask
from goldgate_contracts.text import shortened
from goldgate_infra.kinds.program_tests import known_inputs, shown_tests, spaced
from goldgate_infra.layouts import infer_input_spec
from goldgate_judge.kinds.program.answers import free_choice

_MIN_LEAKED_LENGTH = 60
_MAX_TESTS_NAMED = 5
_QUOTE_LENGTH = 120


def review_tests(job: ReviewTests) -> TestsReviewed:
    return _Review(job).result()


class _Review:
    def __init__(self, job: ReviewTests) -> None:
        self._job = job
        self._task = job.task
        self._choice = free_choice(job.task)
        self._validator_counts = 2 * job.objections.count("") > len(job.objections)
        self._bad: set[int] = set()

    def result(self) -> TestsReviewed:
        bad = () if self._task.test_code else tuple(self._bad_tests())
        punished = self._punished() if self._choice else None
        several_answers = Ruling(
            tier="suspected" if punished is None else "proven",
            basis="rules",
            reason=f'the task has several right answers and no checker, for its statement says "{self._choice}"',
        )
        return TestsReviewed(
            bad=bad,
            validator_counts=self._validator_counts,
            several_answers=several_answers if self._choice else None,
            punished=punished,
            all_shown=_all_shown(self._task),
            leak=_leak(self._task),
        )

    def _bad_tests(self) -> Iterator[BadTests]:
        if self._validator_counts:
            objections = {position: text for position, text in enumerate(self._job.objections) if text}
            yield from self._report(objections, "the task's own validator rejects the input of", basis="contract")
        else:
            misfits = self._misfits()
            unpassed = {position: text for position, text in misfits.items() if self._all_fail(position)}
            yield from self._report(unpassed, "no accepted solution can answer the malformed input of")
            yield from self._report(misfits, "the input looks invalid in", tier="suspected")
        yield from self._report(self._contradicted(), "the accepted solutions contradict the expected output of")
        yield from self._report(self._conflicting(), "one input has two expected outputs in")
        for repeats in self._report(self._repeated(), "an earlier test is repeated by"):
            yield repeats.model_copy(update={"are_repeats": True})

    def _report(
        self, faults: Mapping[int, str], opening: str, tier: Tier = "proven", basis: Basis = "rules"
    ) -> Iterator[BadTests]:
        positions = sorted(faults.keys() - self._bad)
        if positions:
            self._bad.update(positions)
            detail = shortened(spaced(faults[positions[0]]), _QUOTE_LENGTH)
            reason = f"{opening} {_named(positions)}: {detail}"
            yield BadTests(ruling=Ruling(tier=tier, basis=basis, reason=reason), positions=tuple(positions))

    def _misfits(self) -> dict[int, str]:
        known = known_inputs(self._task.tests)
        spec = infer_input_spec(self._task.statement, known, self._job.readers)
        reasons = {known[position]: reason for position, reason in spec.misfits.items()} if spec else {}
        return {at: reasons[test.input] for at, test in enumerate(self._task.tests) if test.input in reasons}

    def _answers(self, position: int) -> list[tuple[int, Observation | None]]:
        """Return the lineage of each accepted solution that ran on the test, and what it gave unless it passed."""
        differences = self._job.differences
        return [
            (
                voter.lineage,
                next((each.candidate for each in differences[voter.solution] if each.call == position), None),
            )
            for voter in self._job.voters
            if position not in voter.unanswered
        ]

    def _all_fail(self, position: int) -> bool:
        answers = self._answers(position)
        return bool(answers) and all(answer for _, answer in answers)

    def _contradicted(self) -> dict[int, str]:
        """Independent solutions must agree on another output, and none may give the expected one."""
        if self._choice:
            return {}
        faults = {}
        for position in {each.call for differences in self._job.differences for each in differences}:
            lineages = defaultdict[str, set[int]](set)
            for lineage, answer in self._answers(position):
                if answer and _is_an_output(answer):
                    lineages[spaced(answer.text)].add(lineage)
            expected = spaced(self._task.tests[position].output)
            for output, agreeing in lineages.items():
                if len(agreeing) > 1 and output and output != expected and self._all_fail(position):
                    faults[position] = f"{len(agreeing)} of them print `{shortened(output, 40)}`"
                    faults[position] += f", and not `{shortened(expected, 40)}`"
        return faults

    def _conflicting(self) -> dict[int, str]:
        """If an accepted solution passes one of the two, only the other is at fault."""
        if self._task.checker or self._task.tolerance:
            return {}
        faults: dict[int, str] = {}
        for positions in self._by_input():
            if len({spaced(self._task.tests[position].output) for position in positions}) > 1:
                failed = [position for position in positions if self._all_fail(position)]
                if failed or not self._job.readers:
                    faults |= dict.fromkeys(failed or positions, "no program can print both")
        return faults

    def _repeated(self) -> dict[int, str]:
        return {
            later: f"it has the input of test {first + 1}" for first, *others in self._by_input() for later in others
        }

    def _by_input(self) -> list[list[int]]:
        """Group the positions of the tests that have no fault so far. Spacing within an input may matter."""
        groups = defaultdict[str, list[int]](list)
        for position, test in enumerate(self._task.tests):
            if position not in self._bad:
                groups[test.input.rstrip("\r\n")].append(position)
        return list(groups.values())

    def _punished(self) -> int | None:
        """Return a solution that fails only by printing something else, on tests that are sound."""
        for voter in self._job.voters:
            answers = [each.candidate for each in self._job.differences[voter.solution] if each.call not in self._bad]
            if answers and all(_is_an_output(answer) and answer.text.strip() for answer in answers):
                return voter.solution
        return None


def _is_an_output(answer: Observation) -> bool:
    return answer.how == "returned" and answer.text != TOO_SLOW


def _named(positions: Sequence[int]) -> str:
    numbers = [str(position + 1) for position in positions[:_MAX_TESTS_NAMED]]
    if len(positions) > len(numbers):
        numbers.append(f"{len(positions) - len(numbers)} more")
    *others, last = numbers
    return f"tests {', '.join(others)} and {last}" if others else f"test {last}"


def _all_shown(task: ProgramTask) -> Ruling | None:
    """A task with no input has only one case, so a program that prints its answer is right."""
    shown = {spaced(test.input) for test in shown_tests(task)}
    counted = [task.tests[position].input for position in task.counted]
    if any(shown) and all(spaced(text) in shown for text in counted):
        return Ruling(tier="proven", basis="rules", reason="every test that counts is an example that the solver sees")
    return None


def _leak(task: ProgramTask) -> Ruling | None:
    code = "".join(task.gold.source.split())
    if len(code) >= _MIN_LEAKED_LENGTH and code in "".join(task.statement.split()):
        return Ruling(tier="proven", basis="rules", reason="the statement holds the reference solution's code")
    return None
