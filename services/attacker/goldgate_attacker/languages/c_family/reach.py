"""Finds the definitions that a program uses. Contest code is often pasted into a library, most of which never runs."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from tree_sitter import Node

from goldgate_attacker.languages.c_family.source import FUNCTIONS, Source, walk

_CLASSES = ("struct_specifier", "class_specifier", "class_declaration")
_SCOPES = ("namespace_definition", "declaration_list", "template_declaration", "linkage_specification")
_CALLED_BY_THE_LIBRARY = {"run", "compare", "compareTo", "equals", "hashCode", "toString"}
_INPUT_OUTPUT_CLASS = re.compile(r"Reader|Scanner|Kattio|IO$|Input|Output|Writer|Printer")


class Definition(NamedTuple):
    node: Node
    names: set[str]
    """It is used if one of these is mentioned. With none, it is used whenever its class is."""
    owners: set[str]
    """The names of its class, and of the variables that are defined together with that class."""
    mentions: set[str]

    @property
    def is_in_input_output_class(self) -> bool:
        return "main" not in self.names and any(map(_INPUT_OUTPUT_CLASS.search, self.owners))


def used_definitions(source: Source) -> list[Definition]:
    """Follow names from `main`. Without a `main`, every definition counts as used."""
    definitions = list(_definitions(source, source.root, owners=set(), header=set()))
    mains = [definition for definition in definitions if "main" in definition.names]
    if not mains:
        return definitions
    mentioned = {"main"}.union(*(main.owners for main in mains))

    def is_used(definition: Definition) -> bool:
        return all(names & mentioned for names in (definition.names, definition.owners) if names)

    while more := set().union(*(each.mentions for each in filter(is_used, definitions))) - mentioned:
        mentioned |= more
    return list(filter(is_used, definitions))


def _definitions(source: Source, scope: Node, owners: set[str], header: set[str]) -> Iterator[Definition]:
    for node in scope.named_children:
        declared_type = node.child_by_field_name("type")
        class_node = declared_type if declared_type and declared_type.type in _CLASSES else node
        if class_node.type in _CLASSES and (body := class_node.child_by_field_name("body")):
            bases = set().union(*(source.words(part) for part in class_node.named_children if part != body))
            yield from _definitions(source, body, source.names(class_node) | source.names(node), bases)
        elif node.type in _SCOPES:
            yield from _definitions(source, node, owners, header)
        elif not node.type.startswith(("preproc_if", "template_parameter")):
            yield Definition(node, _names_that_use(source, node, owners), owners, source.words(node) | header)


def _names_that_use(source: Source, node: Node, owners: set[str]) -> set[str]:
    names = source.names(node)
    if names or owners or node.type not in FUNCTIONS:
        return names - _CALLED_BY_THE_LIBRARY if owners else names
    # An operator outside a class has no name, and is used with the types of its parameters.
    declarator = node.child_by_field_name("declarator") or node
    return {source.text(part) for part in walk(declarator) if part.type == "type_identifier"}
