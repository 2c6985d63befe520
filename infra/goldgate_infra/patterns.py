"""Searches text for an owner's pattern, within a time limit. Python's `re` can backtrack for years, unstoppably."""

import re
from typing import TYPE_CHECKING

from goldgate_infra.errors import GoldgateError

if TYPE_CHECKING:
    import regex

MAX_SECONDS = 5
_ESCAPE_OR_PLAIN_BRACE = re.compile(r"(\\N\{[^}]*\}|\\.)|\{(?![0-9]*,[0-9]*\}|[0-9]+\})", re.DOTALL)


def search(pattern: str, text: str, described_as: str) -> "regex.Match[str] | None":
    """The pattern has the syntax of `re`, and its `^` and `$` match at each line."""
    import regex  # Only a certification needs it, and every start of a service would pay for it.

    # To `re`, a brace that begins no count is plain text. `regex` would take `{e}` as leave to match with errors.
    as_in_re = _ESCAPE_OR_PLAIN_BRACE.sub(lambda found: found[1] or r"\{", pattern)
    try:
        return regex.search(as_in_re, text, regex.MULTILINE, timeout=MAX_SECONDS, concurrent=True)
    except (TimeoutError, MemoryError):
        raise GoldgateError(
            f"The pattern of {described_as} gave no answer within {MAX_SECONDS} seconds, so nothing was decided. "
            f"Rewrite it so that it can match a text in only one way: {pattern}"
        ) from None
