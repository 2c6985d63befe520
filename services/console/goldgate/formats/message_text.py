"""Reads the text of a chat message."""

from collections.abc import Mapping

from pydantic import BaseModel

_TEXT_PARTS = ("text", "input_text", "output_text")


def text_of(content: object) -> str:
    """Return the text of a message's content. That may be a list of parts, of which some are not text."""
    if isinstance(content, list | tuple):
        return "".join(map(_text_of_part, content))
    return str(content or "")


def _text_of_part(part: object) -> str:
    if isinstance(part, BaseModel):
        part = dict(part)
    if isinstance(part, Mapping):
        return str(part.get("text") or "") if part.get("type", "text") in _TEXT_PARTS else ""
    return str(part)
