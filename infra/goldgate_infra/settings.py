"""Settings come from the environment."""

import os

from goldgate_infra.errors import GoldgateError


def whole_number(name: str, default: int) -> int:
    text = os.environ.get(name) or str(default)
    if not text.isdecimal() or int(text) < 1:
        raise GoldgateError(f"{name} must be a whole number above 0, and is {text!r}.")
    return int(text)
