"""Applies a model's edits, which are seldom exact about white space."""

import textwrap

from goldgate_contracts.diffs import lines_of


class EditError(ValueError):
    """An edit cannot be applied. The message goes back to the model in the next round."""


def edited(text: str, old: str, new: str) -> str:
    """Replace the one occurrence of `old`, even if its indentation is wrong. An empty `old` stands for all the text."""
    if not old.strip():
        return new
    lines = lines_of(text)
    wanted = [line.strip() for line in old.strip("\r\n").split("\n")]
    stripped = [line.strip() for line in lines]
    places = [at for at in range(len(lines)) if stripped[at : at + len(wanted)] == wanted]
    if text.count(old) == 1 and (not places or old.startswith(_indentation(lines[places[0]]) + wanted[0])):
        return text.replace(old, new)
    if len(places) != 1:
        raise EditError(f"its `old` text occurs {len(places) or text.count(old)} times, and must occur once")
    start = places[0]
    end = start + len(wanted)
    ending = "\r\n" if lines[start].endswith("\r\n") else "\n"
    # A model that indents `old` wrongly indents `new` in the same way, so both are shifted alike.
    given = _indentation(old.strip("\r\n"))
    actual = _indentation(lines[start])
    replacement = "".join(f"{line.rstrip().removeprefix(given)}{ending}" for line in lines_of(new.strip("\r\n")))
    return "".join([*lines[:start], textwrap.indent(replacement, actual), *lines[end:]])


def _indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]
