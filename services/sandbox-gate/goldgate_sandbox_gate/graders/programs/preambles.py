"""The names that trainers import before a Python solution, which may therefore use them without importing them."""

_STARRED = (
    "string re datetime collections heapq bisect copy math random statistics itertools functools operator io sys json"
)

APPS = """
import collections, fractions, heapq, itertools, math, random, sys, time
from collections import ChainMap, Counter, OrderedDict, defaultdict, deque
from functools import lru_cache
from heapq import *
from itertools import accumulate, combinations, permutations, product
from math import ceil, cos, exp, fabs, floor, gcd, log, log2, sin, sqrt, tan
from sys import stdin, stdout
from typing import List, Tuple
"""

RLLM = f"""
import bisect, copy, datetime, functools, io, operator, os, re, string
from bisect import bisect_left, bisect_right, insort
from copy import deepcopy
from functools import cache, cmp_to_key, partial, reduce
from itertools import chain, count, cycle, groupby, islice, pairwise, repeat, zip_longest
from math import atan2, comb, factorial, inf, isqrt, log10, pi, prod
from operator import iand, itemgetter, or_, sub, xor
from os.path import commonprefix
from random import randrange, shuffle
from re import search as re_search
from string import ascii_lowercase, ascii_uppercase
from typing import Any, Callable, Deque, Dict, Generator, Iterable, Iterator, Optional, Set, Union
{APPS}"""


def star_imports(recursion_limit: int) -> str:
    """Return the preamble of verl and LiveCodeBench. A later module's names replace an earlier one's."""
    modules = _STARRED.split()
    lines = [f"from {module} import *" for module in (*modules, "builtins", "typing")]
    return "\n".join([*lines, f"import {', '.join(modules)}", f"sys.setrecursionlimit({recursion_limit})"])
