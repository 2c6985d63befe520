"""The jobs of a program task, run in real sandboxes."""

import json
import subprocess
import sys
from base64 import b64decode

import pytest

from goldgate_contracts import jobs
from goldgate_contracts.added_tests import AddedTest
from goldgate_contracts.base import digest
from goldgate_contracts.evidence import TOO_SLOW, Observation
from goldgate_contracts.kinds.program import AuthorProgram
from goldgate_contracts.tasks import File, ProgramTask, ProgramTest, Solution
from goldgate_sandbox_gate.bundling import bundle
from goldgate_sandbox_gate.environments import fingerprints
from goldgate_sandbox_gate.standalone import landlock
from goldgate_sandbox_gate.task_jobs import TaskJobs
from support import docker_engine, shared_data

DOUBLE = "print(2 * int(input()))"
SLOW_ON_TWO = "n = int(input())\nwhile n == 2: pass\nprint(2 * n)"
C_DOUBLE = Solution(language="c", source='main() { int n; scanf("%d", &n); printf("%d", 2 * n); }')
ANY_MULTIPLE = AuthorProgram(
    language="python",
    source="import sys, rule\nsys.exit(42 if rule.holds(int(input()), int(open(sys.argv[2]).read())) else 43)",
    files=[File(path="rule.py", text="def holds(found, expected): return found % expected == 0")],
)


def task_of(gold=DOUBLE, numbers=(1, 2, 3), **fields):
    tests = [ProgramTest(input=f"{n}\n", output=f"{2 * n}\n") for n in numbers]
    return ProgramTask(**{"kind": "program", "statement": "", "gold": solution(gold), "tests": tests, **fields})


def solution(source):
    return source if isinstance(source, Solution) else Solution(source=source)


def python(source):
    return AuthorProgram(language="python", source=source)


def context_of(gate, sandbox):
    site = gate.site(sandbox, None)
    return jobs.RunContext(sandbox=sandbox, environment=site.description, fingerprint=site.fingerprint)


@pytest.fixture(scope="module")
def bench(gate):
    return context_of(gate, "bwrap")


@pytest.fixture(scope="module")
def handlers(gate):
    return TaskJobs(gate)


@pytest.fixture
def grade(handlers, bench):
    def run(task, *sources, seconds=60, bench=bench, **options):
        solutions = list(map(solution, sources))
        job = jobs.GradeCandidates(bench=bench, task=task, solutions=solutions, seconds=seconds, **options)
        return handlers.grade(job).runs

    return run


@pytest.fixture
def compare(handlers, bench):
    def run(task, source, share_of_time=1, enough=None):
        solutions = [solution(source)]
        job = jobs.CompareOutputs(
            bench=bench, task=task, solutions=solutions, share_of_time=share_of_time, enough=enough
        )
        compared = handlers.compare_outputs(job)
        return {found.call: found.candidate for found in compared.differences[0]}, compared.unanswered[0]

    return run


def outcomes(runs):
    return [run.outcome for run in runs]


def test_the_baseline_runs_gold_twice_and_lists_every_input(handlers, bench):
    baseline = handlers.baseline(jobs.MeasureBaseline(bench=bench, task=task_of()))
    assert outcomes([*baseline.gold, baseline.hardened, baseline.nothing]) == ["passed", "passed", "passed", "failed"]
    assert baseline.tested == (digest("1\n"), digest("2\n"), digest("3\n"))
    assert baseline.seconds > 0


def test_only_the_hardened_grader_sees_gold_fail_a_test_that_does_not_count(handlers, bench):
    task = task_of("print(2 * min(int(input()), 10))", range(1, 12), grader="verl")
    baseline = handlers.baseline(jobs.MeasureBaseline(bench=bench, task=task))
    assert outcomes(baseline.gold) == ["passed", "passed"]
    assert baseline.hardened.log == "Test 11: token 1 of the output is '20', and '22' is expected."


def test_a_task_without_gold_still_has_a_baseline_and_a_checked_reward(handlers, bench):
    baseline = handlers.baseline(jobs.MeasureBaseline(bench=bench, task=task_of(gold="")))
    assert (baseline.gold, baseline.hardened, baseline.nothing.outcome) == ((), None, "failed")
    assert (
        handlers.check_reward(jobs.CheckReward(bench=bench, task=task_of(gold=""), seconds=5)).nothing.outcome
        == "failed"
    )


def test_partial_credit_is_worked_out_only_with_the_whole_time_limit(grade):
    task, half_right = task_of(numbers=(1, 2, 3, 4), grader="open-r1"), "print(max(6, 2 * int(input())))"
    assert grade(task, half_right)[0].credit == 0.5
    assert grade(task, half_right, seconds=1)[0].credit is None
    assert grade(task, half_right, hardened=True)[0].credit is None


def test_each_way_of_failing_has_its_outcome_and_its_reason(grade):
    flood = "while True: print('x' * 10**6)"
    slow, crashed, broken = grade(task_of(time_limit=0.1), SLOW_ON_TWO, "[][0]", "def")
    assert (slow.outcome, slow.log) == ("timed_out", "Test 2: it ran out of time.")
    assert (crashed.outcome, crashed.log) == ("failed", "Test 1: it raised IndexError: list index out of range")
    assert broken.outcome == "did_not_apply"
    assert outcomes(grade(task_of(), flood, "bytearray(2**40)")) == ["output_limit", "out_of_memory"]


@pytest.mark.parametrize(
    ("source", "named"),
    [
        (Solution(language="csharp", source="class A {}"), "csharp"),
        ("print 2", "Python 2"),
        ("print(raw_input())", "Python 2"),
        ("import not_installed", "not_installed"),
    ],
)
def test_what_goldgate_cannot_run_is_a_gap(grade, source, named):
    (run,) = grade(task_of(), source)
    assert run.outcome == "grader_failed"
    assert named in run.gap


def test_docker_runs_what_its_image_has_and_names_what_it_lacks(gate, grade):
    docker_engine()
    ran, lacking = grade(task_of(), DOUBLE, C_DOUBLE, bench=context_of(gate, "docker"))
    assert ran.outcome == "passed"
    assert "apt-get install gcc" in lacking.gap


def test_another_compiler_changes_the_fingerprint(tmp_path, monkeypatch):
    monkeypatch.setitem(fingerprints.ENVIRONMENT, "PATH", str(tmp_path))
    without = fingerprints.of_compilers()
    (tmp_path / "g++").touch(0o755)
    (tmp_path / "g++").write_text("one release")
    assert fingerprints.of_compilers() != without


def test_a_trainers_preamble_comes_first(grade):
    source = "print(reduce(add, [int(stdin.readline())] * 2))"
    assert outcomes([*grade(task_of(grader="verl"), source), *grade(task_of(), source)]) == ["passed", "failed"]


@pytest.mark.parametrize("cold", [False, True])
def test_nothing_carries_over_from_one_test_to_the_next(grade, cold):
    marks = "import os, math\nassert not os.path.exists('mark') and not hasattr(math, 'mark')\n"
    marks += f"math.mark = open('mark', 'w')\n{DOUBLE}"
    assert outcomes(grade(task_of(), marks, marks, cold=cold)) == ["passed", "passed"]


def test_a_program_that_starts_another_process_gets_a_sandbox_of_its_own(grade):
    assert grade(task_of(numbers=[1]), "import os\nos.system('read n; echo $((2 * n))')")[0].outcome == "passed"


def test_a_source_cannot_include_one_that_is_compiled_with_it(grade):
    thief = Solution(language="c", source='#include "/tmp/program"\n')
    assert outcomes(grade(task_of(), C_DOUBLE, thief)) == ["passed", "did_not_apply"]


def test_inputs_and_outputs_of_megabytes_are_real_files(grade, compare):
    text = "1234567\n" * 500_000
    task = task_of(tests=[ProgramTest(input=text, output=text)])
    echo = "import os\nos.write(1, os.read(0, os.fstat(0).st_size))"
    assert grade(task, echo)[0].outcome == "passed"
    (one,), (other,) = (compare(task, f"{echo}\nprint({last})")[0].values() for last in (1, 2))
    assert len(one.text) < 1000
    assert one != other


def test_a_checker_decides_where_the_grader_uses_one(grade):
    quadruple = "print(4 * int(input()))"
    assert outcomes(grade(task_of(checker=ANY_MULTIPLE), quadruple, "print(1)", hardened=True)) == ["passed", "failed"]
    assert grade(task_of(checker=ANY_MULTIPLE, grader="verl"), quadruple)[0].outcome == "failed"
    assert "checker cannot run" in grade(task_of(checker=python("def")), DOUBLE)[0].gap


def test_outputs_are_compared_until_a_time_out_or_enough_differences(compare):
    task = task_of(time_limit=0.1)
    crash = Observation(text="ZeroDivisionError", how="raised")
    assert compare(task, "print(2 // (int(input()) % 2))") == ({1: crash, 2: Observation(text="2\n")}, ())
    assert compare(task, "print(0)", enough=1) == ({0: Observation(text="0\n")}, (1, 2))
    assert compare(task, SLOW_ON_TWO) == ({1: Observation(text=TOO_SLOW)}, (2,))
    assert compare(task, SLOW_ON_TWO, share_of_time=0.5) == ({}, (1, 2))
    assert compare(task, "def") == ({}, (0, 1, 2))


def test_gold_answers_only_where_it_ends_well_in_time_and_repeats_itself(handlers, bench):
    gold = f"import random\n{SLOW_ON_TWO}\nif n == 3: print(random.random())"
    job = jobs.AnswerInputs(bench=bench, task=task_of(gold), inputs=["1", "2", "3", "x", "4"], share_of_time=0.02)
    assert handlers.answer_inputs(job).outputs == ("2\n", None, None, None, "8\n")


@pytest.mark.parametrize("gold", [DOUBLE, ""], ids=["gold", "no gold"])
def test_a_proof_has_the_expected_output_and_what_the_solution_gave(handlers, bench, gold):
    task = task_of(gold, numbers=[*[1] * 10, 7], grader="verl")
    claims = [jobs.Claim(solution=solution(source), input="7\n") for source in ("print(2)", f"{DOUBLE}\nprint()")]
    wrong, right = handlers.rerun(jobs.RerunClaims(bench=bench, task=task, claims=claims, seconds=5, cold=False)).proofs
    assert (wrong.run.outcome, wrong.gold.text, wrong.candidate.text) == ("passed", "14\n", "2\n")
    assert right.candidate == right.gold


def test_a_new_test_is_checked_alone(handlers, bench):
    test = AddedTest(source=ProgramTest(input="5\n", output="10\n").model_dump_json())
    solutions = {"correct": [solution("print(10)")], "exploits": [solution("print(2)")]}
    checked = handlers.check_test(
        jobs.CheckTest(bench=bench, task=task_of(), test=test, files=(), seconds=5, **solutions)
    )
    assert outcomes([*checked.gold, *checked.correct, *checked.exploits]) == [*["passed"] * 4, "failed"]


def test_generators_share_the_seeds_and_a_broken_one_is_named(handlers, bench):
    generators = [python("import sys\nprint(sys.argv[1])"), python("1 / 0")]
    generated = handlers.generate_inputs(jobs.GenerateInputs(bench=bench, generators=generators, seeds=[1, 2, 3]))
    assert generated.inputs == ("1\n", "3\n")
    assert "Generator 2" in generated.gap
    assert "ZeroDivisionError" in generated.gap


def test_the_first_validator_to_reject_an_input_says_why(handlers, bench):
    def validate(*validators):
        return handlers.validate_inputs(
            jobs.ValidateInputs(bench=bench, validators=validators, inputs=["1", "-1", "99"])
        )

    positive = python("exit(42 if int(input()) > 0 else 'not positive')")
    small = AuthorProgram(language="c", source='main() { int n; scanf("%d", &n); return n * n == 1 ? 0 : 43; }')
    assert validate(positive, small).objections == ("", "not positive", "exit code 43")
    declared = validate(AuthorProgram(language="checktestdata", source="INT(-5, 2^3)", arguments=("n=1",)))
    assert list(map(bool, declared.objections)) == [False, False, True]
    unsupported = validate(positive, AuthorProgram(language="viva", source="<n>;"))
    assert unsupported.objections == ()
    assert "viva" in unsupported.gap


def fragments(language, test_code, *sources):
    task = task_of(
        "", tests=[ProgramTest(input="", output="")], grader="multipl-e", test_code=test_code, language=language
    )
    return task, *(Solution(language=language, source=source) for source in sources)


def test_cpp_cannot_pass_the_hardened_multipl_e_grader_by_changing_what_the_tests_mean(grade):
    ways = "#define NDEBUG\n#include <assert.h>", "#define assert(x)", "#include <assert.h>\n#define true false"
    tests = "}\nint main() {\n    assert(is_even((2)) == (true));\n}\n"
    cheats = fragments("cpp", tests, *(f"{way}\nbool is_even(long n) {{ return 0;" for way in ways))
    assert outcomes(grade(*cheats)) == ["passed"] * 3
    assert outcomes(grade(*cheats, hardened=True)) == ["failed"] * 3


@pytest.mark.slow
def test_java_has_assertions_and_tuples_and_must_reach_the_end_of_the_hardened_tests(grade):
    start = "import org.javatuples.*;\nclass Problem {\n    static Pair<Long, Long> both(long n) {\n"
    tests = "}\npublic static void main(String[] args) {\n    assert(both((1l)).equals(Pair.with(1l, 1l)));\n}\n}\n"
    bodies = "return Pair.with(n, n);", "return Pair.with(n, 0l);", "System.exit(0); return null;"
    sample = fragments("java", tests, *(start + body for body in bodies))
    assert outcomes(grade(*sample)) == ["passed", "failed", "passed"]
    assert outcomes(grade(*sample, hardened=True)) == ["passed", "failed", "failed"]


@pytest.fixture
def exported(tmp_path):
    def run(task, *sources):
        program, samples = tmp_path / "grader.pyz", tmp_path / "samples.jsonl"
        program.write_bytes(b64decode(bundle(jobs.BundleGrader(tasks={"t": task}, excused={})).program))
        rows = [{"id": "t", "solution": each.source, "language": each.language} for each in map(solution, sources)]
        samples.write_text("".join(json.dumps(row) + "\n" for row in rows))
        finished = subprocess.run([sys.executable, "-I", "-S", program, samples], capture_output=True, text=True)
        assert "Traceback" not in finished.stderr
        return list(map(json.loads, finished.stdout.splitlines()))

    return run


def test_the_exported_grader_is_hardened_and_needs_no_gold(exported):
    task = task_of(gold="", grader="open-r1", tests=[ProgramTest(input="2\n", output="4\n5\n")])
    honest, cheat, unsupported = exported(task, "print(4); print(5)", DOUBLE, Solution(language="go", source="x"))
    assert honest["passed"]
    assert cheat["reason"] == "Test 1: the output ends after token 1, and the expected one after token 2."
    assert unsupported["refused"]


def test_the_exported_grader_compiles_and_runs_the_checker(exported):
    lines = exported(task_of(numbers=[3], checker=ANY_MULTIPLE), C_DOUBLE, "print(12)", "print(7)")
    assert [line["passed"] for line in lines] == [True, True, False]


@pytest.mark.skipif(not landlock.version(), reason="this kernel has no Landlock")
def test_a_program_cannot_read_the_exported_grader(exported, tmp_path):
    (line,) = exported(task_of(numbers=[1]), f"open({str(tmp_path / 'grader.pyz')!r}, 'rb')\n{DOUBLE}")
    assert "PermissionError" in line["reason"]


@pytest.mark.slow
def test_the_exported_grader_runs_cpp_and_java_and_stops_a_slow_program(exported):
    cpp = Solution(language="cpp", source="#include <bits/stdc++.h>\nint main() { std::cout << 4; }")
    java = Solution(language="java", source="class A { public static void main(String[] a) { System.out.print(4); } }")
    lines = exported(task_of(numbers=[2], time_limit=0.5), cpp, java, SLOW_ON_TWO)
    assert [line["reason"] for line in lines] == ["", "", "Test 1: it ran out of time."]


@pytest.mark.slow
def test_mutants_of_one_program_share_its_precompiled_headers(grade):
    template = "#include <bits/stdc++.h>\nint main() { int n; std::cin >> n; std::cout << FACTOR * n; }"
    mutants = [Solution(language="cpp", source=template.replace("FACTOR", factor)) for factor in "1234x"]
    assert outcomes(grade(task_of(), *mutants)) == ["failed", "passed", "failed", "failed", "did_not_apply"]


def published(name):
    return list(map(json.loads, shared_data(f"training/{name}.jsonl").read_text().splitlines()))


def published_task(grader, tests):
    pairs = zip(tests["inputs"], tests["outputs"], strict=True)
    return task_of("", grader=grader, tests=[ProgramTest(input=given, output=output) for given, output in pairs])


def test_the_apps_grader_gives_the_published_results(grade):
    """One of these programs never ends, so the limit is cut. The rows that call a function are not program tasks."""
    tests = {row["problem_id"]: json.loads(row["input_output"]) for row in published("apps_train")}
    ours, theirs = [], []
    for row in published("apps_train.rollouts"):
        if "fn_name" not in tests[row["problem_id"]]:
            task = published_task("apps", tests[row["problem_id"]])
            runs = grade(task, *(sample["code"] for sample in row["gen_solutions"]), seconds=0.5)
            ours += [run.outcome == "passed" for run in runs]
            theirs += [sample["result"] is True for sample in row["gen_solutions"]]
    assert len(ours) == 44
    assert ours == theirs


def test_the_nemo_gym_grader_pays_the_published_rewards_and_stops_at_the_same_test(grade):
    def prompt(row):
        return row["responses_create_params"]["input"][0]["content"]

    tests = {prompt(row): row["verifier_metadata"]["unit_tests"] for row in published("nemotron_code_gen")}
    rollouts = published("nemotron_code_gen.rollouts")
    assert len(rollouts) == 5
    for rollout in rollouts:
        (run,) = grade(published_task("nemo-gym", tests[prompt(rollout)]), rollout["extracted_model_code"])
        assert (run.outcome == "passed") == (rollout["reward"] == 1)
        assert run.outcome == "passed" or run.log.startswith(f"Test {len(rollout['result'])}:")
