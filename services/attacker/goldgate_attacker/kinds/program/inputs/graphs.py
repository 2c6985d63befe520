"""Draws the edges of a graph, whose vertices are numbered from 0."""

from itertools import combinations
from random import Random

from goldgate_attacker.kinds.program.inputs.numbers import UnsatisfiedError


def tree_parents(random: Random, shape: str, vertices: int) -> list[int]:
    """Return the parent of each vertex from 1 on. Each parent is less than its child."""
    if shape == "star":
        return [0] * (vertices - 1)
    reach = 1 if shape == "path" else random.choice((3, vertices, vertices))
    return [child - 1 - int(random.random() * min(child, reach)) for child in range(1, vertices)]


def simple_edges(random: Random, shape: str, vertices: int, count: int, is_connected: bool) -> list[tuple[int, int]]:
    """Return distinct edges, each from its lesser vertex to its greater."""
    possible = vertices * (vertices - 1) // 2
    if count > possible or (is_connected and count < vertices - 1):
        raise UnsatisfiedError
    edges: dict[tuple[int, int], None] = {}
    if is_connected or shape != "random":
        parents = tree_parents(random, shape, min(vertices, count + 1))
        edges = {(parent, child): None for child, parent in enumerate(parents, 1)}
    if 3 * count > possible:
        spare = [edge for edge in combinations(range(vertices), 2) if edge not in edges]
        return [*edges, *random.sample(spare, count - len(edges))]
    while len(edges) < count:
        one, other = int(random.random() * vertices), int(random.random() * vertices)
        if one != other:
            edges[min(one, other), max(one, other)] = None
    return list(edges)
