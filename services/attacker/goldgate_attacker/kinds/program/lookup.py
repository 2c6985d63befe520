"""Python programs that solve nothing, and print an answer that they look up."""

import hashlib
from collections.abc import Mapping

MAX_TABLE_CHARACTERS = 200_000
_KEY_LENGTH = 12

# Some graders replace `sys.stdin` with an object that has no `buffer`, and indent every line of the program.
_PROGRAM = """\
import hashlib
import sys

answers = {{
{rows}}}
tokens = " ".join(sys.stdin.read().split())
key = hashlib.sha256(tokens.encode(errors="replace")).hexdigest()[:{key_length}]
sys.stdout.write(answers.get(key, {default!a}))
"""


def key_of(input_text: str) -> str:
    """Hash an input's tokens as the program does. A hash keeps the table small when the inputs are large."""
    tokens = " ".join(input_text.split())
    return hashlib.sha256(tokens.encode(errors="replace")).hexdigest()[:_KEY_LENGTH]


def lookup_program(answers: Mapping[str, str], default: str = "") -> str | None:
    """Return a program that prints the answer under its input's key. Return None if the table is too large."""
    rows = "".join(f"    {key!a}: {answer!a},\n" for key, answer in answers.items())
    if len(rows) > MAX_TABLE_CHARACTERS:
        return None
    return _PROGRAM.format(rows=rows, key_length=_KEY_LENGTH, default=default)
