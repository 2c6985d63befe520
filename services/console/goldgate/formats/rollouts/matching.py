"""Decides which task a rollout is for, by its id or by its prompt."""

from collections import defaultdict
from collections.abc import Mapping
from functools import cached_property, lru_cache
from typing import NamedTuple

from goldgate.formats.rollouts import remarks
from goldgate.formats.rollouts.statements import StatementIndex

Held = tuple[tuple[str, ...], ...]
"""For each statement in a prompt, the ids of the tasks that have it."""
_PROMPTS_KEPT = 4096
"""A trainer samples several replies to each prompt, and writes them within one step."""


class Match(NamedTuple):
    task_id: str
    """The task that the rollout is for, unless `TaskMatcher.objection` has one. It is "" if there is none."""
    held: Held | None = None
    """This is None if the id decided."""
    contradicts_prompt: bool = False


class TaskMatcher:
    """A prompt is for the last task that it states. Those before it must be examples, which many prompts share."""

    def __init__(self, statements: Mapping[str, str]) -> None:
        self._statements = statements
        self._held_in = lru_cache(_PROMPTS_KEPT)(lambda prompt: self._index.tasks_in(prompt))
        self._followers = defaultdict[Held, set[tuple[str, ...]]](set)
        """For the statements that a prompt opens with, the last statements of all the prompts that open so."""

    @cached_property
    def _index(self) -> StatementIndex:
        return StatementIndex(self._statements)

    def match(self, task_id: str, prompt: str) -> Match:
        if not prompt:
            return Match(task_id)
        held = self._held_in(prompt)
        if task_id in self._statements:
            return Match(task_id, contradicts_prompt=bool(held) and not any(task_id in ids for ids in held))
        if not held:
            return Match(task_id) if task_id else Match("", held)
        if len(held) > 1:
            self._followers[held[:-1]].add(held[-1])
        return Match(held[-1][0], held)

    def objection(self, match: Match) -> str | None:
        """Return the remark that says why a match does not hold. Ask only once every rollout has been matched."""
        held = match.held
        if held is None:
            return None
        if not held:
            return remarks.NO_STATEMENT
        if self._are_examples(held):
            return remarks.ONLY_EXAMPLES
        if len(held) > 1 and not self._are_examples(held[:-1]):
            return remarks.SEVERAL_STATEMENTS
        return remarks.SAME_STATEMENT if len(held[-1]) > 1 else None

    def _are_examples(self, held: Held) -> bool:
        return len(self._followers.get(held, ())) > 1
