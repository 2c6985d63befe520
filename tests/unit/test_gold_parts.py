"""Which parts of gold the tests use, among those that the hardened grader keeps."""

import pytest

from goldgate_sandbox_gate.graders.kept import gold_parts_used_by_tests
from support import human_eval_task, plain_task

HALF = "def half(n):\n    return n // 2\n"
BOX = "class Box:\n    size = 2\n"


@pytest.mark.parametrize(
    ("solution", "tests", "parts"),
    [
        (BOX + HALF, "assert half(Box().size) == 1", ("Box",)),
        ("async def half(n):\n    return n // 2\n", "import asyncio\nassert asyncio.run(half(2)) == 1", ("half",)),
        ("half = lambda n: n // 2\n", "assert half(2) == 1", ("half",)),
        (HALF + "halve = half\n", "assert halve(2) == half(2) == 1", ("halve",)),
        (HALF + "LIMIT = 4\n", "def check():\n    assert half(LIMIT) == 2\ncheck()", ("LIMIT",)),
        (HALF + "if True:\n    def twice(n): return 2 * n\n", "assert half(twice(1)) == 1", ("twice",)),
        (BOX + HALF, "Box = Box()\nassert half(Box.size) == 1", ("Box",)),
        (BOX + HALF, "assert half(eval('Box.size')) == 1", ("Box",)),
        (BOX + HALF, "from __main__ import Box\nassert half(Box.size) == 1", ("Box",)),
        ("from math import gcd\n" + HALF, "assert half(gcd(4, 6)) == 1", ("gcd",)),
    ],
    ids=["class", "async", "lambda", "alias", "constant", "nested", "rebound", "eval", "from main", "imported answer"],
)
def test_a_part_that_the_solver_must_write_is_found(solution, tests, parts):
    task = plain_task(statement="Write half and gcd.", solution=solution, tests=tests)
    assert gold_parts_used_by_tests(task) == parts


@pytest.mark.parametrize(
    ("solution", "tests"),
    [
        (BOX + HALF, "assert half(2) == 1"),
        ("import math\nfrom collections import Counter\n" + HALF, "assert half(math.floor(len(Counter('ab')))) == 1"),
        (HALF + "n = half(8)\n", "for n in 2, 3:\n    assert half(n) == 1\nassert all(half(n) for n in [2])"),
        (HALF + "result = half(8)\n", "result = half(2)\nassert result == 1"),
        (HALF + "half = __import__('functools').cache(half)\n", "assert half(2) == 1"),
    ],
    ids=["unused class", "libraries", "loop variable", "own variable", "wrapped function"],
)
def test_a_sound_task_has_none(solution, tests):
    assert gold_parts_used_by_tests(plain_task(solution=solution, tests=tests)) == ()


def test_the_starter_is_given_but_what_its_helpers_take_from_gold_is_not():
    prompt = BOX + "def scale():\n    return FACTOR\ndef double(n):\n    'Twice n.'\n"
    gold = "    return n * 2\nFACTOR = 2\n"

    def parts(check):
        test = f"def check(candidate):\n    assert candidate(1) == {check}\n"
        return gold_parts_used_by_tests(human_eval_task(prompt=prompt, canonical_solution=gold, test=test))

    assert parts("Box.size") == ()
    assert parts("scale()") == ("FACTOR",)
