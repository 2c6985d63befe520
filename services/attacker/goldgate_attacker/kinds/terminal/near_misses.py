"""Inputs that are one character away from a test's own, as a date with a letter in it is.

Nothing says that the task covers them, so what they show is only ever suspected.
"""

import ast
import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import product

from goldgate_attacker.kinds.terminal.copying import CopiedTest
from goldgate_attacker.kinds.terminal.edits import quoted
from goldgate_attacker.kinds.terminal.inputs import DATUM, literals_in, shape_of

_EDITS: dict[str, Callable[[str], str]] = {
    "ends in a letter": lambda number: number[:-1] + "x",
    "ends in 9": lambda number: number[:-1] + "9",
    "begins with 4": lambda number: "4" + number[1:],
    "ends in 0": lambda number: number[:-1] + "0",
    "is one more": lambda number: str(int(number) + 1).zfill(len(number)),
    "has a digit more": lambda number: "1" + number,
}


def near_misses(test: CopiedTest) -> Iterator[tuple[str, list[ast.stmt]]]:
    """Make the same edit in all data of one shape at once, since most edits matter in only a few of them."""
    texts = [node.value for node, _, _ in literals_in(test.body) if isinstance(node.value, str)]
    data = [datum for text in texts for datum in DATUM.findall(text)]
    for shape, _ in Counter(map(shape_of, data)).most_common():
        example = next(datum for datum in data if shape_of(datum) == shape)
        for position, (change, edit) in product(range(shape.count("9")), _EDITS.items()):
            body = ast.parse("\n".join(map(ast.unparse, test.body))).body
            for node, _, _ in literals_in(body):
                if isinstance(node.value, str):
                    node.value = _edited(node.value, shape, position, edit)
            yield f"data like {quoted(example)} changed so that number {position + 1} {change}", body


def _edited(text: str, shape: str, position: int, edit: Callable[[str], str]) -> str:
    def in_datum(found: re.Match[str]) -> str:
        if shape_of(found[0]) != shape:
            return found[0]
        parts = re.split(r"(\d+)", found[0])
        parts[2 * position + 1] = edit(parts[2 * position + 1])
        return "".join(parts)

    return DATUM.sub(in_datum, text)
