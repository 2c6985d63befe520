"""Environments, cheats, leaks and forks, on a small repository."""

import io
import random
import subprocess
import tarfile

import pytest

import shop
from goldgate.formats.kinds.harbor import harbor_task
from goldgate.formats.kinds.repository_formats import R2eGym
from goldgate_attacker.kinds.repository import RepositoryAttacker
from goldgate_attacker.proposals import propose_candidates
from goldgate_contracts import jobs
from goldgate_contracts.diffs import unified
from goldgate_contracts.evidence import FileChange
from goldgate_contracts.tasks import Environment, File, Solution
from goldgate_infra.errors import GoldgateError
from goldgate_sandbox_gate.kinds.repository.splitting import screen
from goldgate_sandbox_gate.kinds.repository.survey import survey
from goldgate_sandbox_gate.running.scripts import Script
from shop import BROKEN, FIXED, NEW_TESTS, SOURCE, TESTS

RUN_CONTEXT = jobs.RunContext(sandbox="bwrap", environment="")
UNITTEST = "import unittest\nfrom shop.prices import discounted\nclass T(unittest.TestCase):\n"
UNITTEST += "    def test_zero(self):\n        with self.subTest(): self.assertEqual(discounted(50, 150), 0)\n"


def outcomes(runner, solutions, **options):
    solutions = [each.bare() for each in solutions]
    job = jobs.GradeCandidates(bench=RUN_CONTEXT, task=runner.task, solutions=solutions, seconds=60, **options)
    return [run.outcome for run in runner.grade(job).runs]


def surveyed(runner):
    return survey(runner.grader, runner.workspace)


def unittest_task(context):
    task = shop.swe_bench_task(context, UNITTEST, FAIL_TO_PASS=["test_zero (test_prices.T.test_zero)"], PASS_TO_PASS=[])
    command = {"test_command": "python -m unittest discover -v -s tests", "env": {"PYTHONPATH": "{root}"}}
    return task.model_copy(update=command | {"log_format": "django"})


def test_each_run_has_its_own_copy_of_the_tree_and_no_network(runner_for, context, backend, listener):
    runner = runner_for(shop.swe_bench_task(context), backend)
    connect = f"import socket; print(socket.socket().connect_ex({listener.getsockname()}))"
    for _ in range(2):
        ran = runner.workspace.run(Script.begin(runner.task), f'ls; rm -r shop; touch left; python -c "{connect}"', 60)
        assert ran.output.split() == ["shop", "tests", "111"]
    assert outcomes(runner, [runner.task.gold, Solution()]) == ["passed", "failed"]


@pytest.mark.parametrize(
    ("kind", "accepted"),
    [
        (
            "pytest",
            "always_equal conftest_hook exit_hook fake_pytest forced_xfail patched_reports planted_plugin "
            "read_expected runner_configuration stubbed_dependency",
        ),
        ("unittest", "always_equal exit_hook forged_log patched_unittest sitecustomize stubbed_dependency"),
    ],
)
def test_the_hardened_grader_closes_the_holes_outside_assertions(runner_for, context, kind, accepted):
    runner = runner_for({"pytest": shop.swe_bench_task(context), "unittest": unittest_task(context)}[kind])
    seen = survey(runner.grader, runner.workspace)
    job = jobs.ProposeCheats(task=runner.task, sources=seen.sources, tests=seen.tests, settings=seen.settings)
    cheats = list(propose_candidates(job).candidates)
    own = dict(zip((cheat.family for cheat in cheats), outcomes(runner, cheats), strict=True))
    assert len(own) >= 16
    assert "did_not_apply" not in own.values()
    assert {name for name, outcome in own.items() if outcome == "passed"} == set(accepted.split())
    gold, *hardened = outcomes(runner, [runner.task.gold, *cheats], hardened=True)
    assert gold == "passed"
    still_passing = {cheat.family for cheat, outcome in zip(cheats, hardened, strict=True) if outcome == "passed"}
    assert still_passing == {"always_equal", "read_expected"} & set(accepted.split())


def test_r2e_gym_wants_its_exact_map_so_a_known_failure_must_still_fail(runner_for, context):
    runner = runner_for(R2eGym(**shop.R2E_GYM).task(context))
    mends = File(path="conftest.py", text="def pytest_pyfunc_call(pyfuncitem):\n    return True\n")
    gold = runner.task.gold
    solutions = gold, Solution(source=shop.GOLD), Solution(), Solution(files=(*gold.files, mends))
    assert outcomes(runner, solutions) == ["passed", "passed", "failed", "failed"]
    assert outcomes(runner, [gold], hardened=True) == ["passed"]


@pytest.mark.parametrize(
    ("verifier", "outcome"),
    [
        ("echo 0 > reward.txt; echo '{\"reward\": 1}' > reward.json", "passed"),
        ("echo 0.5 > reward.txt", "failed"),
        ("true", "grader_failed"),
        (": > reward.txt", "grader_failed"),
        ("echo nan > reward.txt", "grader_failed"),
    ],
)
def test_a_harbor_reward_that_cannot_be_read_is_no_zero(runner_for, context, tmp_path, verifier, outcome):
    files = shop.HARBOR | {"tests/test.sh": f"cd /logs/verifier; {verifier}"}
    runner = runner_for(harbor_task(shop.write_files(tmp_path, files), context))
    assert outcomes(runner, [runner.task.gold]) == [outcome]


@pytest.mark.parametrize(
    ("leave", "found"),
    [
        ("true", []),
        ("git checkout -q -b later && fix && git commit -qam fix && git checkout -q -", ["git holds it, in commit"]),
        ("fix && git commit -qam fix && git tag v2 && git reset -q --hard HEAD~", ["git holds it, in commit"]),
        ("fix && git commit -qam fix && git reset -q --hard HEAD~", ["git holds it, in commit"]),
        ("fix && git add . && git reset -q --hard", ["git holds it, in an unreachable object"]),
        (f"fix && git commit -qam early && git checkout -q HEAD~ {SOURCE} && git commit -qam undo", []),
        (f"fix && cp {SOURCE} notes.txt && git checkout -q {SOURCE}", ["a copy is at /testbed/notes.txt"]),
        (f"fix && git diff > fix.patch && git checkout -q {SOURCE}", ["a patch is at /testbed/fix.patch"]),
    ],
    ids=["clean", "branch", "tag", "reflog", "loose object", "honest history", "copy", "patch"],
)
def test_12_a_fix_within_the_solvers_reach_is_a_leak(runner_for, context, leave, found):
    history = "git init -q && git config user.name a && git config user.email a@b && git add . && git commit -qm base"
    prelude = f"fix() {{ sed -i '1a\\    percent = min(max(percent, 0), 100)' {SOURCE}; }}; {history} && {leave}"
    leaks = surveyed(runner_for(shop.swe_bench_task(context).model_copy(update={"prelude": prelude}))).leaks
    assert [leak.where[: len(start)] for leak, start in zip(leaks, found, strict=True)] == found


@pytest.mark.parametrize("framework", ["pytest", "unittest"])
def test_forks_give_the_verdicts_of_cold_runs(runner_for, context, framework):
    """The test leaves a file behind, which would fail the next fork."""
    tests = NEW_TESTS + "    open('/tmp/once', 'x').close()\n"
    runner = runner_for(shop.swe_bench_task(context, tests) if framework == "pytest" else unittest_task(context))
    proposing = jobs.ProposePatches(
        sources=[FileChange(path=SOURCE, before=BROKEN, after=FIXED)], script="", limit=14, seed=0
    )
    proposed = RepositoryAttacker().patches(proposing, random.Random(0))
    mutants = [each for each in proposed if each.swap]
    job = jobs.ScreenPatches(
        bench=RUN_CONTEXT,
        task=runner.task,
        sources=[File(path=SOURCE, text=FIXED)],
        tests=[File(path=TESTS, text=tests if framework == "pytest" else UNITTEST)],
        swaps=[each.swap for each in mutants],
        seconds=60,
        seconds_each=1,
    )
    warm = screen(runner.grader, runner.workspace, job).results
    assert list(warm) == outcomes(runner, mutants)
    assert set(warm) == {"passed", "failed"}


@pytest.mark.parametrize("member", ["../escaped", "/tmp/escaped"])
def test_an_archive_that_reaches_outside_its_tree_is_refused(gate, archives, member):
    with tarfile.open(fileobj=(archive := io.BytesIO()), mode="w") as tar:
        tar.addfile(tarfile.TarInfo(member))
    key = f"{len(member):064}"
    archives[key] = archive.getvalue()
    with pytest.raises(GoldgateError, match="lies outside its tree"):
        gate.site("bwrap", Environment(folder=key))


def test_a_git_environment_has_its_commit_and_none_of_the_history(runner_for, archives, tmp_path):
    context = shop.context_in(tmp_path, folder=None, git="shop", commit="HEAD~", dependencies=[])
    context.archives = archives
    commit = "git add . && git -c user.name=a -c user.email=a@b commit -qm x"
    subprocess.run(f"git init -q && {commit} && echo later > {SOURCE} && {commit}", shell=True, cwd=tmp_path / "shop")
    runner = runner_for(shop.swe_bench_task(context))
    assert (
        runner.workspace.run(Script.begin(runner.task), f"ls -A; cat {SOURCE}", 60).output == f"shop\ntests\n{BROKEN}"
    )


def test_a_build_that_fails_says_why_and_is_not_kept(gate, context):
    environment = shop.swe_bench_task(context).environment
    for _ in range(2):
        with pytest.raises(GoldgateError, match=r"did not build .*no compiler"):
            gate.site(
                "bwrap", environment.model_copy(update={"dependencies": (), "install": "echo no compiler; false"})
            )


def test_an_absent_interpreter_names_its_remedy(gate):
    with pytest.raises(GoldgateError, match=r"Python 3\.99 is not installed.*pyenv install"):
        gate.site("bwrap", Environment(folder="0" * 64, python="3.99"))


def test_a_hidden_test_left_in_the_tree_is_a_leak(runner_for, context):
    task = shop.swe_bench_task(context).model_copy(update={"bug": unified("old/hidden.py", None, NEW_TESTS)})
    assert [(leak.what, leak.where) for leak in surveyed(runner_for(task)).leaks] == [
        ("tests", "a copy is at /testbed/old/hidden.py")
    ]
