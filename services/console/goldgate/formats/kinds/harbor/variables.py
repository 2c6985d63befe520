"""Fills in the variables that a task takes from outside.

Harbor takes them from the shell that runs it. A task is untrusted, and that shell may hold keys, so here they come
from the task's entry in `--environments`.
"""

import re
from collections.abc import Mapping

_WHOLE_TEMPLATE = re.compile(r"\$\{([^}:]+)(?::-(.*))?\}")
_REFERENCE = re.compile(r"\$(?:(\$)|([A-Za-z_]\w*)|\{([A-Za-z_]\w*)(?:(:?)([-+?])|(?=\})))", re.ASCII)


def resolved(table: Mapping[str, str], given: Mapping[str, str]) -> dict[str, str]:
    """Resolve a table of task.toml, where only a value that is wholly `${NAME}` or `${NAME:-default}` is a template."""

    def value_of(text: str) -> str:
        template = _WHOLE_TEMPLATE.fullmatch(text)
        if not template:
            return text
        value = given.get(template[1], template[2])
        if value is None:
            raise ValueError(_unset(template[1]))
        return value

    return {name: value_of(text) for name, text in table.items()}


def interpolated(text: str, variables: Mapping[str, str]) -> str:
    """Substitute variables as Compose does, anywhere in a text and within one another's defaults."""
    reference = _REFERENCE.search(text)
    if not reference:
        return text
    dollar, bare_name, name, colon, operator = reference.groups()
    before, rest = text[: reference.start()], text[reference.end() :]
    if dollar or bare_name:
        return before + (dollar or variables.get(bare_name, "")) + interpolated(rest, variables)
    operand, rest = _split_at_closing_brace(rest)
    value = variables.get(name, "")
    is_set = bool(value) if colon else name in variables
    if operator == "?" and not is_set:
        raise ValueError(_unset(name))
    if operator == ("+" if is_set else "-"):
        value = interpolated(operand, variables)
    return before + value + interpolated(rest, variables)


def _split_at_closing_brace(text: str) -> tuple[str, str]:
    depth = 1
    for brace in re.finditer("[{}]", text):
        depth += 1 if brace[0] == "{" else -1
        if not depth:
            return text[: brace.start()], text[brace.end() :]
    raise ValueError("has a ${ that is never closed")


def _unset(name: str) -> str:
    return f'needs the variable {name}, which has no default. Give it as "env" in --environments'
