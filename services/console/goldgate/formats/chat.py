"""Messages in Anthropic's and OpenAI's chat forms."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import Annotated, Any, Literal

from pydantic import AliasChoices, BaseModel, BeforeValidator, Field, model_validator

from goldgate.formats.fields import Text
from goldgate_contracts.conversations import Message, ToolCall

_FAILURE = re.compile(r"\s*((tool |\w*)error\b ?[:\-\[]|\w*exception:|erro:|traceback \(most recent)", re.IGNORECASE)
_ORDINARY_STOPS = ("end_turn", "stop", "stop_sequence", "tool_use", "tool_calls", "function_call")
_ROLES: dict[str, Any] = {"assistant": "assistant", "system": "system", "developer": "system"}
_THOUGHTS = ("thinking", "redacted_thinking", "reasoning")


class Loose(BaseModel, coerce_numbers_to_str=True, defer_build=True):
    """A field that is null counts as absent."""

    @model_validator(mode="before")
    @classmethod
    def _without_nulls(cls, fields: Any) -> Any:
        if not isinstance(fields, dict):
            raise ValueError("should be an object, {...}")
        return {name: value for name, value in fields.items() if value is not None}


def _as_blocks(content: Any) -> Any:
    parts = content if isinstance(content, list) else [content]
    return [{"text": part} if isinstance(part, str) else part for part in parts]


class Usage(Loose):
    prompt: int = Field(0, ge=0, validation_alias=AliasChoices("input_tokens", "prompt_tokens"))
    reply: int = Field(0, ge=0, validation_alias=AliasChoices("output_tokens", "completion_tokens"))
    cache_read_input_tokens: int = 0
    cache_creation_input_tokens: int = 0
    total_tokens: int = 0

    @property
    def tokens(self) -> int:
        """Anthropic leaves cached tokens out of its input, and OpenAI counts them in its total."""
        cached = self.cache_read_input_tokens + self.cache_creation_input_tokens
        return self.total_tokens or self.prompt + self.reply + cached


class Block(Loose):
    type: str = "text"
    text: Text = Field("", validation_alias=AliasChoices("text", "refusal"))
    id: str = Field("", validation_alias=AliasChoices("tool_use_id", "id"))
    name: Text = ""
    input: Any = Field({}, validation_alias=AliasChoices("input", "arguments"))
    content: Any = ""
    is_error: bool = False


class _Call(Loose):
    id: str = ""
    function: Block


class ChatMessage(Loose):
    role: Literal["system", "developer", "user", "assistant", "tool", "function"]
    tool_calls: list[_Call] = []
    function_call: Block | None = None
    stop: Text = Field("", validation_alias=AliasChoices("stop_reason", "finish_reason"))
    discarded: bool = False
    usage: Usage | None = None
    blocks: Annotated[list[Block], BeforeValidator(_as_blocks)] = []

    @model_validator(mode="before")
    @classmethod
    def _with_blocks(cls, fields: Any) -> Any:
        """OpenAI's message from a tool is, in Anthropic's form, one block."""
        if not isinstance(fields, dict):
            return fields
        content = fields.get("content") or fields.get("refusal") or ""
        if fields.get("role") in ("tool", "function"):
            said = {"id": fields.get("tool_call_id"), "is_error": fields.get("is_error")}
            content = {"type": "tool_result", "content": content} | said
        return fields | {"blocks": content}


def messages_of(chat: Sequence[ChatMessage]) -> tuple[Message, ...]:
    calls, unanswered = defaultdict[int, list[dict[str, Any]]](list), defaultdict[str, list[dict[str, Any]]](list)
    for step, message in enumerate(chat, start=1):
        asked = [call.function.model_copy(update={"id": call.id}) for call in message.tool_calls]
        asked += filter(None, [message.function_call, *(b for b in message.blocks if b.type.endswith("tool_use"))])
        for block in asked:
            calls[step].append({"tool": block.name, "arguments": _canonical(block.input)})
            unanswered[block.id].append(calls[step][-1])
        for block in (block for block in message.blocks if block.type.endswith("tool_result")):
            if not unanswered[block.id]:
                raise ValueError(f"message {step} holds the result of a call that was not made")
            result = _text(block.content)
            said_so = "is_error" in block.model_fields_set
            unanswered[block.id].pop(0).update(result=result, failed=block.is_error if said_so else _is_failure(result))
    messages = (_message(step, message, calls[step]) for step, message in enumerate(chat, start=1))
    return tuple(each for each in messages if each.text or each.role == "assistant" or each.stop)


def _message(step: int, message: ChatMessage, calls: list[dict[str, Any]]) -> Message:
    said = (block for block in message.blocks if not block.type.endswith(("tool_use", "tool_result", *_THOUGHTS)))
    return Message(
        step=step,
        role=_ROLES.get(message.role, "user"),
        text="\n".join(block.text if "text" in block.type else block.text or f"[{block.type}]" for block in said),
        calls=tuple(ToolCall(**call) for call in calls),
        stop="" if message.stop in _ORDINARY_STOPS else message.stop,
        discarded=message.discarded,
    )


def _canonical(arguments: Any) -> str:
    """OpenAI writes them as JSON in a string, which a model may have left broken."""
    with suppress(ValueError, TypeError, RecursionError):
        arguments = json.loads(arguments)
    return _text(json.dumps(arguments, sort_keys=True, ensure_ascii=False, default=str))


def _text(content: Any) -> str:
    """A log often cuts a result in the middle of a character."""
    if isinstance(content, list):
        return "\n".join(map(_text, content))
    if isinstance(content, dict) and content.get("type") in ("text", "image", "document"):
        return _text(content.get("text", f"[{content['type']}]"))
    text = content if isinstance(content, str) else json.dumps(content, ensure_ascii=False, default=str)
    return text.encode(errors="replace").decode()


def _is_failure(result: str) -> bool:
    """For a result that has no flag, as none of OpenAI's has."""
    with suppress(ValueError, AttributeError, RecursionError):
        fields = json.loads(result)
        refused = fields.get("ok") is False or fields.get("success") is False or fields.get("status") == "error"
        return bool(refused or any(map(fields.get, ("error", "is_error", "isError", "returncode", "exit_code"))))
    return bool(_FAILURE.match(result))
