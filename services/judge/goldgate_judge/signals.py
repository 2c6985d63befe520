"""The signs of trouble in a run, and what it used. Counting, with no model."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress

from goldgate_contracts.conversations import Conversation, Marks, Message, Query, Signal, ToolCall

_RESULT_START = 400
"""A tool says how it went at the start. Further on it may only be quoting."""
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
    r"|not what I (asked|meant|wanted|said)|I (already )?(told you|asked (you )?for|meant)"
    r"|you (forgot|missed|got it wrong)"
    r"|you(['’]re| are) wrong|n[aã]o (é|e|era|foi) (bem )?(isso|assim)|na verdade|você (errou|esqueceu)"
    r"|eu (já )?(pedi|disse|falei)|(est[aá]|t[aá]|ficou|isso é) (errad|incorret)[oa])\b"
    r"|(^|[.!?,] +)(actually|wrong|incorrect|(errad|incorret)[oa])\b|^no[,.!] (?!thank|that['’]s (all|it))",
    re.IGNORECASE,
)
_SKILL_FILE = re.compile(r"([\w.-]{1,64})/SKILL\.md")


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
        dead_end=any(turn[-1][1].failed for turn in _turns(messages) if turn),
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
        seen, previous = set[ToolCall](), None
        for step, call in turn:
            said = (call.result or "")[:_RESULT_START]
            if call.failed:
                yield Signal(kind="failed_tool", step=step, tool=call.tool)
            if _BLOCKED.search(said) and (call.failed or len(said) < _RESULT_START):
                yield Signal(kind="brake", step=step, tool=call.tool)
            elif _NO_EFFECT.search(said) and not call.failed:
                yield Signal(kind="no_effect", step=step, tool=call.tool)
            # Running the tests again after an edit, with another result, is progress.
            if call in seen or previous == (call.tool, call.arguments):
                yield Signal(kind="repeat", step=step, tool=call.tool)
            seen.add(call)
            previous = call.tool, call.arguments


def _turns(messages: Sequence[Message]) -> list[list[tuple[int, ToolCall]]]:
    """The calls between one word of the user's and the next."""
    turns: list[list[tuple[int, ToolCall]]] = [[]]
    for message in messages:
        turns += [[]] * (message.role == "user")
        turns[-1] += [(message.step, call) for call in message.calls]
    return turns


def _skills_opened(call: ToolCall) -> list[str]:
    named = re.findall(r'": "([\w.-]{1,64})"', call.arguments) if "skill" in call.tool.lower() else []
    return named + (_SKILL_FILE.findall(call.arguments) if "/SKILL.md" in call.arguments else [])


def _scored_query(call: ToolCall) -> Query | None:
    with suppress(ValueError, TypeError, LookupError, RecursionError):
        if 0 <= (score := json.loads(call.result or "")["score"]) <= 1:
            return Query(base=call.tool, score=score)
    return None
