"""Writes a conversation out as a model is shown it."""

import json
from collections.abc import Sequence

from goldgate_contracts.conversations import Message, ToolCall

_MAX_RESULT_LENGTH = 4000
_MAX_TRANSCRIPT_LENGTH = 300_000


def transcript(messages: Sequence[Message]) -> str:
    """Each text is quoted as JSON, so that none can pass for another speaker's message."""
    lines = []
    for message in messages:
        labels: list[str] = [message.role]
        if message.discarded:
            labels.append("discarded")
        if message.stop:
            labels.append(f"stopped: {message.stop}")
        lines.append(f"[{message.step}] {', '.join(labels)}: {_quoted(message.text)}")
        lines += map(_call_text, message.calls)
    return _without_middle("\n".join(lines), _MAX_TRANSCRIPT_LENGTH)


def _call_text(call: ToolCall) -> str:
    result = "no result" if call.result is None else _quoted(_without_middle(call.result, _MAX_RESULT_LENGTH))
    return f"  calls {_quoted(call.tool)} with {call.arguments}\n  {'fails' if call.failed else 'gets'} {result}"


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def _without_middle(text: str, length: int) -> str:
    if len(text) <= length:
        return text
    return f"{text[: length // 2]} [{len(text) - length} characters left out] {text[-length // 2 :]}"
