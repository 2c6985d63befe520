"""Reads a Python project's settings from its files, without running any of them."""

import ast
import configparser
import tomllib
from contextlib import suppress
from functools import cached_property
from typing import Any

from goldgate.formats.commits.languages.protocol import Project
from goldgate_contracts.syntax import parse_module
from goldgate_infra.errors import GoldgateError


class PythonFiles:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._tables: dict[str, dict[str, Any]] = {}

    def table(self, file: str, *keys: str) -> dict[str, Any]:
        """Return a table of a TOML file or a section of an INI file. It is empty if either is missing."""
        if file not in self._tables:
            self._tables[file] = self._read(file)
        found: Any = self._tables[file]
        for key in keys:
            found = found.get(key) if isinstance(found, dict) else None
        return found if isinstance(found, dict) else {}

    @cached_property
    def setup_arguments(self) -> dict[str, Any]:
        """Return the arguments of `setup()` in setup.py that are literals, or names that were given literals."""
        tree = parse_module(self.project.text("setup.py"))
        nodes = list(ast.walk(tree)) if tree else []
        named = {ast.unparse(node.targets[0]): node.value for node in nodes if isinstance(node, ast.Assign)}

        def value_of(node: ast.expr) -> Any:
            node = named.get(node.id, node) if isinstance(node, ast.Name) else node
            if isinstance(node, ast.Dict):
                return {
                    key.value: plain(value)
                    for key, value in zip(node.keys, node.values, strict=True)
                    if isinstance(key, ast.Constant)
                }
            return plain(node)

        def plain(node: ast.expr) -> Any:
            with suppress(ValueError, TypeError):
                return ast.literal_eval(named.get(node.id, node) if isinstance(node, ast.Name) else node)
            return None

        calls = (node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func).endswith("setup"))
        return {keyword.arg: value_of(keyword.value) for call in calls for keyword in call.keywords if keyword.arg}

    def _read(self, file: str) -> dict[str, Any]:
        text = self.project.text(file)
        try:
            if not file.endswith((".cfg", ".ini")):
                return tomllib.loads(text)
            parser = configparser.ConfigParser(interpolation=None, strict=False)
            parser.read_string(text, file)
        except (tomllib.TOMLDecodeError, configparser.Error) as error:
            raise GoldgateError(
                f"The project's {file} cannot be read: {error}. Give --python and --requirements in its place."
            ) from None
        return {name: dict(section) for name, section in parser.items()}


def lines_in(value: object) -> list[str]:
    """Return the items of a setting that is a list of texts, or one text with an item on each line."""
    items = value.splitlines() if isinstance(value, str) else value if isinstance(value, list | tuple) else ()
    return [item.strip() for item in items if isinstance(item, str) and item.strip()]


def from_poetry(constraint: object) -> str:
    """Turn one of Poetry's constraints into pip's. One that pip cannot express allows every version."""
    text = constraint.get("version") if isinstance(constraint, dict) else constraint
    if not isinstance(text, str) or "|" in text:
        return ""
    return ",".join(filter(None, map(_from_poetry, text.replace(" ", "").split(","))))


def _from_poetry(clause: str) -> str:
    if clause[:1].isdigit():
        return f"=={clause}"
    if not clause.startswith(("^", "~")) or clause.startswith("~="):
        return clause.strip("*") and clause
    parts = clause[1:].split(".")
    leading = next((at + 1 for at, part in enumerate(parts) if part != "0"), len(parts))
    return f">={clause[1:]},=={'.'.join(parts[: leading if clause[0] == '^' else 2])}.*"
