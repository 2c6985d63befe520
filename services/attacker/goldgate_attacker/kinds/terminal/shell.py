"""Mutants of a shell script, and the programs that it feeds to an interpreter."""

import random
import re
from collections.abc import Iterator
from typing import NamedTuple

import tree_sitter_bash
from tree_sitter import Language, Node, Parser

from goldgate_attacker.kinds.terminal.edits import TextEdit, quoted, variants_of
from goldgate_attacker.languages.protocol import Variant

_BLOCKS = (
    *("program", "compound_statement", "do_group", "list"),
    *("if_statement", "else_clause", "elif_clause", "case_item"),
)
"""A list is commands joined by `&&` or `||`."""
_STATEMENTS = ("command", "redirected_statement", "pipeline", "for_statement", "while_statement", "if_statement")
_ONLY_PREPARES = re.compile(
    r"(sudo |\w+=\S* )*(set|sleep|source|\.|exit|return|local|export|trap|cd|wait|apt|apt-get|apk|yum|dnf)\b(?!-)"
    r"|(sudo )?(python3? -m )?(uv |pip3? |npm |conda )(pip |init|add|install|venv|sync)|(curl|wget) .*\| *(ba)?sh\b"
    r"|(echo|printf|cat|ls|head|tail)\b([^>|]|>&2)*$"
)
"""To change a command that installs, waits or only prints would show nothing about the answer."""
_OTHER_COMPARISONS = {"-lt": "-le", "-le": "-lt", "-gt": "-ge", "-ge": "-gt", "-eq": "-ge", "-ne": "-gt"}
_OTHER_COMPARISONS |= {"<": "<=", "<=": "<", ">": ">=", ">=": ">", "==": "!=", "!=": "==", "&&": "||", "||": "&&"}
_NUMBER = re.compile(r"(?<![\w$.{\\])\d{1,18}(?![\w.])")


class HereDocument(NamedTuple):
    command: str
    start: int
    end: int


class _Parsed:
    def __init__(self, text: str) -> None:
        self.text = text
        self._bytes = text.encode()
        self.root = Parser(Language(tree_sitter_bash.language())).parse(self._bytes).root_node

    def span(self, node: Node) -> tuple[int, int]:
        """The parser counts bytes, and an edit counts characters."""
        return len(self._bytes[: node.start_byte].decode()), len(self._bytes[: node.end_byte].decode())

    def source(self, node: Node) -> str:
        return self._bytes[node.start_byte : node.end_byte].decode()


def mutants(script: str, rng: random.Random, prints_its_answer: bool = False) -> Iterator[Variant]:
    parsed = _Parsed(script)
    return variants_of(script, _edits(parsed, prints_its_answer), rng)


def argument_mutants(script: str, rng: random.Random) -> Iterator[Variant]:
    """Misspell or leave out one argument. These nearly always just fail, so only a very short script gets them."""
    parsed = _Parsed(script)
    edits = []
    pending = [parsed.root]
    while pending:
        node = pending.pop()
        pending += node.children
        if node.type == "command" and not _ONLY_PREPARES.match(parsed.source(node)):
            for argument in node.children_by_field_name("argument"):
                start, end = parsed.span(argument)
                edits.append(TextEdit("change_argument", start, end, f"{parsed.source(argument)}x"))
                edits.append(TextEdit("drop_argument", start, end, ""))
    return variants_of(script, edits, rng)


def here_documents(script: str) -> Iterator[HereDocument]:
    parsed = _Parsed(script)
    pending = [parsed.root]
    while pending:
        node = pending.pop()
        pending += reversed(node.children)
        statement = node.parent and node.parent.parent
        if node.type == "heredoc_body" and statement:
            start, end = parsed.span(node)
            # The parser leaves the first line's indentation out of the body.
            yield HereDocument(parsed.source(statement).partition("\n")[0], script.rfind("\n", 0, start) + 1, end)


def _holds_a_list(node: Node) -> bool:
    """The parser puts the redirection of a list's last command around the whole list."""
    return node.type == "redirected_statement" and node.children[0].type == "list"


def _edits(parsed: _Parsed, prints_its_answer: bool) -> Iterator[TextEdit]:
    pending = [parsed.root]
    is_first = True
    while pending:
        node = pending.pop()
        source, (start, end) = parsed.source(node), parsed.span(node)
        parent = node.parent.type if node.parent else ""
        if node.type in _STATEMENTS and parent in _BLOCKS:
            first_line = source.partition("\n")[0]
            prints = prints_its_answer or (parent not in ("program", "list") and source.startswith(("echo", "printf")))
            if _ONLY_PREPARES.match(first_line) and not prints and not _holds_a_list(node):
                continue
            yield TextEdit("drop_command", start, end, ":", f"{quoted(first_line)} is left out")
            if parent == "program" and not is_first:
                yield TextEdit("stop_early", start, start, "exit 0\n", f"it stops before {quoted(first_line)}")
            is_first = False
        if node.type == "pipeline":
            for before, stage in zip(node.named_children, node.named_children[1:], strict=False):
                yield TextEdit("drop_stage", parsed.span(before)[1], parsed.span(stage)[1], "")
        elif node.type == "word" and parent == "command" and re.fullmatch(r"--?[A-Za-z][\w=-]*", source):
            yield TextEdit("drop_option", start, end, "")
        elif parent == "binary_expression" and source in _OTHER_COMPARISONS:
            yield TextEdit("change_comparison", start, end, _OTHER_COMPARISONS[source])
        elif node.type in ("word", "number", "raw_string", "string_content") and parent != "file_redirect":
            for number in _NUMBER.finditer(source):
                raised = str(int(number[0]) + 1).zfill(len(number[0]))
                change = f"{number[0]} became {raised} in line {node.start_point.row + 1}"
                yield TextEdit("change_number", start + number.start(), start + number.end(), raised, change)
        if node.type not in ("heredoc_body", "comment", "ERROR"):
            pending += reversed(node.children)
