"""Wrong and alternative patches, made from gold without a model and without the tests."""

import ast
import random
import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice, zip_longest

from goldgate_attacker.mutation.edits import Edit, Site, Source
from goldgate_attacker.mutation.sampling import edits_at, in_turns
from goldgate_attacker.rewrites import conditions_negated_twice
from goldgate_contracts import evidence
from goldgate_contracts.diffs import changed_lines, lines_of, unified
from goldgate_contracts.evidence import Candidate, Swap
from goldgate_contracts.syntax import Function, parse_module

# These nearly always crash.
_LONG_SHOTS = ("swap_variable", "off_by_one")
_MESSAGE_MAKERS = ("warn", "warning", "debug", "info", "error", "exception", "print")
_MAX_SPAN, _NEAR, _FAR = 12, 8, 60
_MIN_FAMILIES = 5
_NEGATED = "each new condition is negated twice"


class Patched:
    """One Python file that gold changes."""

    def __init__(self, file: evidence.Source, tree: ast.Module) -> None:
        self.file, self.source = file, Source(file.after or "", tree)
        self._changed = changed_lines(file.before or "", file.after or "")
        messages = [node for node in ast.walk(tree) if _is_message(node)]
        self._wording = {part for message in messages for part in ast.walk(message) if part is not message}

    def sites(self, nearest: int, farthest: int) -> list[Site]:
        """By their distance from gold's lines. A message's wording is left alone: it is nobody's requirement."""
        return [
            site
            for site in self.source.sites
            if nearest <= self._distance(site.node) <= farthest and site.node not in self._wording
        ]

    def swap(self, edit: Edit) -> Swap | None:
        """None where the edit changes a definition itself, such as a default, or leaves no valid statement."""
        statement, text = self.source.statement_with(edit)
        if isinstance(statement, ast.ClassDef | Function) or not (tree := parse_module(text)):
            return None
        body = vars(tree.body[0])["body"] if statement.col_offset else tree.body
        return Swap(
            path=self.file.path,
            line=statement.lineno,
            column=statement.col_offset,
            statement=ast.unparse(ast.Module(body, [])),
        )

    def _distance(self, node: ast.AST) -> int:
        placed = node.iter if isinstance(node, ast.comprehension) else node
        if not isinstance(placed, ast.stmt | ast.expr | ast.ExceptHandler) or not self._changed:
            return _FAR + 1
        first, last = placed.lineno, placed.end_lineno or placed.lineno
        last = first if last - first > _MAX_SPAN or hasattr(placed, "body") else last
        return min(max(first - line, line - last, 0) for line in self._changed)


def propose_patches(
    files: Sequence[evidence.Source], script: str, limit: int, chance: random.Random
) -> list[Candidate]:
    trees = ((file, parse_module(file.after)) for file in files if file.after and file.path.endswith(".py"))
    patched = [Patched(file, tree) for file, tree in trees if tree]

    def candidate(each: Patched, after: str, **description: object) -> Candidate:
        against_gold = unified(each.file.path, each.file.after, after)
        whole = "".join(unified(file.path, file.before, after if file is each.file else file.after) for file in files)
        solution = {"script": script, "source": against_gold if script else whole, "against_gold": against_gold}
        return Candidate.model_validate(solution | description)

    def mutants(nearest: int, farthest: int, long_shots: bool = False) -> Iterator[Candidate]:
        owners = {
            edit: each
            for each in patched
            for edit in edits_at(each.sites(nearest, farthest), each.source)
            if (edit.family in _LONG_SHOTS) == long_shots
        }
        for edit in in_turns(owners, chance):
            each = owners[edit]
            after, swap, change = each.source.edited(edit), each.swap(edit), each.source.describe(edit)
            if after != each.file.after and (swap or parse_module(after)):
                yield candidate(each, after, role="wrong", family=edit.family, change=change, swap=swap)

    tiers = chain(mutants(0, 0), mutants(1, _NEAR), mutants(0, 0, long_shots=True))
    if script:
        tiers = chain(islice(_script_mutants(script, chance), limit // 2), tiers)
    alternatives = [
        candidate(each, each.source.edited(*edits), role="alternative", family="negated_twice", change=_NEGATED)
        for each in patched
        if (edits := list(conditions_negated_twice(each.sites(0, 0), each.source)))
    ]
    return [*_varied_sample(tiers, mutants(_NEAR + 1, _FAR), limit), *alternatives[:1]]


def _varied_sample(near: Iterator[Candidate], far: Iterator[Candidate], limit: int) -> list[Candidate]:
    """The first ones, and a few more if those come from too few families for a verdict."""
    chosen = {candidate.bare(): candidate for candidate in islice(near, limit)}
    families = {each.family for each in chosen.values()}
    for candidate in chain(islice(near, limit), islice(far, limit)):
        if len(families) >= _MIN_FAMILIES:
            break
        if candidate.family not in families:
            chosen[candidate.bare()] = candidate
            families.add(candidate.family)
    return list(chosen.values())


def _script_mutants(script: str, chance: random.Random) -> Iterator[Candidate]:
    lines = lines_of(script)
    places = [at for at, line in enumerate(lines) if line.strip() and not line.lstrip().startswith(("#", "set "))]
    chance.shuffle(places)

    def mutant(family: str, change: str, changed: list[str]) -> Candidate:
        text = "".join(changed)
        return Candidate(
            role="wrong", family=family, change=change, script=text, against_gold=unified("solve.sh", script, text)
        )

    def bumped(line: str) -> str:
        return re.sub(r"\b\d+\b", lambda number: str(int(number[0]) + 1), line, count=1)

    families = (
        [mutant("drop_line", f"line {at + 1} is left out", lines[:at] + lines[at + 1 :]) for at in places[:20]],
        [mutant("stop_early", f"it stops before line {at + 1}", ["\n", *lines[:at]]) for at in places[:20]],
        [
            mutant("change_number", f"a number in line {at + 1} is one more", [*lines[:at], line, *lines[at + 1 :]])
            for at in places[:200]
            if (line := bumped(lines[at])) != lines[at]
        ],
    )
    return filter(None, chain.from_iterable(zip_longest(*families)))


def _is_message(node: ast.AST) -> bool:
    match node:
        case ast.Raise():
            return True
        case ast.Expr(value=ast.Call(func=ast.Name(id=name) | ast.Attribute(attr=name))):
            return name in _MESSAGE_MAKERS
        case ast.Assign() | ast.keyword():
            texts = (part.value for part in ast.walk(node) if isinstance(part, ast.Constant))
            return any(isinstance(text, str) and re.search(r"([a-z]+ ){4}", text) for text in texts)
    return False
