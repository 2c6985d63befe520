"""Mutants and rewrites of C, C++, Java, Go, JavaScript and TypeScript, whose grammars are alike enough to share."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from tree_sitter import Node

from goldgate_attacker.languages.c_family import capacities, expressions, project_slips, statements
from goldgate_attacker.languages.c_family.dialects import Dialect
from goldgate_attacker.languages.c_family.project_sites import ProjectSites
from goldgate_attacker.languages.c_family.sites import Sites
from goldgate_attacker.languages.c_family.source import (
    Edit,
    Replacement,
    Source,
    condition_of,
    operands_of,
    operator_of,
    walk,
)
from goldgate_attacker.languages.protocol import Mutation, Region, Variant
from goldgate_contracts.evidence import TIE_BREAK

_OPERATORS = (
    expressions.comparisons,
    expressions.logic,
    expressions.arithmetic,
    expressions.constants,
    expressions.calls,
    statements.loop_bounds,
    statements.branches,
    statements.dropped_statements,
)
_PROGRAM_OPERATORS = (*_OPERATORS, expressions.dropped_modulo, capacities.small_limits)
_PROJECT_OPERATORS = (
    *_OPERATORS,
    project_slips.negations,
    project_slips.fallbacks,
    project_slips.strings,
    project_slips.library_calls,
    project_slips.go_cases,
    project_slips.loop_exits,
)
_FAMILIES = (
    "boundary",
    "drop_case",
    "narrow_type",
    "loop_bound",
    "drop_operand",
    "small_array",
    "initial_value",
    "drop_sort",
    "drop_modulo",
    "small_infinity",
    "off_by_one",
    "drop_break",
    "drop_call",
    "drop_statement",
    "constant",
    "force_branch",
    "wrong_function",
    "logic",
    "arithmetic",
    "comparison",
    "string",
)
"""A task affords fewer mutants than there are families, so those that weak tests are likeliest to miss come first."""
_MAX_CHARACTERS = 100_000
"""Contests seldom accept a longer program, and most of one would be a table."""
_MAX_MEAN_LINE_LENGTH = 500


class TextMutation(NamedTuple):
    source: Source
    edit: Edit

    @property
    def family(self) -> str:
        return self.edit.family

    def mutant(self) -> Variant | None:
        text = self.source.edited(self.edit)
        if text == self.source.original:
            return None
        if not self.source.root.has_error and Source(text, self.source.dialect).root.has_error:
            return None
        return Variant(self.family, self.edit.change, text)

    def swap(self, path: str) -> None:
        """Compiled code cannot be changed in a running process."""


class ParsedCFamily:
    def __init__(self, source: Source, in_project: bool) -> None:
        self._source = source
        self._in_project = in_project
        self._sites = ProjectSites(source) if in_project else Sites(source)

    def mutations(self, region: Region) -> list[Mutation]:
        kept = self._sites.messages if region.keep_messages else ()
        edits = [edit for node, edit in self._edits if node not in kept]
        if not self._in_project:
            edits += capacities.narrowed_integers(self._sites, region.is_program)
        return self._within(region, sorted(edits, key=lambda edit: _FAMILIES.index(edit.family)))

    def tie_breaks(self, region: Region) -> list[Mutation]:
        edits = []
        for branch, condition in self._branches():
            operands = operands_of(condition)
            if (
                operands
                and operands[1].type in expressions.OTHER_STRICTNESS
                and self._keeps_the_best(branch, condition)
            ):
                other = expressions.OTHER_STRICTNESS[operands[1].type]
                edits.append(self._source.edit_part(TIE_BREAK, condition, operands[1], other))
        return self._within(region, edits)

    def rewrites(self) -> Iterator[Variant]:
        return self.local_rewrites(Region(lines=range(self._source.root.end_point.row + 2)))

    def local_rewrites(self, region: Region) -> Iterator[Variant]:
        """Yield nothing for code that defines `!` for a type of its own."""
        if re.search(r"operator\s*!(?!=)", self._source.original):
            return
        insertions: list[Replacement] = []
        for _, condition in self._branches():
            opening = Replacement(condition.start_byte, condition.start_byte, "!!(")
            if region.holds(self._source.lines(opening)):
                insertions += opening, Replacement(condition.end_byte, condition.end_byte, ")")
        edit = Edit("negated_twice", "each condition is negated twice", tuple(insertions))
        if rewrite := TextMutation(self._source, edit).mutant():
            yield rewrite

    @cached_property
    def _edits(self) -> list[tuple[Node, Edit]]:
        operators = _PROJECT_OPERATORS if self._in_project else _PROGRAM_OPERATORS
        sound = (node for node in self._sites.nodes if not node.has_error)
        return [(node, edit) for node in sound for operator in operators for edit in operator(node, self._sites)]

    def _within(self, region: Region, edits: Iterable[Edit]) -> list[Mutation]:
        return [
            TextMutation(self._source, edit)
            for edit in edits
            if all(region.holds(self._source.lines(replacement)) for replacement in edit.replacements)
        ]

    def _branches(self) -> Iterator[tuple[Node, Node]]:
        """Yield each `if` with its condition."""
        for node in self._sites.nodes:
            is_branch = node.type == "if_statement" and not node.has_error and not self._sites.is_loop(node)
            if is_branch and (condition := condition_of(node)):
                yield node, condition

    def _keeps_the_best(self, branch: Node, comparison: Node) -> bool:
        """Return whether it assigns one side of the comparison to the other, as in `if (x > best) best = x;`."""

        def sides(node: Node) -> set[str]:
            return {"".join(self._source.text(side).split()) for side in node.named_children}

        return any(operator_of(node) == "=" and sides(node) == sides(comparison) for node in walk(branch))


class CFamilyLanguage:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect = dialect

    def recognises(self, path: str) -> bool:
        return path.endswith(self._dialect.suffixes)

    def parse(self, text: str, in_project: bool = False) -> ParsedCFamily | None:
        """Macros leave errors in the trees of valid code, so one block that parses is enough."""
        in_project = in_project or not self._dialect.readers
        if _is_generated(text) if in_project else len(text) > _MAX_CHARACTERS:
            return None
        source = Source(text, self._dialect)
        has_block = any(node.type in ("compound_statement", "block", "statement_block") for node in source.nodes)
        return ParsedCFamily(source, in_project) if has_block or (in_project and not source.root.has_error) else None


def _is_generated(text: str) -> bool:
    """No solver edits such a file by hand. Go's generators say so in a comment, and a bundle has very long lines."""
    is_marked = re.search(r"^// Code generated .* DO NOT EDIT\.", text, re.MULTILINE)
    return bool(is_marked) or len(text) > _MAX_MEAN_LINE_LENGTH * (text.count("\n") + 1)
