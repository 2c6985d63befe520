"""Draws whole numbers in a style."""

from random import Random

from goldgate_infra.layouts.rules import is_prime


class UnsatisfiedError(Exception):
    """The values drawn so far leave no valid way to go on."""


def draw(random: Random, values: str, low: int, high: int, count: int, seen: tuple[int, int]) -> list[int]:
    """`values` is one of the styles' `VALUES`, and `seen` is the range in the known inputs."""
    if low > high:
        raise UnsatisfiedError
    centre = min(max(0, low), high)
    match values:
        case "least":
            return [low] * count
        case "greatest":
            return [high] * count
        case "extreme":
            return random.choices((low, low, min(low + 1, high), max(high - 1, low), high, high), k=count)
        case "tied":
            return random.choices([random.randint(low, high) for _ in range(random.randint(1, 3))], k=count)
        case "of any magnitude":
            spans = (2 ** random.randint(1, (high - low).bit_length() + 1) for _ in range(count))
            return [random.randint(max(low, centre - span), min(high, centre + span)) for span in spans]
        case "small":
            span = random.choice((2, 4, 9, 20))
            low, high = max(low, centre - span), min(high, centre + span)
        case "nearly least":
            high = min(high, low + max(3, min(count, (high - low) // 10)))
        case "nearly greatest":
            low = max(low, high - max(3, min(count, (high - low) // 10)))
        case "familiar" if max(low, seen[0]) <= min(high, seen[1]):
            low, high = max(low, seen[0]), min(high, seen[1])
    if high - low < 2**40:
        return random.choices(range(low, high + 1), k=count)
    return [random.randint(low, high) for _ in range(count)]


def draw_distinct(random: Random, values: str, low: int, high: int, count: int) -> list[int]:
    if high - low + 1 < count:
        raise UnsatisfiedError
    span = count if values in ("least", "greatest") else 2 * count
    if values in ("greatest", "nearly greatest"):
        low = max(low, high - span + 1)
    elif values not in ("random", "extreme", "of any magnitude"):
        low = max(low, min(0, high - span + 1))
        high = min(high, low + span - 1)
    return random.sample(range(low, min(high + 1, low + 2**62)), count)


def prime_near(number: int, low: int) -> int:
    """Return the greatest prime up to the number, or else the least one from `low`."""
    candidates = (*range(number, max(low, number - 1500) - 1, -1), *range(low, low + 200))
    return next((candidate for candidate in candidates if is_prime(candidate)), number)
