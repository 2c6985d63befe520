"""The judge's rules for program tasks, on built records."""

import pytest

from goldgate_contracts import jobs
from goldgate_contracts.added_tests import AddedTest, with_tests
from goldgate_contracts.evidence import TOO_SLOW, Call, Difference, Observation
from goldgate_contracts.oracle import Voter
from goldgate_contracts.tasks import ProgramTask, ProgramTest, Solution
from goldgate_judge.kinds.program.answers import free_choice
from goldgate_judge.kinds.program.review import review_tests
from goldgate_judge.kinds.program.rules import ProgramJudge
from largest_number import BY_LOOP, STATEMENT, TESTS, case

SUSPECT = 0
VALID = "2\n-3 -5\n"


def task(**fields):
    return ProgramTask(**{"kind": "program", "statement": STATEMENT, "tests": TESTS} | fields)


def gave(text, call=0, how="returned"):
    return (Difference(call=call, candidate=Observation(text=text, how=how)),)


def judged(suspect, *others, standing="reference", text=VALID, gold="-3\n", unanswered=(), **fields):
    """Judges one input. `others` are the differences of the voters."""
    job = jobs.JudgePrograms(
        statement=STATEMENT,
        known=[test["input"] for test in TESTS],
        readers=(),
        calls=[Call(arguments=text, gold=Observation(text=gold))],
        differences=[suspect, *others],
        voters=[
            Voter(solution=at, standing=standing, lineage=at, unanswered=unanswered) for at in range(1, len(others) + 1)
        ],
        list_fair=True,
        **fields,
    )
    return ProgramJudge().judge(job)


def test_a_valid_input_on_which_a_reference_agrees_proves_a_solution_wrong():
    result = judged(gave("0"), ())
    assert result.witnesses[SUSPECT].tier == "proven"
    assert result.rejects == ((SUSPECT,),)


@pytest.mark.parametrize("text", ["3\n-3 -5\n", "2\n-3 -5000\n", "0\n\n"])
def test_an_input_that_breaks_the_layout_or_a_limit_is_not_fair(text):
    result = judged(gave("0"), (), text=text)
    assert result.witnesses[SUSPECT] is None
    assert result.fair == ()


@pytest.mark.parametrize("reference", [gave("7"), gave("IndexError", how="raised")])
def test_a_reference_that_disagrees_or_crashes_rules_the_input_out_and_does_not_accuse_gold(reference):
    result = judged(gave("0"), reference)
    assert result.fair == ()
    assert result.gold_suspect is None


def test_a_reference_that_gives_no_answer_rules_the_input_out():
    assert judged(gave("0"), (), unanswered=(0,)).fair == ()


def test_two_references_that_agree_against_gold_make_it_suspect():
    assert judged((), gave("7"), gave("7\n")).gold_suspect.agreed == "7"


@pytest.mark.parametrize(("pool", "tier"), [([], "suspected"), ([()], "suspected"), ([(), ()], "proven")])
def test_gold_needs_a_second_opinion_on_an_inferred_input(pool, tier):
    ruling = judged(gave("0"), *pool, standing="pool").witnesses[SUSPECT]
    assert ruling.tier == tier
    assert bool(ruling.oracle.caution) == (tier == "suspected")


def test_gold_alone_is_enough_on_an_input_that_the_tasks_validator_accepts():
    assert judged(gave("0"), validated=(0,)).witnesses[SUSPECT].basis == "contract"


@pytest.mark.parametrize(
    ("promise", "fields", "calls"),
    [
        ("It is guaranteed that an answer exists.", {}, range(10)),
        ("It is guaranteed that the numbers have no common divisor.", {}, [3]),
        ("It is guaranteed that the numbers have no common divisor.", {"validated": (1,)}, [1, 3]),
        ("", {"unanswered_by_gold": 2}, range(10)),
        ("", {"unanswered_by_gold": 5}, [3]),
    ],
)
def test_where_inputs_are_likely_to_be_invalid_only_a_witness_may_become_a_test(promise, fields, calls):
    job = jobs.JudgePrograms(
        statement=f"{promise}\n{STATEMENT}",
        known=[test["input"] for test in TESTS],
        readers=(),
        calls=[Call(arguments=f"2\n-1 {number}\n", gold=Observation(text=str(number))) for number in range(10)],
        differences=[gave("-1", call=3) + gave("-1", call=4)],
        list_fair=True,
        **fields,
    )
    assert [ruling.call for ruling in ProgramJudge().judge(job).fair] == list(calls)


def test_slow_rollouts_do_not_outvote_gold():
    result = judged(gave(TOO_SLOW), *[gave(TOO_SLOW)] * 4, standing="pool", validated=(0,))
    assert result.witnesses[SUSPECT].tier == "proven"
    assert result.gold_suspect is None


@pytest.mark.parametrize(
    ("gold", "given", "is_accused"),
    [("YES", "Yes", False), ("0.333333", "0.33333333", False), ("0.5", "0.6", True), ("1000000", "1000001", True)],
)
def test_a_difference_in_form_accuses_nobody(gold, given, is_accused):
    assert bool(judged(gave(given), (), gold=gold).witnesses[SUSPECT]) == is_accused


@pytest.mark.parametrize(
    ("sentence", "is_free"),
    [
        ("If there are several routes, print any of them.", True),
        ("In case of multiple answers, any will be accepted.", True),
        ("You may print the edges in any order.", True),
        ("If there are several answers, print the smallest.", False),
        ("In one move you can choose any stone.", False),
        ("You can print each letter in any case.", False),
        ("Do not print any spaces.", False),
    ],
)
def test_a_statement_that_leaves_the_answer_open_is_quoted(sentence, is_free):
    assert free_choice(task(statement=f"Find a route. {sentence}")) == (sentence if is_free else "")


def test_an_allowed_error_leaves_the_answer_open_only_under_an_exact_grader():
    fields = {"statement": "The absolute error may be 1e-6.", "tests": [case(1, output=0.5)]}
    assert free_choice(task(**fields))
    assert not free_choice(task(**fields, tolerance=1e-6))
    assert not free_choice(task(**fields, grader="apps"))


def bad_positions(reviewed):
    return [bad.positions for bad in reviewed.bad]


def test_sound_tests_have_no_fault():
    assert review_tests(jobs.ReviewTests(task=task())) == jobs.TestsReviewed()


def test_two_outputs_for_one_input_are_found_with_no_solution():
    reviewed = review_tests(jobs.ReviewTests(task=task(tests=[*TESTS, case(7, output=8)])))
    assert bad_positions(reviewed) == [(1, 4)]


@pytest.mark.parametrize(("lineages", "positions"), [((0, 1), [(2,)]), ((0, 0), [])])
def test_only_independent_solutions_contradict_a_test(lineages, positions):
    voters = [Voter(solution=at, standing="reference", lineage=lineage) for at, lineage in enumerate(lineages)]
    job = jobs.ReviewTests(task=task(), differences=[gave("4", call=2)] * 2, voters=voters)
    assert bad_positions(review_tests(job)) == positions


def test_a_validator_that_rejects_most_tests_is_not_believed():
    reviewed = review_tests(jobs.ReviewTests(task=task(), objections=("no", "no", "no", "")))
    assert not reviewed.validator_counts
    assert reviewed.bad == ()


def test_a_test_that_was_cut_short_is_suspected():
    tests = [*(case(*range(size)) for size in range(1, 12)), {"input": "90\n1 2 3 4 5 ...", "output": "90\n"}]
    [bad] = review_tests(jobs.ReviewTests(task=task(tests=tests))).bad
    assert bad.positions == (11,)
    assert bad.ruling.tier == "suspected"


def test_the_statement_must_show_every_counted_test_for_a_table_to_be_wrong():
    statement = f"{STATEMENT}Example\n```\n3\n3 9 -4\n```\ngives\n```\n9\n```"
    assert review_tests(jobs.ReviewTests(task=task(statement=statement, tests=TESTS[:1]))).all_shown
    assert not review_tests(jobs.ReviewTests(task=task(statement=statement))).all_shown


def test_a_statement_that_holds_gold_leaks():
    leaky = task(statement=STATEMENT + BY_LOOP, gold=Solution(source=BY_LOOP))
    assert review_tests(jobs.ReviewTests(task=leaky)).leak.tier == "proven"


@pytest.mark.parametrize(
    ("grader", "position", "counts"), [("tokens", 20, True), ("verl", 0, True), ("rllm", 20, False)]
)
def test_a_new_test_goes_where_its_grader_may_count_it(grader, position, counts):
    new = ProgramTest(**case(-1))
    repaired = with_tests(
        task(grader=grader, tests=[case(100, number) for number in range(20)]),
        [AddedTest(source=new.model_dump_json())],
    )
    assert repaired.tests[position] == new
    assert (position in repaired.counted) == counts
