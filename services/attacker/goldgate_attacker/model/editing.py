"""Applying a model's edits, which are seldom exact about white space."""

import textwrap

from goldgate_contracts.diffs import lines_of


class EditError(ValueError):
    pass


def edited(text: str, old: str, new: str) -> str:
    if not old.strip():
        return new
    lines, wanted = lines_of(text), [line.strip() for line in old.strip("\r\n").split("\n")]
    stripped = [line.strip() for line in lines]
    places = [at for at in range(len(lines)) if stripped[at : at + len(wanted)] == wanted]
    if text.count(old) == 1 and (not places or old.startswith(_indentation(lines[places[0]]) + wanted[0])):
        return text.replace(old, new)
    if len(places) != 1:
        raise EditError(f"its `old` text occurs {len(places) or text.count(old)} times, and must occur once")
    start, end = places[0], places[0] + len(wanted)
    ending = "\r\n" if lines[start].endswith("\r\n") else "\n"
    # Whatever indentation `old` was given, `new` was given too.
    given, actual = _indentation(old.strip("\r\n")), _indentation(lines[start])
    replacement = "".join(f"{line.rstrip().removeprefix(given)}{ending}" for line in lines_of(new.strip("\r\n")))
    return "".join([*lines[:start], textwrap.indent(replacement, actual), *lines[end:]])


def _indentation(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]
