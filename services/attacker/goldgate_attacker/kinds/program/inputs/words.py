"""Draws words, and gives grids and matrices their structure."""

from collections.abc import Sequence
from random import Random
from typing import Any

from goldgate_attacker.kinds.program.inputs.numbers import UnsatisfiedError, draw
from goldgate_infra.layouts import rules
from goldgate_infra.layouts.forms import Template, Word


def draw_words(random: Random, values: str, form: Word, lengths: Sequence[int], reserved: str = "") -> list[str]:
    """`reserved` are characters that are placed afterwards."""
    alphabet = [character for character in form.alphabet if character not in reserved] or list(form.alphabet)
    weights = None
    if values in ("least", "greatest"):
        alphabet = [alphabet[0 if values == "least" else -1]]
    elif values in ("small", "tied", "extreme"):
        alphabet = random.sample(alphabet, min(len(alphabet), random.randint(2, 3)))
    elif values != "random":
        weights = [random.random() ** 3 + 0.01 for _ in alphabet]
    total = sum(lengths)
    period = random.randint(2, 5) if values == "tied" else total
    text = "".join(random.choices(alphabet, weights, k=period)) * (total // max(period, 1) + 1)
    words, start = [], 0
    for length in lengths:
        word = text[start : (start := start + length)]
        words.append(
            word if not form.initials or word[:1] in form.initials else random.choice(form.initials) + word[1:]
        )
    return words


def draw_from_template(random: Random, values: str, form: Template, count: int) -> list[str]:
    shapes = list(form.shapes)
    weights = [random.random() + 0.1 for _ in shapes]
    tokens = []
    for text in random.choices(shapes, weights, k=count):
        groups = [
            str(draw(random, values, low, high, 1, (low, high))[0]).zfill(width)
            for low, high, width in form.shapes[text]
        ]
        tokens.append("".join(part + group for part, group in zip(text, [*groups, ""], strict=True)))
    return tokens


def with_end(value: Any, rule: rules.End, wanted: Any) -> Any:
    if not rule.is_corner:
        return wanted
    return wanted + value[1:] if rule.at == 0 else value[:-1] + wanted


def with_structure(random: Random, values: list[Any], structure: Sequence[rules.Rule]) -> list[Any]:
    """Impose symmetry, a diagonal, a border and symbols that occur a fixed number of times."""
    if not values or not structure:
        return values
    rows = [list(row) for row in rules.square(values)]
    margin = 0
    try:
        for rule in structure:
            if isinstance(rule, rules.Symmetric):
                rows = [[rows[min(y, x)][max(y, x)] for x in range(len(rows))] for y in range(len(rows))]
            elif isinstance(rule, rules.Diagonal):
                spare = next((cell for row in rows for cell in row if cell != rule.value), rule.value)
                for at, row in enumerate(rows):
                    row[:] = [spare if rule.is_exclusive and cell == rule.value else cell for cell in row]
                    row[at] = rule.value
            elif isinstance(rule, rules.Border):
                margin = 1
                for at, row in enumerate(rows):
                    row[:] = (
                        [rule.symbol] * len(row) if at in (0, len(rows) - 1) else [rule.symbol, *row[1:-1], rule.symbol]
                    )
        for rule in structure:
            for _ in range(rule.times if isinstance(rule, rules.Occurrences) else 0):
                row = rows[random.randrange(margin, len(rows) - margin)]
                row[random.randrange(margin, len(row) - margin)] = rule.symbol  # type: ignore[attr-defined]
    except (IndexError, ValueError):
        raise UnsatisfiedError from None
    return ["".join(row) for row in rows] if isinstance(values[0], str) else [cell for row in rows for cell in row]
