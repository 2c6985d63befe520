"""Recognises graphs, trees and orders in plain lists."""

from collections import deque
from collections.abc import Sequence
from graphlib import CycleError, TopologicalSorter
from itertools import pairwise
from math import isqrt
from typing import Any

Rows = Sequence[Sequence[Any]]
_LARGEST_FACTOR = 10**5


def is_distinct(items: Sequence[object]) -> bool:
    return len(set(map(repr, items))) == len(items)


def is_ascending(items: Sequence[Any]) -> bool:
    return all(a <= b for a, b in pairwise(items))


def is_descending(items: Sequence[Any]) -> bool:
    return is_ascending(items[::-1])


def is_prime(number: int) -> bool:
    """A number that is too large to check quickly counts as not prime."""
    return 1 < number < _LARGEST_FACTOR**2 and all(number % factor for factor in range(2, isqrt(number) + 1))


def is_permutation(items: Sequence[int], first: int) -> bool:
    return sorted(items) == list(range(first, first + len(items)))


def has_no_fixed_point(successors: Sequence[int]) -> bool:
    return all(node != successor for node, successor in enumerate(successors))


def are_disjoint(intervals: Rows) -> bool:
    return all(earlier[1] < later[0] for earlier, later in pairwise(sorted(map(tuple, intervals))))


def has_no_repeated_edge(edges: Rows) -> bool:
    return len({frozenset(edge[:2]) for edge in edges}) == len(edges)


def is_connected(edges: Rows, first: int) -> bool:
    """Return whether the edges join all the nodes from `first` to the highest that they name."""
    groups: dict[Any, set[Any]] = {first: {first}}
    for a, b, *_ in edges:
        smaller, larger = sorted((groups.setdefault(a, {a}), groups.setdefault(b, {b})), key=len)
        if smaller is not larger:
            larger |= smaller
            groups.update(dict.fromkeys(smaller, larger))
    return len(groups[first]) == len(groups) and is_permutation(list(groups), first)


def is_tree(edges: Rows, first: int) -> bool:
    return is_connected(edges, first) and max((max(edge[:2]) for edge in edges), default=first) == first + len(edges)


def is_acyclic(edges: Rows) -> bool:
    """The edges are directed."""
    sorter: TopologicalSorter[Any] = TopologicalSorter()
    for a, b, *_ in edges:
        sorter.add(b, a)
    try:
        sorter.prepare()
    except CycleError:
        return False
    return True


def is_parent_list(parents: Sequence[int]) -> bool:
    """Each item is the index of its node's parent, and the root has -1."""
    edges = [(parent, child) for child, parent in enumerate(parents) if parent != -1]
    return len(edges) == len(parents) - 1 and is_tree(edges, first=0)


def is_undirected(neighbours: Rows) -> bool:
    """Each row lists the neighbours of one node."""
    edges = [(node, other) for node, row in enumerate(neighbours) for other in row]
    return is_distinct(edges) and set(edges) == {(b, a) for a, b in edges if a != b}


def is_symmetric(matrix: Rows) -> bool:
    return list(map(tuple, matrix)) == list(zip(*matrix, strict=True))


def children(level_order: Sequence[Any]) -> dict[int, list[int]]:
    """Map the index of each node of a binary tree to the indices of its two children. None marks a missing node."""
    found: dict[int, list[int]] = {}
    waiting = deque([0] if level_order and level_order[0] is not None else [])
    while waiting:
        left = 2 * len(found) + 1
        found[waiting.popleft()] = [left, left + 1]
        waiting += [at for at in (left, left + 1) if at < len(level_order) and level_order[at] is not None]
    return found


def is_level_order(values: Sequence[Any]) -> bool:
    """Return whether every value has a parent."""
    return len(children(values)) == sum(value is not None for value in values) and list(values[:1]) != [None]


def in_order(level_order: Sequence[Any]) -> list[int]:
    """Return the indices of a binary tree's nodes, from left to right."""
    nodes = children(level_order)
    order = [0] if nodes else []
    for node, (left, right) in nodes.items():
        at = order.index(node)
        order[at : at + 1] = [index for index in (left, node, right) if index in nodes]
    return order


def is_search_tree(level_order: Sequence[Any]) -> bool:
    return all(level_order[a] < level_order[b] for a, b in pairwise(in_order(level_order)))


def is_full_tree(level_order: Sequence[Any]) -> bool:
    nodes = children(level_order)
    return all((left in nodes) == (right in nodes) for left, right in nodes.values())


def is_perfect_tree(level_order: Sequence[Any]) -> bool:
    return None not in level_order and (len(level_order) + 1).bit_count() == 1
