import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from goldgate_attacker.kinds.function.probes import propose_inputs
from goldgate_contracts.tasks import Problem
from goldgate_contracts.values import parse_arguments, render
from goldgate_infra.limits import read_limits
from goldgate_judge.kinds.function.domain import InputDomain

PATH = [[0, 1], [1, 2]]


def listing(constraints):
    return "Do something.\n\nConstraints:\n\n" + constraints.replace("; ", "\n")


def probes_for(statement, names, known):
    gold = f"class Solution:\n    def solve(self, {names}):\n        return 7\n"
    problem = Problem(
        statement="", full_statement=statement, gold=gold, entry_point="Solution().solve", grader="script"
    )
    return [parse_arguments(text) for text in propose_inputs(problem, list(map(render, known)), random.Random(0))]


@pytest.mark.parametrize(
    ("constraints", "names", "within", "outside"),
    [
        ("1 <= k <= xs.length <= 2 * 10^5", "xs k", ([4, 5], 2), ([4, 5], 3)),
        ("- `1 <= n <= 10**5`", "n", (100_000,), (100_001,)),
        ("0 < n <= 1e9", "n", (10**9,), (0,)),
        ("1 ≤ n ≤ 10⁵", "n", (100_000,), (100_001,)),
        ("1 <= n <= 100,000", "n", (100_000,), (100_001,)),
        (r"* \(2 \leq \text{len}(xs) \le 10^{3}\)", "xs", ([1, 2],), ([1],)),
        ("$1 \\le |s| \\le 3$", "s", ("abc",), ("abcd",)),
        ("1 <= |xs[i]| <= 9", "xs", ([-9],), ([0],)),
        ("-109 <= n <= 105", "n", (-(10**9),), (10**5 + 1,)),
        ("0 <= n <= 231 - 1", "n", (2**31 - 1,), (2**31,)),
        ("1 <= n <= 1000", "n", (1000,), (1001,)),
        ("1 <= n <= 105; 1 <= m <= 10^4", "n m", (105, 1), (106, 1)),
        ("1 <= size <= 9", "count", (9,), (10,)),
        ("n >= 2", "n", (2,), (1,)),
        ("1 <= a, b <= 9", "a b", (9, 9), (9, 10)),
        ("1 <= a, b <= 9", "a b", (1, 1), (0, 1)),
        ("a > 0, b > 4", "a b", (1, 5), (1, 4)),
        ("1 <= xs[i], ys[j] <= 5", "xs ys", ([5], [1, 5]), ([5], [1, 6])),
        ("m == grid.length; n == grid[i].length; 1 <= m, n <= 9", "grid", ([[1, 2], [3, 4]],), ([[1, 2], [3]],)),
        ("xs.length == 2 * n", "xs", ([1, 2],), ([1, 2, 3],)),
        ("n == xs.length; asks[i] = [li, ri]; 0 <= li <= ri < n", "xs asks", ([7, 8], [[1, 1]]), ([7, 8], [[1, 2]])),
        ("asks[i] = [from, to]; from != to", "asks", ([[1, 2]],), ([[1, 2, 3]],)),
        ("ends[i] <= starts[i + 1]", "starts ends", ([1, 4], [4, 9]), ([1, 4], [5, 9])),
        ("0 <= up[i] < up.length for all i >= 1; up[0] == -1", "up", ([-1, 0],), ([-1, -1],)),
        ("The sum of words[i].length does not exceed 4.", "words", (["ab", "cd"],), (["ab", "cde"],)),
        ("The length of `xs` is between 2 and 10.", "xs", ([1, 2],), ([1],)),
        ("The elements of xs will be in the range [-5, 5].", "xs", ([-5],), ([-6],)),
        ("s and t consist only of lowercase English letters and '*'.", "s t", ("a*", "z"), ("a*", "Z")),
        ("s consists of digits from '1' to '8'.", "s", ("18",), ("19",)),
        ("grid[i][j] is either 0 or 1.", "grid", ([[0, 1]],), ([[0, 2]],)),
        ('moves[i] is "up" or "down".', "moves", (["up"],), (["pu"],)),
        ("xs[i] ∈ {2, 4}", "xs", ([2, 4],), ([3],)),
        ("All the values of xs are unique.", "xs", ([1, 2],), ([2, 2],)),
        ("points[i] = [xi, yi]; All xi are distinct.", "points", ([[1, 1], [2, 1]],), ([[1, 1], [1, 2]],)),
        ("xs is sorted in strictly increasing order.", "xs", ([1, 2],), ([1, 1],)),
        ("rows[i] is sorted in non-increasing order.", "rows", ([[2, 2], [9, 1]],), ([[2, 2], [1, 9]],)),
        ("xs is a permutation of the integers from 1 to xs.length.", "xs", ([2, 1],), ([3, 1],)),
        ("t is a permutation of s.", "s t", ("ab", "ba"), ("ab", "bb")),
        ("xs.length is even.", "xs", ([1, 2],), ([1],)),
        ("n > 1 and is not a prime", "n", (4,), (5,)),
        ("s has no leading zeros.", "s", ("10",), ("01",)),
        ("There is at least one 1 in grid.", "grid", ([[0, 1]],), ([[0, 0]],)),
        ("It is guaranteed that goal exists in xs.", "xs goal", ([1, 2], 2), ([1, 2], 3)),
        ("The number of nodes in the tree is in the range [1, 2].", "root", ([1, None, 2],), ([1, 2, 3],)),
        ("1 <= Node.val <= 9", "root", ([1, None, 9],), ([1, None, 10],)),
        ("root is a binary search tree.", "root", ([5, 2, 8, None, 4],), ([5, 2, 8, None, 6],)),
        ("The input is generated such that edges represents a valid tree.", "edges", (PATH,), ([[0, 1], [1, 0]],)),
        ("parent represents a valid tree.", "parent", ([-1, 0, 1],), ([-1, 2, 1],)),
        ("There are no repeated edges.", "edges", (PATH,), ([[0, 1], [1, 0]],)),
        ("There are no self-loops.", "edges", (PATH,), ([[1, 1]],)),
        ("The graph is connected.", "n edges", (3, PATH), (4, PATH)),
    ],
)
def test_a_listed_limit_is_read(constraints, names, within, outside):
    limits = read_limits(listing(constraints), names.split(), [within])
    assert limits.unread == []
    assert list(limits.broken(within, limits.stated)) == []
    assert list(limits.broken(outside, limits.stated))


@pytest.mark.parametrize(
    "statement",
    [
        listing("The input is generated such that a path exists."),
        listing("1 <= depth <= xs.length"),
        listing("xs is sorted and then rotated."),
        listing("xs[i] <= __import__('os').getpid()"),
        listing("xs[i] <= 9 ** 9 ** 9 ** 9"),
        listing("xs[i] < 0"),
        "Find the pair. You may assume that there is exactly one solution.",
        "Given a list xs in which exactly one item occurs once, return that item.",
    ],
)
def test_a_condition_that_cannot_be_checked_leaves_only_the_known_inputs_in_the_domain(statement):
    domain = InputDomain([([2, 3],), ([4, 5, 6, 7],)], statement, "", ["xs"])
    assert domain.doubts(([2, 3],)) == []
    assert "cannot check the statement's condition" in domain.doubts(([2, 4],))[0]


@pytest.mark.parametrize(
    "statement",
    [
        listing("The answer is guaranteed to fit in a 32-bit integer."),
        listing("The function should run in linear time.; The list may contain duplicates."),
        listing("1 <= xs.length <= 9\n\nFollow-up: Can you do it in place?"),
        "Count the pairs with 0 <= i < j < xs.length and xs[i] < xs[j].",
        "Given a list xs, return whether exactly one item is even.",
    ],
)
def test_other_sentences_restrict_nothing(statement):
    assert InputDomain([([2, 3],), ([4, 5, 6, 7],)], statement, "", ["xs"]).doubts(([7, 4],)) == []


def test_a_stated_limit_replaces_the_guesses_about_the_boundary():
    known = [([5, 6], 7), ([8, 9, 4], 12)]
    statement = listing("1 <= xs.length <= 50; -3 <= xs[i] <= 50; 0 <= k <= 99")
    assert InputDomain(known, "", "", ["xs", "k"]).doubts(([-3], 0))
    domain = InputDomain(known, statement, "", ["xs", "k"])
    assert domain.doubts(([-3], 0)) == []
    assert domain.doubts(([-4], 0)) == ["this input breaks the statement's limit `-3 <= xs[i]`"]


def test_a_limit_holds_although_some_tests_break_it():
    domain = InputDomain([(5,), (0,), (70,)], listing("1 <= n <= 50"), "", ["n"])
    assert domain.doubts((50,)) == []
    assert domain.doubts((0,))
    assert domain.doubts((60,))


def test_an_argument_that_is_not_data_breaks_no_limit():
    assert InputDomain([(None, 2)], listing("1 <= xs.length; 1 <= k"), "", ["xs", "k"]).doubts((None, 1)) == []


@pytest.mark.parametrize(
    ("statement", "names", "known", "within", "outside"),
    [
        ("An array xs of length n.", "n xs", [(2, [5, 6])], (2, [7, 8]), (3, [7, 8])),
        ("An m x n matrix cost.", "cost m n", [([[5, 6, 7]], 1, 3)], ([[7, 6, 5]], 1, 3), ([[7, 6, 5]], 1, 2)),
        ("Seats are numbered from 0 to n - 1.", "n taken", [(9, [0, 3])], (9, [0, 8]), (9, [0, 9])),
        ("The roads form a tree.", "roads", [(PATH,)], ([[0, 1], [0, 2]],), ([[0, 1], [0, 3]],)),
        ("A graph with n nodes.", "n edges", [(5, PATH)], (5, [[0, 1], [1, 4]]), (5, [[0, 1], [1, 5]])),
        ("Merge the intervals.", "spans", [([[2, 5], [4, 9]],)], ([[2, 3], [4, 5]],), ([[2, 3], [5, 4]],)),
        ("A permutation.", "xs", [([2, 1, 0],)], ([0, 1, 2],), ([0, 1, 1],)),
        ("A binary search tree.", "root", [([5, 2, 8],)], ([6, 3, 9],), ([6, 9, 3],)),
        ("A binary tree.", "root", [([5, None, 8, 4, 3],)], ([5, None, 8, 4],), ([5, None, None, 8],)),
        ("Each step is 'L' or 'R'.", "steps", [("LRRL",), ("RL",)], ("LLR",), ("LXR",)),
        ("Everyone is numbered and likes another.", "likes", [([1, 2, 0, 0],)], ([1, 0],), ([1, 1],)),
        ("A code has four pegs.", "code", [("RGBY",)], ("RRGG",), ("RG",)),
        ("A word consisting of vowels.", "word", [("aeiou",)], ("uua",), ("uub",)),
        ("Two different floors.", "a b", [(5, 3), (2, 9)], (4, 6), (4, 4)),
        ("Jobs.", "starts ends", [([2, 6], [4, 9]), ([5, 2, 3], [8, 3, 7])], ([3, 6], [4, 9]), ([4, 6], [4, 9])),
        ("A size w, and a non-negative integer t.", "w t", [(5, 3), (2, 9)], (4, 0), (0, 4)),
        ("Do a binary search.", "xs", [([2, 4, 6, 8],)], ([3, 5],), ([5, 5],)),
        ("Sorted, with gaps.", "xs", [(["b", "", "c", "d"],)], (["", "b", "", "d"],), (["c", "", "b"],)),
        ("Count the triplets.", "xs", [([5, 6, 7, 8],)], ([5, 6, 7],), ([5, 6],)),
    ],
)
def test_prose_and_known_inputs_together_give_limits(statement, names, known, within, outside):
    domain = InputDomain(known, statement, "", names.split())
    assert domain.doubts(within) == []
    assert domain.doubts(outside)


@pytest.mark.parametrize("names", [["val", "val"], ["0", ""], ["None", "i"], ["xs" * 99, "len"]])
def test_inputs_need_no_usable_names(names):
    statement = "The nodes of a tree are numbered, and val[i] = [i, j]."
    assert InputDomain([(PATH, 3)], statement, "", names).doubts((PATH, 3)) == []


@pytest.mark.parametrize(
    ("statement", "limit"),
    [
        ("Sum them. 1 <= len(xs) <= 10^5. Be quick.", "len(xs) <= 10 ** 5"),
        ("Given a list xs of up to 200,000 integers, sum them.", "len(xs) <= 200000"),
        ("The list has at most 10^4 items.", "len(xs) <= 10 ** 4"),
        ("Given k >= 2, rotate the list.", "2 <= k"),
        ("Return 0 if the list is sorted and k >= 2.", None),
        ("Return a part of xs with at most 5 items.", None),
    ],
)
def test_a_bound_in_prose_is_a_limit_unless_it_describes_a_case_or_the_answer(statement, limit):
    stated = [*map(str, read_limits(statement, ["xs", "k"], [([1, 2], 2), ([3], 4)]).stated)]
    assert limit in stated if limit else not stated


def test_probes_keep_the_limits_and_reach_their_boundaries():
    statement = listing("1 <= k <= xs.length <= 6; 2 <= xs[i] <= 20; xs is sorted.; s consists of 'a' and 'b'.")
    probes = probes_for(statement, "xs, k, s", [([3, 5, 9], 2, "abba")])
    assert len(probes) > 200
    for xs, k, s in probes:
        assert 1 <= k <= len(xs) <= 6
        assert xs == sorted(xs)
        assert 2 <= xs[0] <= xs[-1] <= 20
        assert set(s) <= {"a", "b"}
    assert {len(xs) for xs, _, _ in probes} >= {1, 6}
    assert {x for xs, _, _ in probes for x in xs} >= {2, 20}


def test_probes_of_a_tree_are_trees_of_many_sizes():
    statement = listing("2 <= n <= 12; edges.length == n - 1; edges[i].length == 2; edges represents a valid tree.")
    probes = probes_for(statement, "n, edges", [(3, PATH)])
    assert len({n for n, _ in probes}) > 5
    for n, edges in probes:
        reached = {0}
        for _ in edges:
            reached |= {node for edge in edges if reached & set(edge) for node in edge}
        assert len(edges) == n - 1
        assert reached == set(range(n))


WORDS = "xs k n xs[i] xs[0] .length len( ) [ ] , <= == = < 1 105 ** - | ' and is are sorted tree of the only a"


@given(st.lists(st.sampled_from([*WORDS.split(), "\n"]), max_size=12).map(" ".join))
def test_no_text_yields_a_limit_that_every_known_input_breaks(constraints):
    known = [([1, 2], 1), ([], 0)]
    limits = read_limits(listing(constraints), ["xs", "k"], known)
    assert all(any(not list(limits.broken(call, [limit])) for call in known) for limit in limits.stated)
