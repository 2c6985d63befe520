"""Mutants of the programs that gold writes, and of those that it feeds to an interpreter."""

import random
import re
from collections.abc import Iterator
from itertools import chain

from goldgate_attacker.kinds.terminal import shell
from goldgate_attacker.kinds.terminal.slips import python_slips
from goldgate_attacker.languages import LANGUAGES
from goldgate_attacker.languages.protocol import ParsedSource, Region, Variant
from goldgate_attacker.languages.sampling import distinct_mutants, interleaved, shuffled_by_family
from goldgate_contracts.diffs import changed_lines
from goldgate_contracts.machine_states import WrittenFile

_SUFFIXES = {"python": ".py", "node": ".js", "bash": ".sh", "sh": ".sh"}
_INTERPRETER = re.compile(rf"(?<![\w.-])({'|'.join(_SUFFIXES)})[\d.]*(?![\w./-])")
_CHANGES_NOTHING_ASKED = re.compile(r"""`(["'](\S+ ){3}|__name__ )""")
"""This matches the description of a mutant that rewords a message, or changes how Python's main guard is written."""


def is_program(file: WrittenFile) -> bool:
    name = _name_with_suffix(file)
    return bool(file.after) and (name.endswith(".sh") or any(each.recognises(name) for each in LANGUAGES.values()))


def mutants(file: WrittenFile, rng: random.Random) -> Iterator[Variant]:
    changed = _mutants(_name_with_suffix(file), file.before or "", file.after or "", rng)
    return chain([Variant("emptied", "it is empty", "")], changed) if file.is_asked_for and file.is_new else changed


def rewrites(file: WrittenFile) -> Iterator[Variant]:
    if source := _parse(_name_with_suffix(file), file.after or ""):
        yield from source.local_rewrites(Region(lines=changed_lines(file.before or "", file.after or "")))


def embedded_mutants(script: str, rng: random.Random) -> Iterator[Variant]:
    """Yield the whole script, with a mutant of a here-document that an interpreter reads."""

    def of_document(name: str, start: int, end: int) -> Iterator[Variant]:
        for mutant in _mutants(name, "", script[start:end], rng):
            yield mutant._replace(text=script[:start] + mutant.text + script[end:])

    return interleaved(
        [
            of_document(f"program{_SUFFIXES[interpreter[1]]}", start, end)
            for command, start, end in shell.here_documents(script)
            if (interpreter := _INTERPRETER.search(command))
        ]
    )


def _mutants(name: str, before: str, text: str, rng: random.Random) -> Iterator[Variant]:
    if name.endswith(".sh"):
        yield from shell.mutants(text, rng, prints_its_answer=True)
    elif source := _parse(name, text):
        lines = changed_lines(before, text)
        if name.endswith(".py"):
            yield from python_slips(text, lines)
        ordered = shuffled_by_family(source.mutations(Region(lines, keep_messages=True)), rng)
        yield from (mutant for mutant in distinct_mutants(ordered) if not _CHANGES_NOTHING_ASKED.match(mutant.change))


def _parse(name: str, text: str) -> ParsedSource | None:
    """A compiled language serves too, since the mutant is in place before the script builds it."""
    language = next((each for each in LANGUAGES.values() if each.recognises(name)), None)
    return language.parse(text, in_project=True) if language else None


def _name_with_suffix(file: WrittenFile) -> str:
    """A program without a suffix names its interpreter in its first line."""
    first_line = (file.after or "").partition("\n")[0]
    interpreter = _INTERPRETER.search(first_line) if first_line.startswith("#!") else None
    return file.path + _SUFFIXES[interpreter[1]] if interpreter else file.path
