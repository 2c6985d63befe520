"""Reads the lists and objects that a row stores as text: as JSON, or as pandas and NumPy print them into a CSV file."""

import ast
import io
import json
import tokenize
from typing import Any

from goldgate_contracts.syntax import parse_module


def value_in(text: str) -> Any:
    """Return the list or the object that the text spells, or None if it spells neither."""
    if not text.lstrip().startswith(("[", "{")):
        return None
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return _python_value(text.strip())


def list_in(text: str) -> list[Any] | None:
    value = value_in(text)
    return value if isinstance(value, list) else None


def is_json(text: str) -> bool:
    try:
        json.loads(text)
    except (ValueError, RecursionError):
        return False
    return True


def _python_value(text: str) -> Any:
    try:
        match parse_module(_with_commas(text)):
            case ast.Module(body=[ast.Expr(value)]):
                stored = ast.literal_eval(value)
                return stored if json.loads(json.dumps(stored)) == stored else None  # A row holds no sets or tuples.
    except (ValueError, TypeError, SyntaxError, RecursionError, tokenize.TokenError):
        pass
    return None


def _with_commas(text: str) -> str:
    """NumPy prints an array without commas, and Python would read its strings as one."""
    spelled: list[str] = []
    follows_item = False
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        if token.type != tokenize.NL:
            is_string = token.type == tokenize.STRING
            if follows_item and (is_string or token.string == "{"):
                spelled.append(",")
            spelled.append(token.string)
            follows_item = is_string or token.string == "}"
    return " ".join(spelled).strip()
