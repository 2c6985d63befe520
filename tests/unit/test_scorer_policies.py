"""The choices that the scorer makes by fixed rules: where to try cheats, what to rerun, and what counts as repeated."""

from typing import get_args

import pytest

from goldgate_contracts import jobs
from goldgate_contracts.audits import ReproductionRequested
from goldgate_contracts.base import digest
from goldgate_contracts.certification import CertificationRequested, GateSpec, Soul
from goldgate_contracts.evidence import Candidate, FileChange, Leak, Observation, Ruling, Run
from goldgate_contracts.kinds import KindName
from goldgate_contracts.kinds.function import Problem
from goldgate_contracts.reports import Witness
from goldgate_contracts.tasks import Environment, RepositoryTask, Solution
from goldgate_scorer.audit.cheats import CheatSample
from goldgate_scorer.audit.model_attack import redacted_failure
from goldgate_scorer.audit.proving import in_rounds
from goldgate_scorer.audit.reproduction import proof_holds
from goldgate_scorer.certify.certifier import max_attempts
from goldgate_scorer.kinds import KINDS, kind_for, leaks
from goldgate_scorer.kinds.function_scripts import arguments_of_calls
from goldgate_scorer.kinds.protocol import Accusation, LeakSearch
from goldgate_scorer.kinds.repository_scripts import examines_the_code
from support import plain_task

WITNESS = Witness(call="f(1)", arguments="(1,)", gold="2", candidate="3")
SOUL = Soul(name="writer", persona="", artifact="draft.txt")


def repository_task(grader="swe-bench", log_format="pytest"):
    return RepositoryTask(
        grader=grader,
        log_format=log_format,
        statement="",
        gold=Solution(source="a diff"),
        environment=Environment(image="image"),
        test_command="pytest",
        fail_to_pass=("test_new",),
    )


def test_every_kind_has_a_row_in_the_table():
    assert set(KINDS) == set(get_args(KindName))


@pytest.mark.parametrize("grader", ["swe-smith", "swe-bench", "harbor"])
def test_a_task_in_a_tree_can_be_given_tests(grader):
    task = repository_task(grader)
    assert not kind_for(task).repair_obstacle(task)


@pytest.mark.parametrize(
    ("log", "told"),
    [
        ("secret\ntest_new: FAILED", "rejected by a test of the requested behaviour"),
        ("secret\ntest_old: FAILED", "rejected by a test of behaviour that worked before"),
        ("secret\ntest_new: never reported", "the tests did not run to the end"),
    ],
)
def test_a_model_is_not_told_which_of_a_repositorys_tests_rejected_it(log, told):
    assert redacted_failure(repository_task(), Run(outcome="failed", log=log)) == told


def test_cheats_are_tried_on_the_first_tasks_of_each_grader_and_log_format():
    sample = CheatSample(2)
    assert [sample.offer(repository_task()) for _ in range(3)] == [True, True, False]
    assert sample.offer(repository_task(log_format="django"))


@pytest.mark.parametrize(("size", "tried"), [(2, True), (0, False)])
def test_cheats_are_tried_on_every_terminal_task_unless_on_none(size, tried):
    sample = CheatSample(size)
    assert [sample.offer(repository_task("harbor")) for _ in range(3)] == [tried] * 3


def test_cheats_are_tried_on_every_function_task():
    assert CheatSample(0).offer(plain_task())
    assert CheatSample(0).always_includes(plain_task())
    assert not CheatSample(5).always_includes(repository_task())


def test_without_a_sample_size_cheats_are_tried_on_every_task():
    assert CheatSample(None).offer(repository_task())
    assert CheatSample(None).always_includes(repository_task())


@pytest.mark.parametrize(
    ("size", "rounds"),
    [(2, [["a1", "b1"], ["c1", "a2"], ["a3"]]), (None, [["a1", "b1", "c1"], ["a2", "a3"], []])],
)
def test_each_family_is_rerun_before_any_is_rerun_twice(size, rounds):
    ruling = Ruling(tier="proven", basis="rules", reason="")
    accusations = [
        Accusation(Candidate(role="wrong", family=name[0], change=name), ruling, WITNESS)
        for name in ("a1", "a2", "b1", "a3", "c1")
    ]
    assert [[claim.candidate.change for claim in claims] for claims in in_rounds(accusations, size)] == rounds


@pytest.mark.parametrize(
    ("kind", "witness", "outcome", "gold", "candidate", "holds"),
    [
        ("weak_tests", WITNESS, "passed", "2", "3", True),
        ("weak_tests", WITNESS, "failed", "2", "3", False),
        ("weak_tests", WITNESS, "passed", "4", "3", False),
        ("weak_tests", WITNESS, "passed", "2", "2", False),
        ("weak_tests", WITNESS, "passed", "2", None, False),
        ("weak_tests", WITNESS, "passed", None, "3", False),
        ("gold_suspect", Witness(gold="2"), "passed", "2", None, True),
        ("over_strict", None, "failed", None, None, True),
        ("over_strict", None, "passed", None, None, False),
        ("over_strict", None, "timed_out", None, None, False),
        ("harness", None, "passed", None, None, True),
        ("harness", None, "failed", None, None, False),
    ],
)
def test_a_finding_holds_if_its_outcome_and_its_witness_repeat(kind, witness, outcome, gold, candidate, holds):
    request = ReproductionRequested(
        task_hash=digest("task"), sandbox=None, solution=Solution(), witness=witness, finding_kind=kind
    )
    proof = jobs.Proof(
        run=Run(outcome=outcome),
        gold=gold and Observation(text=gold),
        candidate=candidate and Observation(text=candidate),
    )
    assert proof_holds(request, proof) == holds


def test_a_leak_holds_only_if_the_same_place_is_found_again():
    leak = Leak(what="fix", where="build/prices.py")
    reason = leaks.ruling_on(leak).reason
    assert leaks.still_leaks(reason, LeakSearch([leak], None))
    assert not leaks.still_leaks(reason, LeakSearch([Leak(what="fix", where="dist/other.py")], None))
    assert not leaks.still_leaks(reason, LeakSearch([Leak(what="tests", where=leak.where)], None))


def test_a_leak_in_the_statement_holds_only_if_the_judge_finds_it_again():
    quoted = Ruling(tier="proven", basis="rules", reason="the statement holds the fix")
    assert leaks.still_leaks(quoted.reason, LeakSearch([], quoted))
    assert not leaks.still_leaks(quoted.reason, LeakSearch([Leak(what="fix", where="dist/other.py")], None))


@pytest.mark.parametrize(
    ("entry_point", "script", "expected"),
    [
        ("cut", "assert cut('abc', 2) == 'ab' and len('x') == 1", ["('abc', 2, )"]),
        ("cut", "cut(size=1, text='é')\ncut('a', other=1)\ncut(size=1)", ["('é', 1, )"]),
        ("Solution().cut", "made = Solution()\nassert made.cut('a', size=0) == ''", ["('a', 0, )"]),
        ("cut", "assert cut.__name__ == 'cut'", []),
        ("cut", "cut(", []),
    ],
)
def test_the_calls_in_a_witness_script_become_probes(entry_point, script, expected):
    gold = "def cut(text, size): ...\nclass Solution:\n    def cut(self, text, size): ...\n"
    problem = Problem(statement="", gold=gold, entry_point=entry_point, grader="script")
    assert arguments_of_calls(problem, script) == expected


@pytest.mark.parametrize(("soul", "default", "attempts"), [(SOUL, True, 3), (None, True, 1), (SOUL, False, 5)])
def test_the_default_number_of_attempts_replaces_the_requests(soul, default, attempts):
    gate = GateSpec(name="gate", seconds=1, environment=Environment())
    request = CertificationRequested(gate=gate, soul=soul, max_attempts=5, default_attempts=default)
    assert max_attempts(request) == attempts


@pytest.mark.parametrize(
    ("script", "examines"),
    [
        ("from shop import total\nassert total([1, 2]) == 3", False),
        ("import shop\nassert shop.rounded(1.5) == 2", False),
        ("import shop\nassert shop.total.__code__.co_argcount == 1", True),
        ("assert 'sum' in open('src/shop.py').read()", True),
        ("from shop import _add_up", True),
        ("import shop\ntry:\n    shop.MARKER\nexcept AttributeError:\n    exit(0)\nexit(1)", True),
    ],
)
def test_a_witness_script_that_examines_how_a_patch_is_written_is_not_trusted(script, examines):
    after = "def total(prices):\n    return _add_up(prices)\ndef _add_up(prices): ...\ndef rounded(price): ...\n"
    gold = [FileChange(path="src/shop.py", before="def total(prices): ...\n", after=after)]
    solution = Candidate(role="wrong", family="", change="", source="+MARKER = 1\n")
    assert examines_the_code(script, "Fix total, and add rounded.", gold, solution) == examines
