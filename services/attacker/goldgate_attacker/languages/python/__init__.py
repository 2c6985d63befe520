"""Mutants and rewrites of Python. Each replaces nodes in the original text, so that a diff shows only what changed."""

import ast
from collections.abc import Iterator
from typing import NamedTuple

from goldgate_attacker.languages.protocol import Mutation, Region, Variant
from goldgate_attacker.languages.python import classic, rewrites, structural, ties
from goldgate_attacker.languages.python.edits import NodeEdit, SourceTree
from goldgate_attacker.languages.python.programs import Program
from goldgate_attacker.languages.python.regions import SiteFinder
from goldgate_contracts.evidence import Swap
from goldgate_contracts.syntax import Function, parse_module

_OPERATORS = (*classic.OPERATORS, *structural.OPERATORS)


class PythonMutation(NamedTuple):
    source: SourceTree
    edit: NodeEdit

    @property
    def family(self) -> str:
        return self.edit.family

    def mutant(self) -> Variant | None:
        text = self.source.edited(self.edit)
        if text == self.source.original:
            return None
        # Parsing the changed statement is much cheaper than parsing the file, and nearly always settles it.
        if self._replacement() is None and not parse_module(text):
            return None
        return Variant(self.family, self.source.describe(self.edit), text)

    def swap(self, path: str) -> Swap | None:
        replacement = self._replacement()
        if replacement is None:
            return None
        statement = self.source.statement_around(self.edit.node)
        return Swap(path=path, line=statement.lineno, column=statement.col_offset, statement=ast.unparse(replacement))

    def _replacement(self) -> ast.Module | None:
        """Return None if the edit changes a definition itself, such as a default, or leaves no valid statement."""
        statement = self.source.statement_around(self.edit.node)
        if isinstance(statement, ast.ClassDef | Function):
            return None
        return self.source.edited_statement(statement, self.edit)


class ParsedPython:
    def __init__(self, source: SourceTree) -> None:
        self._source = source
        self._sites = SiteFinder(source)

    def mutations(self, region: Region) -> Iterator[Mutation]:
        source = self._source
        sites = self._sites.within(region)
        if region.is_program:
            edits = Program(source).edits(sites, _OPERATORS)
        else:
            edits = (edit for site in sites for operator in _OPERATORS for edit in operator(site, source))
        for edit in edits:
            yield PythonMutation(source, edit)
        if entry_point := source.function(region.entry_point):
            for edit in structural.careless_inputs(entry_point, source):
                yield PythonMutation(source, edit)

    def tie_breaks(self, region: Region) -> list[Mutation]:
        source = self._source
        edits = ties.tie_breaks(self._sites.within(region), source, source.function(region.entry_point))
        return [PythonMutation(source, edit) for edit in edits]

    def rewrites(self) -> Iterator[Variant]:
        return rewrites.whole_rewrites(self._source)

    def local_rewrites(self, region: Region) -> Iterator[Variant]:
        return rewrites.local_rewrites(self._sites.within(region), self._source)


class PythonLanguage:
    def recognises(self, path: str) -> bool:
        return path.endswith(".py")

    def parse(self, text: str, in_project: bool = False) -> ParsedPython | None:
        source = SourceTree.parse(text)
        return ParsedPython(source) if source else None
