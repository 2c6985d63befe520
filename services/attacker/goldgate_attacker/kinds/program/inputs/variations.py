"""Makes small changes to known inputs, which keep most of what a task requires without saying so."""

from random import Random

from goldgate_infra.layouts.parsing import lines_of


def varied(random: Random, text: str) -> str:
    """The result may be invalid."""
    rows = [line.split(" ") for line in map(str.rstrip, lines_of(text))]
    for _ in range(random.choice((1, 1, 2, 3))):
        row = random.choice(rows)
        at = random.randrange(len(row))
        other = random.choice([other for other in rows if len(other) == len(row)])
        change = random.random()
        if change < 0.2 and other is not row:
            row[:], other[:] = other[:], row[:]
        elif change < 0.4:
            elsewhere = random.randrange(len(row))
            row[at], row[elsewhere] = row[elsewhere], row[at]
        else:
            row[at] = _nudged(random, row[at])
    return "\n".join(map(" ".join, rows)) + "\n"


def _nudged(random: Random, token: str) -> str:
    if token.removeprefix("-").isdecimal() and len(token) < 20 and str(int(token)) == token:
        return str(int(token) + random.choice((-3, -2, -1, -1, 1, 1, 2, 3)))
    characters = list(token)
    if characters:
        characters[random.randrange(len(token))] = random.choice(token)
    return "".join(characters)
