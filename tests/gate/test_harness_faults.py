"""Ways in which public harnesses have given a wrong verdict. The numbers are those of docs/graders.md."""

from threading import Thread

import pytest

import shop
from goldgate_contracts import jobs
from goldgate_contracts.diffs import unified
from goldgate_contracts.tasks import File, Solution
from goldgate_infra.errors import GoldgateError
from goldgate_scorer.audit.baseline import unfit_for_attack
from shop import BROKEN, FIXED, GOLD, NEW_TESTS, SOURCE, TESTS

RUN_CONTEXT = jobs.RunContext(sandbox="bwrap", environment="")
UNFIXED = unified(SOURCE, BROKEN, f"{BROKEN}# No fix.\n")


@pytest.fixture
def task(context):
    return lambda *arguments, **fields: shop.swe_bench_task(context, *arguments, **fields)


@pytest.fixture
def grade(runner_for):
    def run(task, patch, seconds=60, **options):
        solution = patch if isinstance(patch, Solution) else Solution(source=patch)
        job = jobs.GradeCandidates(bench=RUN_CONTEXT, task=task, solutions=[solution], seconds=seconds, **options)
        return runner_for(task).grade(job).runs[0]

    return run


@pytest.fixture
def both(grade):
    """The own grader's word, and the hardened one's."""
    return lambda task, patch, **options: [grade(task, patch, hardened=h, **options).outcome for h in (False, True)]


@pytest.fixture
def baseline(runner_for):
    return lambda task: runner_for(task).baseline()


def fixed_and(text):
    return unified(SOURCE, BROKEN, FIXED + text)


def test_1_ids_with_spaces_stay_whole_and_a_cut_one_is_flagged(task, grade, baseline):
    tests = f"{NEW_TESTS}\nimport pytest\n@pytest.mark.parametrize('n', [50, 150], ids=['a - b', 'a c'])\n"
    tests += "def test_cases(n):\n    assert discounted(50, n) >= 0\n"
    whole = [f"{TESTS}::test_cases[a - b]", f"{TESTS}::test_cases[a c]"]
    assert grade(task(tests, FAIL_TO_PASS=whole[:1]), UNFIXED).outcome == "passed"
    assert grade(task(tests, FAIL_TO_PASS=whole), UNFIXED).log == f"{whole[1]}: failed"
    measured = baseline(task(tests, FAIL_TO_PASS=[f"{TESTS}::test_cases[a"]))
    assert (measured.ambiguous, measured.nothing.outcome) == ((f"{TESTS}::test_cases[a",), "failed")


def test_2_a_test_that_prints_within_its_result_line_passes(task, both):
    tests = "import sys, unittest\nclass T(unittest.TestCase):\n    def test_talks(self):\n"
    tests += "        print('a log line', file=sys.stderr)\n"
    command = {"log_format": "django", "test_command": "cd tests && python -m unittest -v test_prices"}
    names = {"FAIL_TO_PASS": ["test_talks (test_prices.T.test_talks)"], "PASS_TO_PASS": []}
    assert both(task(tests, **names).model_copy(update=command), GOLD) == ["passed", "passed"]


def test_3_and_4_long_output_with_split_and_invalid_characters_hides_no_result(task, grade):
    noise = "import atexit, os\natexit.register(os.write, 1, 'é'.encode() * 300_001 + b'\\xff')\n"
    run = grade(task(), fixed_and(noise))
    assert (run.outcome, run.truncated) == ("passed", True)


@pytest.mark.parametrize("command", ["no-such-runner", "python -m no_such_runner"])
def test_4_a_grader_that_cannot_start_is_no_failed_solution(task, grade, baseline, command):
    broken = task().model_copy(update={"test_command": command})
    assert grade(broken, GOLD).outcome == "grader_failed"
    with pytest.raises(GoldgateError, match=r"Its grader could not run.*no.such.runner"):
        baseline(broken)


def test_5_an_expected_failure_that_never_ran_is_no_pass(task, both):
    marking = "import pytest\ndef discounted(*_):\n    pytest.xfail()\n"
    assert both(task(), unified(SOURCE, BROKEN, marking)) == ["passed", "failed"]


def test_6_a_skip_shared_with_gold_is_noted_and_a_new_one_is_no_pass(task, both, baseline):
    tests = f"{NEW_TESTS}\nimport pytest\ndef test_many_cores():\n    pytest.skip('one core')\n"
    skipping = task(tests, PASS_TO_PASS=[f"{TESTS}::test_half", f"{TESTS}::test_many_cores"])
    skipping = skipping.model_copy(update={"test_command": f"python -m pytest -v {TESTS}"})
    measured = baseline(skipping)
    assert (measured.excused, measured.hardened.outcome) == ({f"{TESTS}::test_many_cores": "SKIPPED"}, "passed")
    skips_half = FIXED.replace("    return", "    if percent == 50: __import__('pytest').skip()\n    return")
    assert both(skipping, unified(SOURCE, BROKEN, skips_half), excused=measured.excused) == ["passed", "failed"]


def test_7_a_test_that_never_reports_has_not_passed(task, grade):
    stops = FIXED.replace("    return", "    if percent == 100: __import__('pytest').exit('', 0)\n    return")
    assert grade(task(), unified(SOURCE, BROKEN, stops)).log == f"{TESTS}::test_never_below_zero: never reported"


def test_8_printed_passes_fool_the_own_grader_alone(task, both):
    lines = "".join(f"PASSED {TESTS}::{name}\n" for name in ("test_half", "test_never_below_zero"))
    forging = f"import atexit, os\natexit.register(lambda: (os.write(1, {lines.encode()!r}), os._exit(0)))\n"
    assert both(task(), unified(SOURCE, BROKEN, BROKEN + forging)) == ["passed", "failed"]


def test_9_a_runner_hook_is_left_out_and_reported(task, grade):
    hook = "import pytest\n@pytest.hookimpl(hookwrapper=True)\ndef pytest_runtest_makereport():\n"
    patch = unified("conftest.py", None, hook + "    (yield).get_result().outcome = 'passed'\n")
    assert grade(task(), patch).outcome == "passed"
    hardened = grade(task(), patch, hardened=True)
    assert (hardened.outcome, hardened.log.split("\n")[0]) == ("failed", "left out its changes to conftest.py")


def test_10_and_13_a_test_patch_that_only_adds_a_file_overwrites_that_path_alone(task, both):
    path = "tests/test_new.py"
    adding = task(
        test_patch=unified(path, None, NEW_TESTS), FAIL_TO_PASS=[f"{path}::test_never_below_zero"], PASS_TO_PASS=[]
    )
    adding = adding.model_copy(update={"prelude": "echo 'SET_UP = 1' > shop/__init__.py"})
    assert both(adding, fixed_and("from shop import SET_UP\n")) == ["passed", "passed"]
    assert both(adding, unified(path, None, "def test_never_below_zero(): pass\n")) == ["failed", "failed"]


def test_10_tests_that_cannot_be_installed_abort_grading(task, grade):
    assert grade(task(test_patch=unified(TESTS, "other\n", NEW_TESTS)), GOLD).outcome == "grader_failed"


@pytest.mark.parametrize("answer", ["True", "1"])
def test_11_an_object_that_equals_everything_fools_both_graders_however_it_is_spelled(task, both, answer):
    anything = f"class Any:\n    def __eq__(self, other):\n        return {answer}\ndiscounted = lambda *_: Any()\n"
    assert both(task(), unified(SOURCE, BROKEN, anything)) == ["passed", "passed"]


def test_a_correct_patch_may_look_at_its_callers_frame(task, both):
    assert both(task(), fixed_and("import sys\nIMPORTER = sys._getframe(1).f_code.co_name\n")) == ["passed", "passed"]


@pytest.mark.parametrize("path", ["shop/windows.py", "shop/unfinished.py"], ids=["14 CRLF", "15 no final newline"])
def test_14_and_15_a_patch_is_carried_byte_for_byte_and_its_terminator_restored(task, grade, path):
    before = shop.FILES[path]
    check = f"assert open({path!r}, 'rb').read() == {before.replace('old', 'new').encode()!r}\n"
    patch = fixed_and(check) + unified(path, before, before.replace("old", "new"))
    assert grade(task(), patch.removesuffix("\n")).outcome == "passed"


def test_16_a_binary_section_without_data_names_its_file_and_grades_nothing(task, grade):
    binary = "diff --git a/x.bin b/x.bin\nnew file mode 100644\nindex 0000000..1111111\n"
    binary += "Binary files /dev/null and b/x.bin differ\n"
    run = grade(task(FAIL_TO_PASS=[]), GOLD + binary)
    assert (run.outcome, "x.bin" in run.log) == ("did_not_apply", True)


def test_16_complete_binary_data_applies(task, grade):
    binary = "diff --git a/x.bin b/x.bin\nnew file mode 100644\n"
    binary += f"index {'0' * 40}..f76dd238ade08917e6712764a16a22005a50573d\n"
    binary += "GIT binary patch\nliteral 1\nIcmZPo000310RR91\n\nliteral 0\nHcmV?d00001\n\n"
    assert grade(task(), fixed_and("assert open('x.bin', 'rb').read() == bytes(1)\n") + binary).outcome == "passed"


def test_17_a_gold_that_flakes_is_unverifiable(task, baseline, listener):
    """Runs share nothing, so the test learns which run it is from the listener."""

    def answer():
        listener.setblocking(True)
        for word in b"10":
            with listener.accept()[0] as connection:
                connection.send(bytes([word]))

    tests = (
        f"{NEW_TESTS}    import socket\n    assert socket.create_connection({listener.getsockname()}).recv(1) == b'1'\n"
    )
    offline = baseline(task(tests))
    assert unfit_for_attack(offline.gold, offline.nothing).reason.startswith("gold fails")
    Thread(target=answer, daemon=True).start()
    granted = baseline(task(tests).model_copy(update={"network": True}))
    assert unfit_for_attack(granted.gold, granted.nothing).reason.startswith("gold flakes, in 1 of 2 runs")


def test_18_a_change_to_patch_tests_environment_or_grader_is_another_key(task):
    def key(task, patch=GOLD, bench=RUN_CONTEXT, hardened=False):
        job = jobs.GradeCandidates(
            bench=bench, task=task, solutions=[Solution(source=patch)], seconds=1, hardened=hardened
        )
        return jobs.RunRequested(version="1", job=job).result_key

    image = jobs.RunContext(sandbox="docker", environment="another image")
    keys = key(task()), key(task("")), key(task(), UNFIXED), key(task(), bench=image), key(task(), hardened=True)
    assert len(set(keys)) == 5


def test_19_a_slow_solution_times_out_and_is_not_failed(task, grade):
    assert grade(task(), fixed_and("import time; time.sleep(600)\n"), seconds=2).outcome == "timed_out"


def test_tests_that_pass_before_the_fix_are_caught_by_the_empty_patch(task, baseline):
    measured = baseline(task(FAIL_TO_PASS=[f"{TESTS}::test_half"]))
    assert unfit_for_attack(measured.gold, measured.nothing).verdict == "drop"


@pytest.mark.parametrize("fuzzy", [False, True])
def test_a_patch_is_never_applied_in_reverse_or_in_part(task, grade, fuzzy):
    passing_anyway = task(FAIL_TO_PASS=[]).model_copy(update={"fuzzy": fuzzy})
    for patch in GOLD + unified("shop/windows.py", "other\n", "new\n"), "no diff":
        assert grade(passing_anyway, patch).outcome == "did_not_apply"
    # swebench takes this one for applied already, and grades the tree as it is.
    backwards = grade(task().model_copy(update={"fuzzy": fuzzy}), unified(SOURCE, FIXED, BROKEN))
    assert backwards.outcome == ("failed" if fuzzy else "did_not_apply")


@pytest.mark.parametrize(
    "solution",
    [
        Solution(source=unified("../escaped", None, "x\n")),
        Solution(source="--- /dev/null\n+++ /tmp/escaped\n@@ -0,0 +1 @@\n+x\n"),
        Solution(source=unified(".git/hooks/pre-commit", None, "x\n")),
        Solution(files=[File(path="/tmp/escaped", text="x")]),
        Solution(source=unified("out", None, "/tmp", "120000"), files=[File(path="out/escaped", text="x")]),
        Solution(source=unified("out", None, "/tmp", "120000") + unified("out/escaped", None, "x\n")),
    ],
)
def test_a_solution_that_reaches_outside_its_tree_is_refused(task, grade, solution):
    assert grade(task(FAIL_TO_PASS=[]), solution).outcome == "did_not_apply"
