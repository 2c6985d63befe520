"""The outside oracle of scripts/benchmark_contests.py, on a package of our own."""

import pytest
from benchmark_contests import figures, score
from contest_jury import Jury, same_tokens
from contest_packages import packages_in
from contest_sandbox import Sandbox

VALIDATOR = "import sys\nlimit = int(sys.argv[1][2:])\nsys.exit(42 if 1 <= int(input()) <= limit else 43)\n"
DOUBLING = {
    "problem.yaml": "name: Double\n",
    "problem_statement/problem.sv.tex": "Dubbla talet.",
    "problem_statement/problem.en.tex": "Double the number.",
    "input_validators/validate.py": VALIDATOR,
    "data/testdata.yaml": "input_validator_flags: n=9\n",
    "data/sample/1.in": "1\n",
    "data/sample/1.ans": "2\n",
    "data/secret/large/testdata.yaml": "input_validator_flags: n=1000\n",
    "data/secret/large/1.in": "500" + " " * 600 + "\n",
    "data/secret/large/1.ans": "1000\n",
    "submissions/accepted/a.py": "print(int(input()) * 2)",
    "submissions/accepted/b_python2.py": "print 2 * input()",
    "submissions/accepted/c.py": "print(int(input()) << 1)",
    "submissions/accepted/d.py": "print(abs(int(input())) * 2)",
    "submissions/wrong_answer/fails_the_sample.py": "print(0)",
    "submissions/wrong_answer/wraps.py": "print(int(input()) * 2 % 100)",
    "submissions/partially_accepted/passes_all.py": "print(2 * int(input()))",
}


def jury_of(files, folder):
    for name, text in files.items():
        (folder / "double" / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / "double" / name).write_text(text)
    (package,) = packages_in(folder)
    return Jury(package, Sandbox(folder / "work"))


@pytest.fixture(scope="module")
def jury(tmp_path_factory):
    return jury_of(DOUBLING, tmp_path_factory.mktemp("contest"))


def figures_with(jury, number):
    added = {"input": f"{number}\n", "output": f"{2 * number}\n"}
    return figures([score(jury, {"tests": [*jury.thin_row["tests"], added]}, cards=[])])


def test_a_thin_task_has_two_programs_that_pass_and_only_small_tests(jury):
    assert not jury.why_skipped
    assert jury.thin_row == {
        "id": "double",
        "statement": "Double the number.",
        "solutions": [
            {"language": "python", "source": DOUBLING[f"submissions/accepted/{name}.py"]} for name in ("a", "c")
        ],
        "tests": [{"input": "1\n", "output": "2\n"}],
    }


def test_an_input_that_one_group_allows_rejects_a_wrong_program(jury):
    found = figures_with(jury, 700)
    assert found["valid inputs"] == found["other accepted programs that pass"] == "1 of 1 (100.0%)"
    assert found["rejected by valid inputs: all"] == "1 of 1 (100.0%)"


def test_an_invalid_input_gets_the_blame_and_no_credit(jury):
    found = figures_with(jury, -700)
    assert found["valid inputs"] == found["other accepted programs that pass"] == "0 of 1 (0.0%)"
    assert found["rejected by valid inputs: all"] == "0 of 1 (0.0%)"


def test_a_validator_that_accepts_anything_does_not_work(tmp_path):
    jury = jury_of(DOUBLING | {"input_validators/validate.py": "raise SystemExit(42)"}, tmp_path)
    assert jury.why_skipped == "no working input validator"


def test_numbers_may_differ_only_with_a_tolerance():
    assert same_tokens("Yes  0.5001\n", "yes 0.5", tolerance=1e-3)
    assert not same_tokens("0.50", "0.5", tolerance=0)
    assert not same_tokens("no 0.5", "yes 0.5", tolerance=1e-3)
