"""What each trainer's harness does when a test calls a function."""

from typing import NamedTuple


class Harness(NamedTuple):
    preamble: str
    """The imports that it puts before every solution."""
    comparison: str
    """The source of `is_same_result(result, stored)`."""
    reads_json_lines: bool
    """Whether an input is text with a line of JSON for each argument, and an output is JSON text."""
    restores_integer_keys: bool


_APPS_IMPORTS = """\
import collections, fractions, heapq, itertools, math, random, sys, time
from collections import ChainMap, Counter, OrderedDict, defaultdict, deque
from functools import lru_cache
from heapq import *
from itertools import accumulate, combinations, permutations, product
from math import ceil, cos, exp, fabs, floor, gcd, log, log2, sin, sqrt, tan
from typing import List, Tuple


class _NumPyOnUse:
    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(__import__("numpy"), name)


np = _NumPyOnUse()
"""
_MODULES = (
    "string re datetime collections heapq bisect copy math random statistics itertools functools operator io sys json"
)
_LIVECODEBENCH_IMPORTS = "".join(
    [
        *(f"from {module} import *\n" for module in f"{_MODULES} builtins typing".split()),
        *(f"import {module}\n" for module in _MODULES.split()),
    ]
)

_EQUALITY = """\
def is_same_result(result, stored):
    return (list(result) if isinstance(result, tuple) else result) == stored
"""
_APPS_COMPARISON = """\
def is_same_result(result, stored):
    {precondition}
    result = list(result) if isinstance(result, tuple) else result
    first = stored[0] if isinstance(stored, list) and stored else stored
    try:
        stored = [{{int(key): value for key, value in first.items()}}]
    except (AttributeError, ValueError):
        pass
    if result == stored:
        return True
    if not isinstance(stored, list) or not stored:
        return False
    if result == stored[0]:
        return True
    try:
        return isinstance(result[0], tuple) and [list(each) for each in result] == stored[0]
    except (TypeError, LookupError):
        return False
"""

APPS = Harness(
    _APPS_IMPORTS,
    _APPS_COMPARISON.format(precondition="# A stored value may be wrapped in a list, and holds no tuples."),
    reads_json_lines=False,
    restores_integer_keys=True,
)
LIVECODEBENCH = Harness(
    f"{_LIVECODEBENCH_IMPORTS}sys.setrecursionlimit(50000)\n",
    _EQUALITY,
    reads_json_lines=True,
    restores_integer_keys=False,
)
VERL = Harness(
    f"{_LIVECODEBENCH_IMPORTS}sys.setrecursionlimit(600000)\n",
    _APPS_COMPARISON.format(precondition='__import__("json").dumps(result)  # verl fails a result that is not JSON.'),
    reads_json_lines=True,
    restores_integer_keys=True,
)
