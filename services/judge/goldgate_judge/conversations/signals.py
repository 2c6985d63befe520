"""Counts the signs of trouble in a conversation, and the tools and skills that it used. No model is asked."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

from goldgate_contracts.conversations import Conversation, Marks, Message, Query, Signal, ToolCall

_RESULT_START = 400
"""A tool reports its outcome within this many characters. Later text may be a quotation, so it is not searched."""
_BRAKE = re.compile(r"max_|length|limit|exceeded|content_filter|timeout|repeatedformaterror", re.IGNORECASE)
_BLOCKED = re.compile(
    r"\b(rate.?limit(ed| exceeded| reached)|too many requests|blocked by (the )?(policy|platform|guardrail)"
    r"|(step|turn|call|cost) limit (exceeded|reached)|bloquead[oa] pela (plataforma|política)|limite de \w+ atingido)",
    re.IGNORECASE,
)
_NO_EFFECT = re.compile(
    r"\b(0|no|zero) (rows?|records?|files?|items?) (were |was )?(affected|updated|changed|deleted|modified)"
    r"|\bnothing (to (commit|do|update)|(was )?changed)|^\W*no (changes?|effect)\b"
    r"|\b(rows_affected|affected|updated|modified|changed|deleted)\"?: ?(0|false)\b"
    r"|\b(nenhum[a]?|0) (registros?|linhas?|arquivos?) (foi |foram )?(alterad|atualizad|afetad)",
    re.IGNORECASE,
)
_CORRECTION = re.compile(
    r"\b((that|this|it)(['’]?s| is| was) (not (it|right|correct|what)|wrong|incorrect)"
    r"|(that|this) isn['’]?t (it|right|what)"
    r"|not what I (asked|meant|wanted|result)|I (already )?(told you|asked (you )?for|meant)"
    r"|you (forgot|missed|got it wrong)"
    r"|you(['’]re| are) wrong|n[aã]o (é|e|era|foi) (bem )?(isso|assim)|na verdade|você (errou|esqueceu)"
    r"|eu (já )?(pedi|disse|falei)|(est[aá]|t[aá]|ficou|isso é) (errad|incorret)[oa])\b"
    r"|(^|[.!?,] +)(actually|wrong|incorrect|(errad|incorret)[oa])\b|^no[,.!] (?!thank|that['’]s (all|it))",
    re.IGNORECASE,
)
_SKILL_FILE = re.compile(r"([\w.-]{1,64})/SKILL\.md")


class CallAtStep(NamedTuple):
    step: int
    call: ToolCall


def mark(conversation: Conversation) -> Marks:
    messages = conversation.messages
    calls = [call for message in messages for call in message.calls]
    signals = {*_signals(messages), *conversation.signals}
    first_answer = next((message.step for message in messages if message.role == "assistant"), float("inf"))
    replies = [message.text for message in messages if message.role == "user" and message.step > first_answer]
    return Marks(
        signals=tuple(sorted(signals, key=lambda signal: (signal.step, signal.kind, signal.tool))),
        tools=Counter(call.tool for call in calls),
        failed_calls=sum(call.failed for call in calls),
        skills=tuple(sorted({*conversation.skills, *(name for call in calls for name in _skills_opened(call))})),
        queries=conversation.queries or tuple(filter(None, map(_scored_query, calls))),
        corrections=sum(bool(_CORRECTION.search(text.strip())) for text in [*replies, conversation.feedback]),
        dead_end=any(turn[-1].call.failed for turn in _turns(messages) if turn),
    )


def _signals(messages: Sequence[Message]) -> Iterator[Signal]:
    for message in messages:
        if message.discarded:
            yield Signal(kind="discarded_answer", step=message.step)
        if _BRAKE.search(message.stop):
            yield Signal(kind="brake", step=message.step)
            if all(later.role != "assistant" for later in messages if later.step > message.step):
                yield Signal(kind="partial_delivery", step=message.step)
    for turn in _turns(messages):
        seen: set[ToolCall] = set()
        previous = None
        for step, call in turn:
            result = (call.result or "")[:_RESULT_START]
            if call.failed:
                yield Signal(kind="failed_tool", step=step, tool=call.tool)
            if _BLOCKED.search(result) and (call.failed or len(result) < _RESULT_START):
                yield Signal(kind="brake", step=step, tool=call.tool)
            elif _NO_EFFECT.search(result) and not call.failed:
                yield Signal(kind="no_effect", step=step, tool=call.tool)
            # A later call with another result is progress, as when the tests are run again after an edit.
            if call in seen or previous == (call.tool, call.arguments):
                yield Signal(kind="repeat", step=step, tool=call.tool)
            seen.add(call)
            previous = call.tool, call.arguments


def _turns(messages: Sequence[Message]) -> list[list[CallAtStep]]:
    """Group the tool calls into turns. Each message from the user begins a new turn."""
    turns: list[list[CallAtStep]] = [[]]
    for message in messages:
        if message.role == "user":
            turns.append([])
        turns[-1] += [CallAtStep(message.step, call) for call in message.calls]
    return turns


def _skills_opened(call: ToolCall) -> list[str]:
    """An agent opens a skill either with a tool for skills, or by reading the skill's file."""
    names = []
    if "skill" in call.tool.lower():
        names += re.findall(r'": "([\w.-]{1,64})"', call.arguments)
    if "/SKILL.md" in call.arguments:
        names += _SKILL_FILE.findall(call.arguments)
    return names


def _scored_query(call: ToolCall) -> Query | None:
    """A call whose JSON result has a `score` from 0 to 1 counts as a query to a knowledge base."""
    with suppress(ValueError, TypeError, LookupError, RecursionError):
        if 0 <= (score := json.loads(call.result or "")["score"]) <= 1:
            return Query(base=call.tool, score=score)
    return None
