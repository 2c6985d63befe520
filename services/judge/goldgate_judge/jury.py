"""Weighs gold's answers against those of the references and the pool. Every kind of task votes by these rules."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from goldgate_contracts.evidence import Call, Difference, Observation, Ruling
from goldgate_contracts.oracle import GOLD_LINEAGE, Oracle, Standing, Voter

Checker = Callable[[Call, Observation, Observation], bool]
"""Says whether two answers on a call are the same, as far as the task cares."""

_MIN_CALLS_TO_SEEM_HOLLOW = 10
_MAX_SCATTERED_DISSENT = 2
"""Gold alone outweighs this many rollouts, so long as they do not agree with one another."""


class Side(NamedTuple):
    """The voters that give one answer on one call."""

    answer: Observation
    voters: list[Voter]

    def lineages(self, standing: Standing) -> set[int]:
        return {voter.lineage for voter in self.voters if voter.standing == standing}


class Vote(NamedTuple):
    support: Oracle
    """Those that agree with gold, and are independent of it."""
    dissent: Oracle
    """Those that give the strongest of the other answers."""
    rival: Side | None
    """This is None if nobody dissents."""
    dissenters: int
    """How many independent voters give any other answer than gold's."""

    @property
    def backs_gold(self) -> bool:
        """Whether gold's answer would win without gold's own vote."""
        return self.support.references > 0 or self.support.pool > self.dissenters


class Jury:
    def __init__(
        self,
        calls: Sequence[Call],
        differences: Sequence[Sequence[Difference]],
        voters: Sequence[Voter],
        gold_standing: Standing,
        same: Checker,
        tested: Collection[str] = (),
    ) -> None:
        """`tested` holds the arguments of the calls that a solution could have learned from the task itself."""
        self._calls = calls
        self._same = same
        self._gold_is_held_correct = gold_standing == "reference"
        self._untested = [position for position, call in enumerate(calls) if call.arguments not in tested]
        self._gold = {position: call.gold for position, call in enumerate(calls)}
        answers = {voter: self._answers_of(voter, differences[voter.solution]) for voter in voters}
        # Solutions that hard-code the tests agree with one another, and would outvote gold.
        can_tell_hollow = not all(map(self._is_hollow, (self._gold, *answers.values())))
        self._answers = {
            voter: given
            for voter, given in answers.items()
            if voter.standing == "reference" or not (can_tell_hollow and self._is_hollow(given))
        }
        self.vote = cache(self._count)

    def doubts(self, call: int, guesses: Sequence[str] = (), gold_is_suspect: bool = False) -> list[str]:
        """Return the reasons why the call is not fair.

        `guesses` are an inferred validator's reasons to think the input invalid. They give way to a reference that
        agrees with gold, and to nothing weaker.
        """
        vote = self.vote(call)
        support, dissent = vote.support, vote.dissent
        if dissent.references:
            return ["a reference gives another answer than gold on this input", *guesses]
        if support.references:
            return []
        side = support.pool + 1
        if not self._gold_is_held_correct and (not support.pool or vote.dissenters >= side):
            return ["the task has no gold, and no majority of its rollouts agrees on this input", *guesses]
        if dissent.pool > side:
            return [f"{dissent.pool} independent rollouts agree on another answer than gold's", *guesses]
        if vote.dissenters > max(side, _MAX_SCATTERED_DISSENT):
            return ["most rollouts give another answer than gold on this input", *guesses]
        if gold_is_suspect and not vote.backs_gold:
            return ["gold is suspect, and too few other solutions agree with it on this input", *guesses]
        return list(guesses)

    def has_silent_reference(self, call: int) -> bool:
        """A reference that gave no answer may be too slow for the input, so a test on it could reject that one."""
        return any(voter.standing == "reference" and call not in given for voter, given in self._answers.items())

    def against_gold(self, call: int) -> Ruling | None:
        """Return a suspicion of gold, if others agree against it. Ask only about a valid input with one answer."""
        support, dissent, rival, _ = self.vote(call)
        if not rival or rival.answer.how == "raised" or not self._gold_is_held_correct:
            return None
        if support.references:
            is_outvoted = dissent.references > support.references + 1
        else:
            is_outvoted = dissent.references > 0 or dissent.pool > support.pool + 1
        if not is_outvoted:
            return None
        count, noun = (dissent.references, "reference") if dissent.references else (dissent.pool, "rollout")
        who = f"a {noun} gives" if count == 1 else f"{count} independent {noun}s agree on"
        reason = f"{who} another answer than gold's"
        return Ruling(
            call=call, tier="suspected", basis="rules", reason=reason, oracle=dissent, agreed=str(rival.answer)
        )

    def mender(self, suspicions: Iterable[Ruling]) -> int | None:
        """Return the reference that gives the agreed answer in all these, and otherwise keeps closest to gold."""
        sides = [rival.voters for suspicion in suspicions if (rival := self.vote(suspicion.call).rival)]
        menders = [
            voter
            for voter in self._answers
            if voter.standing == "reference" and sides and all(voter in side for side in sides)
        ]
        closest = max(menders, key=lambda voter: len(self._answers[voter].items() & self._gold.items()), default=None)
        return closest.solution if closest else None

    def better_stand_in(self) -> int | None:
        """For a task with no gold, return a voter that is with the majority more often than the stand-in is."""
        if self._gold_is_held_correct:
            return None
        independent = {voter.lineage: given for voter, given in reversed(self._answers.items())}
        popularity = Counter(answer for given in independent.values() for answer in given.items())

        def score(given: dict[int, Observation]) -> tuple[bool, int]:
            return not self._is_hollow(given), sum(popularity[answer] for answer in given.items())

        best = max(self._answers, key=lambda voter: score(self._answers[voter]), default=None)
        return best.solution if best and score(self._answers[best]) > score(self._gold) else None

    def _answers_of(self, voter: Voter, differences: Sequence[Difference]) -> dict[int, Observation]:
        answers = self._gold | {difference.call: difference.candidate for difference in differences}
        for call in voter.unanswered:
            del answers[call]
        return answers

    def _is_hollow(self, answers: dict[int, Observation]) -> bool:
        """Say whether it returns one and the same thing on every input that it could not have seen."""
        returned = [answers[call].text for call in self._untested if call in answers and answers[call].how != "raised"]
        return len(returned) >= _MIN_CALLS_TO_SEEM_HOLLOW and len(set(returned)) == 1

    def _count(self, position: int) -> Vote:
        call = self._calls[position]
        sides = [Side(call.gold, [])]
        for voter, given in self._answers.items():
            if answer := given.get(position):
                side = next((side for side in sides if self._agree(call, side.answer, answer)), None)
                if side is None:
                    sides.append(side := Side(answer, []))
                side.voters.append(voter)
        gold, *others = sides
        rival = max(
            others, key=lambda side: (len(side.lineages("reference")), len(side.lineages("pool"))), default=None
        )
        dissenters = {voter.lineage for side in others for voter in side.voters}
        dissent = _counted(rival) if rival else Oracle()
        return Vote(_counted(gold, without={GOLD_LINEAGE}), dissent, rival, len(dissenters))

    def _agree(self, call: Call, one: Observation, other: Observation) -> bool:
        """Any two errors agree, since both say that the input is not one to answer."""
        return one == other or one.how == other.how == "raised" or self._same(call, one, other)


def _counted(side: Side, without: Collection[int] = ()) -> Oracle:
    references = side.lineages("reference").difference(without)
    return Oracle(references=len(references), pool=len(side.lineages("pool").difference(without, references)))
