"""Probes of a terminal task: the verifier's Python tests, as they are and with another input."""

import ast
import random
import re
from collections.abc import Callable, Iterator, Sequence
from itertools import islice, repeat

from goldgate_attacker.kinds.terminal.copying import CopiedTest, copied_tests
from goldgate_attacker.kinds.terminal.inputs import KnownInputs
from goldgate_attacker.kinds.terminal.near_misses import near_misses
from goldgate_attacker.languages.sampling import interleaved
from goldgate_contracts.machine_states import PROBE_CALL, ProbeSite, VerifierProbe
from goldgate_contracts.tasks import File

_MAX_OWN = 40
_MAX_VARIED = 200
_MAX_NOVEL = 80
_MAX_CHARACTERS = 700_000
_STATUS = re.compile(r"status|returncode|exit_?code|\.code\b|\brc\b")
_ORDERINGS = (ast.Lt, ast.LtE, ast.Gt, ast.GtE)

_Variation = tuple[int, str, list[ast.stmt]]
"""The number of a test, a change in words, and the test's body with that change."""


def verifier_probes(files: Sequence[File], rng: random.Random) -> Iterator[VerifierProbe]:
    tests = [test for file in files for test in copied_tests(file)]
    pinned = {ast.unparse(seen) for test in tests for node in _assertions(test) if (seen := _pinned(node))}
    recorded = [(test, sites) for test in tests if (sites := _record(test, pinned))][:_MAX_OWN]
    known = KnownInputs([test for test, _ in recorded])

    def of_each_test(
        vary: Callable[[CopiedTest], Iterator[tuple[str, list[ast.stmt]]]], limit: int
    ) -> list[_Variation]:
        groups = [zip(repeat(number), vary(test), strict=False) for number, (test, _) in enumerate(recorded)]
        return [(number, change, body) for number, (change, body) in islice(interleaved(groups), limit)]

    own = [(number, "", test.body) for number, (test, _) in enumerate(recorded)]
    recombined = of_each_test(lambda test: known.variations(test, rng), _MAX_VARIED)
    novel = of_each_test(near_misses, _MAX_NOVEL)
    room = _MAX_CHARACTERS
    for position, (number, change, body) in enumerate([*own, *recombined, *novel]):
        test, sites = recorded[number]
        source = test.source(_name(position), body)
        if (room := room - len(source)) < 0:
            return
        yield VerifierProbe(
            name=_name(position),
            source=source,
            test=test.place,
            change=change,
            original=_name(number),
            sites=sites,
            is_novel=position >= len(own) + len(recombined),
        )


def _name(position: int) -> str:
    return f"test_goldgate_{position:03}"


def _assertions(test: CopiedTest) -> list[ast.Assert]:
    return [node for statement in test.body for node in ast.walk(statement) if isinstance(node, ast.Assert)]


def _pinned(assertion: ast.Assert) -> ast.expr | None:
    """Return the expression that an assertion holds to one value, if it does."""
    match assertion.test:
        case ast.Compare(left=left, ops=[ast.Eq() | ast.Is()], comparators=[right]):
            if "approx(" in ast.unparse(assertion.test):
                return None
            return right if _is_expectation(left) and not _is_expectation(right) else left
        case ast.Call(func=ast.Attribute(value=numpy, attr="array_equal"), args=[actual, _]):
            return ast.parse(f"{ast.unparse(numpy)}.asarray({ast.unparse(actual)}).tolist()", mode="eval").body
    return None


def _is_expectation(node: ast.expr) -> bool:
    is_literal = not any(isinstance(part, ast.Name) for part in ast.walk(node))
    return is_literal or bool(re.match(r"(\w+\()?(expect|want|[A-Z_]+\b)", ast.unparse(node)))


def _record(test: CopiedTest, pinned: set[str]) -> tuple[ProbeSite, ...]:
    """Replace each of the test's assertions by a recording, and return the sites."""
    sites: list[ProbeSite] = []

    class Recorder(ast.NodeTransformer):
        def visit_Assert(self, node: ast.Assert) -> ast.stmt:
            seen = _pinned(node) or _bounded(node, pinned)
            if not seen and any(isinstance(part, _ORDERINGS) for part in ast.walk(node.test)):
                return ast.Pass()  # A threshold, as on a time or a score, leaves room for many answers.
            expression = ast.unparse(seen) if seen else f"bool({ast.unparse(node.test)})"
            is_status = bool(_STATUS.search(expression))
            sites.append(ProbeSite(expression=expression, is_exact=bool(seen), is_status=is_status))
            return ast.parse(f"{PROBE_CALL}({len(sites) - 1}, {expression})").body[0]

    test.replace_body([Recorder().visit(statement) for statement in test.body])
    return tuple(sites)


def _bounded(assertion: ast.Assert, pinned: set[str]) -> ast.expr | None:
    """Return what an assertion only bounds, if another holds the same expression to one value. It then has one."""
    match assertion.test:
        case ast.Compare(left=left, ops=[operator], comparators=[ast.Constant(value=int())]):
            text = ast.unparse(left)
            is_a_count = "len(" in text or "count" in text or _STATUS.search(text)
            return left if isinstance(operator, _ORDERINGS) and text in pinned and not is_a_count else None
    return None
