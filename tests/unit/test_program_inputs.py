"""The inference of a program's input, and the new inputs. Each task's own validator is written apart from goldgate."""

import random
from itertools import pairwise

import pytest

from goldgate_attacker.kinds.program.inputs import propose_inputs
from goldgate_contracts.jobs.attacker import ProposeInputs
from goldgate_contracts.solutions import Solution
from goldgate_infra.layouts import infer_input_spec


def statement(about_input, story="Solve it."):
    return f"{story}\n\nInput\n{about_input}\n\nOutput\nPrint the answer.\n"


def proposed(text, known, large=False, seed=0):
    job = ProposeInputs(statement=text, known=tuple(known), readers=(), large=large, seed=seed)
    return [each.text for each in propose_inputs(job).inputs]


def rows_of(text):
    return [[int(token) for token in line.split()] for line in text.splitlines()]


def is_a_permutation(text):
    [n], numbers = rows_of(text)
    return 1 <= n <= 500 and sorted(numbers) == list(range(1, n + 1))


def is_a_tree(text):
    [n], *edges = rows_of(text)
    reached = {1}
    for _ in range(n):
        reached |= {end for edge in edges if reached.intersection(edge) for end in edge}
    return 2 <= n <= 60 and len(edges) == n - 1 and reached == set(range(1, n + 1))


def has_cases_within_their_sum(text):
    [cases], *rows = rows_of(text)
    sizes, lists = [n for [n] in rows[::2]], rows[1::2]
    in_range = all(abs(number) <= 10**9 for numbers in lists for number in numbers)
    return len(sizes) == cases <= 50 and sizes == list(map(len, lists)) and sum(sizes) <= 300 and in_range


def has_queries_in_range(text):
    [n, q], numbers, *queries = rows_of(text)
    increases = all(one < other for one, other in pairwise(numbers))
    return len(numbers) == n and len(queries) == q and increases and all(1 <= lo <= hi <= n for lo, hi in queries)


def is_a_maze(text):
    head, *grid = text.splitlines()
    height, width = map(int, head.split())
    cells = "".join(grid)
    return [len(row) for row in grid] == [width] * height and set(cells) <= set(".#S") and cells.count("S") == 1


def has_one_more_than_n(text):
    [cases], *rows = rows_of(text)
    sizes = [[n, n + 1] for [n] in rows[::3]]
    return len(sizes) == cases and sizes == [[len(a), len(b)] for a, b in zip(rows[1::3], rows[2::3], strict=True)]


def has_one_zero(text):
    [n], numbers = rows_of(text)
    return len(numbers) == n and numbers.count(0) == 1


def has_triples_of_distinct_indices(text):
    [n, m], *triples = rows_of(text)
    return len(triples) == m and all(len(set(triple) & set(range(1, n + 1))) == 3 for triple in triples)


TASKS = {
    has_triples_of_distinct_indices: (
        "The first line has n and m (3 <= m <= n <= 90). Each of the next m lines has three distinct integers a, b "
        "and c (1 <= a, b, c <= n).",
        ["4 3\n1 2 3\n4 1 2\n3 4 1\n", "6 3\n6 5 1\n2 4 3\n1 3 6\n"],
    ),
    is_a_permutation: (
        "Line one has $n$ ($1 \\le n \\le 500$). Line two has $n$ distinct integers $p_i$ ($1 \\le p_i \\le n$).",
        ["3\n2 3 1\n", "5\n5 1 4 2 3\n"],
    ),
    is_a_tree: (
        "The first line has n (2 ≤ n ≤ 60). Then n - 1 lines have u and v (1 ≤ u, v ≤ n), an edge of the tree.",
        ["4\n1 2\n3 2\n2 4\n", "2\n2 1\n"],
    ),
    has_cases_within_their_sum: (
        "The first line has $t$ ($1 \\leq t \\leq 50$), the number of test cases. The first line of a case has $n$ "
        "($1 \\leq n \\leq 200$). Its second line has $n$ integers $a_1, \\ldots, a_n$ ($|a_i| \\leq 10^9$). "
        "The sum of $n$ over all test cases does not exceed $300$.",
        ["3\n2\n5 -1\n1\n7\n4\n1 1 9 3\n"],
    ),
    has_queries_in_range: (
        "Första raden har två heltal $n$ och $q$ ($1 \\le n, q \\le 80$). Nästa rad har $n$ heltal $a_i$ "
        "($0 \\le a_i \\le 1\\,000$) i strikt stigande ordning. Sedan följer $q$ rader med $l$ och $r$ "
        "($1 \\le l \\le r \\le n$).",
        ["3 2\n1 5 9\n1 3\n2 2\n", "4 1\n0 2 3 70\n2 4\n"],
    ),
    is_a_maze: (
        "The first line has H and W (1 <= H, W <= 30). Then H lines follow, each with W characters.",
        ["2 3\nS.#\n..#\n", "3 4\n#...\n.#S.\n....\n", "1 5\n.#..S\n"],
    ),
    has_one_more_than_n: (
        "The first line has t (1 <= t <= 20), the number of test cases. The first line of a case has n (1 <= n <= 50). "
        "The second line has n integers a_i (1 <= a_i <= 99). The third line has n + 1 integers b_i (1 <= b_i <= 99).",
        ["3\n1\n2\n1 3\n2\n3 3\n3 3 3\n4\n4 2 1 2\n2 1 5 2 3\n"],
    ),
    has_one_zero: (
        "The first line has n (1 <= n <= 100). The second line has n integers a_i (-9 <= a_i <= 9).",
        [f"4\n{numbers}\n" for numbers in ("0 1 1 -2", "3 0 3 1", "5 -1 0 5", "2 2 7 0", "0 9 -9 9", "4 4 0 1")],
    ),
}
A_LIST = statement("The first line has n (1 <= n <= 2*10^4). The second line has n integers a_i (0 <= a_i <= 10^9).")
LISTS = ["3\n1 5 1\n", "2\n70 4\n", "1\n0\n"]


@pytest.mark.parametrize("is_valid", TASKS, ids=lambda validator: validator.__name__)
def test_every_new_input_is_valid_and_they_are_many(is_valid):
    about_input, known = TASKS[is_valid]
    small, large = (proposed(statement(about_input), known, large) for large in (False, True))
    assert len(set(small) - set(known)) >= 40
    assert max(map(len, large)) > 5 * max(map(len, known))
    assert [text for text in small + large if not is_valid(text)] == []


def test_the_inputs_reach_both_ends_of_the_stated_limits_and_no_further():
    inputs = [rows_of(text) for large in (False, True) for text in proposed(A_LIST, LISTS, large)]
    sizes, values = [n for [n], _ in inputs], [value for _, values in inputs for value in values]
    assert (min(sizes), max(sizes), min(values), max(values)) == (1, 20_000, 0, 10**9)


def test_with_no_stated_limit_the_inputs_stay_within_the_known_ranges():
    assert proposed("Add them up.", LISTS, large=True) == []
    inputs = list(map(rows_of, proposed("Add them up.", LISTS)))
    assert inputs
    assert all(n <= 3 and max(values) <= 70 for [n], values in inputs)


def test_the_seed_decides_the_inputs():
    assert proposed(A_LIST, LISTS, seed=1) == proposed(A_LIST, LISTS, seed=1) != proposed(A_LIST, LISTS, seed=2)


@pytest.mark.parametrize(
    ("text", "objection"),
    [
        ("2\n1 2\n", ""),
        ("2\r\n1 2\r\n", ""),
        ("3\n1 2\n", "line 2 has 2 values where 3 are expected"),
        ("1\n-1\n", "it breaks 0 <= a_i"),
        ("1\nx\n", "a value at or before line 2 is not of the expected form"),
        ("1\n1\n1\n", "it has more lines than its counts call for"),
    ],
)
def test_the_specification_says_why_an_input_is_invalid(text, objection):
    assert infer_input_spec(A_LIST, LISTS, []).objection(text) == objection


def test_a_known_input_that_breaks_what_the_others_keep_is_a_misfit_and_widens_nothing():
    known = [*(f"2\n{number} 4\n" for number in range(8)), "1\n-5\n"]
    spec = infer_input_spec(A_LIST, known, [])
    assert spec.misfits == {8: "it breaks 0 <= a_i"}
    assert spec.objection("1\n-1\n")


def test_a_guarantee_that_no_rule_enforces_is_quoted_and_makes_for_fewer_inputs():
    promising = A_LIST.replace("\n\nOutput", " It is guaranteed that an answer exists.\n\nOutput")
    assert infer_input_spec(A_LIST, LISTS, []).doubt == ""
    assert "an answer exists" in infer_input_spec(promising, LISTS, []).doubt
    assert len(proposed(promising, LISTS)) < len(proposed(A_LIST, LISTS)) / 2


@pytest.mark.parametrize(
    ("promise", "is_a_doubt"),
    [
        ("It is guaranteed that n is between 1 and 50.", False),
        ("It is guaranteed that there are at most 50 intersections.", False),
        ("It is guaranteed that at most 50 roads intersect.", True),
        ("It is guaranteed that the curve stays positive at each point between 1 and n.", True),
    ],
)
def test_a_guarantee_with_a_limit_in_it_is_met_only_if_it_says_nothing_else(promise, is_a_doubt):
    statement = A_LIST.replace("\n\nOutput", f" {promise}\n\nOutput")
    assert bool(infer_input_spec(statement, LISTS, []).doubt) == is_a_doubt


def test_a_guarantee_about_values_is_a_grave_doubt_only_for_an_input_that_can_grow():
    promise = "It is guaranteed that the numbers have no common divisor."
    assert infer_input_spec(f"{promise}\n{A_LIST}", LISTS, []).is_in_grave_doubt
    assert not infer_input_spec(promise, ["2 3\n", "9 4\n", "7 5\n"], []).is_in_grave_doubt


def test_a_general_position_is_a_doubt_unless_the_input_section_leaves_it_to_the_story():
    story = "Each triangle is non-degenerate"
    assert story in infer_input_spec(story, LISTS, []).doubt
    assert story in infer_input_spec(A_LIST.replace("\n\nOutput", f" {story}\n\nOutput"), LISTS, []).doubt
    assert infer_input_spec(f"{story}\n{A_LIST}", LISTS, []).doubt == ""


def test_where_each_item_of_a_known_log_enters_and_leaves_by_turns_it_does_so_in_new_ones():
    known = ["4\n+ 7\n- 7\n+ 2\n+ 7\n", "5\n- 1\n+ 9\n+ 1\n- 9\n- 1\n", "3\n+ 3\n+ 4\n- 3\n"]

    def repeats(logs):
        events = ([line.split() for line in log.splitlines()[1:]] for log in logs)
        by_item = (sorted(rows, key=lambda row: row[1]) for rows in events)
        return [one for rows in by_item for one, other in pairwise(rows) if one == other]

    assert len(logs := proposed("Count the visitors.", known)) > 30
    assert repeats(logs) == []
    assert repeats(proposed("Count the visitors.", [*known, "2\n+ 5\n+ 5\n"]))


def test_text_with_a_grammar_is_a_doubt():
    assert "grammar" in infer_input_spec("Evaluate it.", ["(1+2)*3\n", "4-(5*6)\n", "7*8\n"], []).doubt


def test_a_solutions_reading_settles_what_the_known_inputs_leave_open():
    known = ["2 2\n1 7\n4 4\n", "3 3\n9 9\n2 5\n3 1\n"]
    for counter, valid, invalid in (
        ("n", "2 3\n1 1\n2 2\n", "3 2\n1 1\n2 2\n"),
        ("m", "3 2\n1 1\n2 2\n", "2 3\n1 1\n2 2\n"),
    ):
        source = f"n, m = map(int, input().split())\nfor _ in range({counter}):\n    a, b = map(int, input().split())\n"
        spec = infer_input_spec("", known, [Solution(source=source)])
        assert "lines" not in spec.objection(valid)
        assert "lines" in spec.objection(invalid)


def test_where_no_layout_fits_the_gap_is_named():
    known = ("1 2\n3\n4 5 6\n7\n", "8\n9 9 9 9\n", "1 2 3\n4 5\n6 7 8 9 1\n")
    result = propose_inputs(ProposeInputs(statement="", known=known, readers=(), large=False, seed=0))
    assert result.inputs == ()
    assert "No layout" in result.gap


@pytest.mark.parametrize("seed", range(12))
def test_a_garbled_statement_never_raises_and_yields_only_what_its_specification_accepts(seed):
    chance = random.Random(seed)
    about_input, known = chance.choice(list(TASKS.values()))
    words = about_input.split()
    oddities = "min", "$", "10^{10^9}", "<=", "1/0", "max(n)", "|", "0", "-n", "2^n", "(", "1e400", "\\frac{n}{0}", "n!"
    for _ in range(4):
        words[chance.randrange(len(words))] = chance.choice((*oddities, *words))
    text = statement(" ".join(words))
    spec = infer_input_spec(text, known, [])
    assert [spec.objection(each) for each in proposed(text, known) if spec.objection(each)] == []
