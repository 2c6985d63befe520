"""Inputs that might tell a surviving solution from gold. Most are the known inputs, each varied a little."""

import ast
import random
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import islice
from typing import Any

from goldgate_attacker.kinds.function.far_inputs import FarInputs
from goldgate_attacker.kinds.function.large_inputs import propose_large_inputs
from goldgate_attacker.kinds.function.variations import InputVariations
from goldgate_attacker.languages.python.edits import SourceTree
from goldgate_contracts.syntax import entry_function, parameter_names
from goldgate_contracts.tasks import Problem
from goldgate_contracts.values import OpaqueError, parse_arguments, render
from goldgate_infra.limits import read_limits
from goldgate_infra.limits.model import Limits

_NEAR_PROBES = 260
_EDGE_PROBES, _DRAWN_PROBES, _GROWN_PROBES, _FOREIGN_PROBES = 40, 60, 20, 20
MAX_PROBES = _NEAR_PROBES + _EDGE_PROBES + _DRAWN_PROBES + _GROWN_PROBES + _FOREIGN_PROBES
_MAX_TRIES = 4 * _NEAR_PROBES
_EARLY = 120
_MAX_KNOWN = 60
_MAX_LENGTH = 300


def propose_inputs(problem: Problem, tested: Sequence[str], rng: random.Random) -> list[str]:
    """Return argument tuples as text. The known inputs come first, and later ones differ from them more and more."""
    texts, known, limits = _known_inputs(problem, tuple(tested))
    if not known:
        return []
    probes = dict.fromkeys(texts)
    variations = InputVariations(known, _constants(problem), rng, limits)
    inputs = list(known)
    for attempt in range(_MAX_TRIES):
        stays_close = attempt < _NEAR_PROBES // 3 or attempt % 2 == 1
        varied = variations.of_arguments(rng.choice(known if stays_close else inputs))
        text = render(varied)
        if len(text) <= _MAX_LENGTH and text not in probes:
            probes[text] = None
            inputs.append(varied)
            if len(probes) >= _NEAR_PROBES:
                break
    far = FarInputs(known, rng)
    edges, drawn, grown, foreign = (
        [text for text in map(render, filter(None, map(variations.within_limits, inputs))) if len(text) <= _MAX_LENGTH]
        for inputs in (
            islice(far.edges(), _EDGE_PROBES),
            (far.drawn() for _ in range(_DRAWN_PROBES)),
            (far.grown() for _ in range(_GROWN_PROBES)),
            (far.foreign() for _ in range(_FOREIGN_PROBES)),
        )
    )
    # The small ones come early, because a gold that is slow on larger inputs does not get to the end of the list.
    near = list(probes)
    return list(dict.fromkeys([*near[: len(texts)], *edges, *near[:_EARLY], *drawn, *near[_EARLY:], *foreign, *grown]))


def largest_inputs(problem: Problem, tested: Sequence[str]) -> list[str]:
    _, known, limits = _known_inputs(problem, tuple(tested))
    return propose_large_inputs(known, limits)


@lru_cache(maxsize=1)
def _known_inputs(problem: Problem, tested: tuple[str, ...]) -> tuple[list[str], list[tuple[Any, ...]], Limits]:
    """Return the known inputs as text, the values of those that keep the statement's limits, and those limits."""
    examples = [example.arguments for example in problem.examples]
    texts = list(dict.fromkeys([*tested[:1], *examples, *sorted(tested, key=len)[:_MAX_KNOWN]]))
    known = list(_parsed(sorted(texts, key=len)))
    limits = read_limits(problem.specification, _parameters(problem), known) if known else Limits()
    valid = [arguments for arguments in known if not any(limits.broken(arguments, limits.stated))]
    return texts, valid or known, limits


def _parsed(texts: Sequence[str]) -> Iterator[tuple[Any, ...]]:
    for text in texts:
        try:
            yield parse_arguments(text)
        except OpaqueError:
            continue


def _parameters(problem: Problem) -> list[str]:
    function = entry_function(problem.gold, problem.entry_point)
    return parameter_names(function, is_method="." in (problem.entry_point or "")) if function else []


def _constants(problem: Problem) -> list[Any]:
    """Return the constants in gold, because a wrong solution is most likely to differ from it near those values."""
    gold = SourceTree.parse(problem.gold)
    sites = gold.sites if gold else []
    return [site.node.value for site in sites if isinstance(site.node, ast.Constant)]
