"""The names that a statement uses for the parts of an input, and the formulas that it writes with them."""

import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, product
from typing import Any

from goldgate_infra.limits.model import Comparison
from goldgate_infra.limits.terms import Scope, Term, UnreadableError, leaves

_NAME = re.compile(r"""'[^']*'|"[^"]*"|\b[A-Za-z_]\w*(?:\.val(?:ue)?\b)?""")
_SIGN = re.compile(r"""\s*(<=|>=|==|!=|<|>|=)(?!['"])\s*""")
_LAYOUT = re.compile(r"\b(\w+(?:\[[a-z]\])?) ==? [\[(](\w+(?:, ?\w+)+)[\])]")
_SHIFTED = re.compile(r"(?:(\d+) ?\* ?)?([A-Za-z_]\w*)(?: ?([-+]) ?(\d+))?")
_LINKED = re.compile(r"(root|head|tree|l|list)(\d|[A-Z])?|node")
_RESERVED = ("i", "j", "len")
_MAX_COMPARISONS = 64


class Vocabulary:
    def __init__(self, names: Sequence[str], calls: Sequence[Scope]) -> None:
        self.names = names
        self.calls = calls
        self.fields: dict[str, list[str]] = {}
        """The names of a row's fields, by the row's term, such as `edges[i]`."""
        # A name may stand for several terms, as when two lists of edges call their fields `u` and `v`.
        self._aliases: dict[str, list[str]] = {}
        self.linked = [name for name in self.of_type(list) if _LINKED.fullmatch(name)]
        """The parameters that may be trees or linked lists. They arrive as lists of their nodes' values."""
        for spelling in ("Node.val", "node.val", "Node.value", "node.value"):
            self._aliases[spelling] = [f"{name}[i]" for name in self.linked or self.of_type(list)] or [spelling]

    def known(self, name: str) -> list[Any]:
        return [call[name] for call in self.calls if call.get(name) is not None]

    def of_type(self, *types: type) -> list[str]:
        """Return the parameters whose known values all have these types."""
        return [name for name in self.names if (seen := self.known(name)) and {*map(type, seen)} <= {*types}]

    def tables(self) -> list[str]:
        """Return the parameters that are lists of lists."""
        rows = {name: [row for value in self.known(name) for row in value] for name in self.of_type(list, tuple)}
        return [name for name, seen in rows.items() if seen and all(isinstance(row, list | tuple) for row in seen)]

    def first_label(self, name: str) -> int:
        """Return whether the known inputs number things from 0 or from 1. A row's further fields are weights."""
        items = [item for value in self.known(name) if isinstance(value, list | tuple) for item in value]
        return 0 if 0 in leaves([item[:2] if isinstance(item, list | tuple) else item for item in items]) else 1

    def learn_layouts(self, sentence: str) -> None:
        """Learn the fields' names from words such as `edges[i] = [u, v]`."""
        for row, listed in _LAYOUT.findall(sentence):
            if row.partition("[")[0] in self.names:
                self.fields[row] = re.split(", ?", listed)
                for column, field in enumerate(self.fields[row]):
                    self._define(field, f"{row}[{column}]")

    def learn_equation(self, formula: str) -> None:
        """Learn what a name stands for from a formula such as `1 <= n == len(nums)` or `len(edges) == n - 1`."""
        parts = _SIGN.split(formula)
        for left, sign, right in zip(parts[::2], parts[1::2], parts[2::2], strict=False):
            if sign in ("=", "=="):
                self._solve(left, right)
                self._solve(right, left)

    def learn_synonym(self, formulas: Sequence[str]) -> None:
        """A statement may call its function's only parameter by another name throughout its formulas."""
        chains = " ".join(formula for formula in formulas if _SIGN.search(formula))
        if len(self.names) == 1 and self.names[0] not in _NAME.findall(chains):
            bounded = re.findall(r"<=? (?:len\()?([A-Za-z_]\w*)(?:\[\w\])*\)? <", chains)
            if len(strangers := set(bounded) - set(self._aliases)) == 1:
                self._define(strangers.pop(), self.names[0])

    def terms(self, text: str) -> list[Term]:
        """Read a term. There are several if a name in it stands for several."""
        return [self.term(variant) for variant in self._variants(text)]

    def term(self, text: str) -> Term:
        return Term(text, self.names)

    def comparisons(self, formula: str) -> list[Comparison]:
        """Read a chain such as `1 <= a, b < len(nums)`, or several with commas between them."""
        chains = split_list(formula)
        if len(chains) > 1 and all(map(_SIGN.search, chains)) and not _lists_subjects(chains):
            return [comparison for chain in chains for comparison in self.comparisons(chain)]
        if (layout := _LAYOUT.fullmatch(formula)) and layout[1] in self.fields:
            formula = f"len({layout[1]}) == {len(self.fields[layout[1]])}"
        found = []
        for variant in self._variants(re.sub(r"\|([^|]+)\|", self._magnitude, formula)):
            parts = _SIGN.split(variant)
            links = [[self.term(text) for text in split_list(part)] for part in parts[::2]]
            for sign, (lefts, rights) in zip(parts[1::2], pairwise(links), strict=True):
                found += [_comparison(left, sign, right) for left, right in product(lefts, rights)]
        if not found or len(found) > _MAX_COMPARISONS:
            raise UnreadableError(formula)
        return found

    def _magnitude(self, bars: re.Match[str]) -> str:
        return f"len({bars[1]})" if bars[1] in self.of_type(str, list) else f"abs({bars[1]})"

    def _solve(self, unknown: str, measure: str) -> None:
        shifted = _SHIFTED.fullmatch(unknown.strip())
        if not shifted or shifted[2] in self._aliases:
            return
        try:
            term = self.terms(measure)[0]
        except UnreadableError:
            return
        if term.is_constant:
            return
        factor, name, sign, offset = shifted.groups()
        # `n == len(grid[i])` gives all rows one length, which is the first row's.
        text = re.sub(r"\[[a-z]\]", "[0]", term.text) if term.text.startswith("len(") else term.text
        if offset:
            text = f"({text}) {'-' if sign == '+' else '+'} {offset}"
        self._define(name, f"(({text}) // {factor})" if factor else f"({text})")

    def _define(self, name: str, text: str) -> None:
        is_free = name.isidentifier() and name not in (*self.names, *_RESERVED)
        if is_free and text not in self._aliases.setdefault(name, []):
            self._aliases[name].append(text)

    def _variants(self, text: str) -> Iterator[str]:
        meanings = [self._aliases[name] for name in _NAME.findall(text) if name in self._aliases]
        for number in range(max(map(len, meanings), default=1)):
            chosen = {name: texts[min(number, len(texts) - 1)] for name, texts in self._aliases.items()}
            yield _NAME.sub(lambda name: chosen.get(name[0], name[0]), text)  # noqa: B023


def split_list(text: str) -> list[str]:
    """Split at the commas and the "and"s that are outside brackets and quotes."""
    parts, depth = [""], 0
    for token in re.findall(r"""'[^']*'|"[^"]*"|,? and |.""", text):
        depth += (token in "([") - (token in ")]")
        if depth == 0 and token in (",", " and ", ", and "):
            parts.append("")
        else:
            parts[-1] += token
    return [part.strip() for part in parts]


def _lists_subjects(parts: Sequence[str]) -> bool:
    """Tell `1 <= a, b <= 9`, which bounds both names, from `a == 1, b == 2` and `a > 0, b > 0`."""
    signs = [_SIGN.findall(part) for part in parts]
    begins_with_bound = not _NAME.match(parts[0]) or not parts[0].split()[-1].isdigit()
    bounds_last = bool(_NAME.match(parts[-1])) and "<" in signs[-1][0]
    return len(parts) == 2 and "<" in signs[0][-1] and begins_with_bound and bounds_last


def _comparison(left: Term, sign: str, right: Term) -> Comparison:
    if ">" in sign:
        return Comparison(right, sign.replace(">", "<"), left)
    return Comparison(left, "==" if sign == "=" else sign, right)
