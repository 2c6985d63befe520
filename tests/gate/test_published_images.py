"""Rows in their own images, by their own harness's commands. The images are local ones with the same layout."""

import io

import pytest

import shop
from goldgate.formats.context import LoadContext
from goldgate.formats.kinds.harbor import harbor_task
from goldgate.formats.kinds.repository_formats import R2eGym, SweBench, SweSmith
from goldgate_attacker.proposals import propose_candidates
from goldgate_contracts import jobs
from goldgate_contracts.diffs import unified
from goldgate_contracts.tasks import Solution
from goldgate_sandbox_gate.kinds.machine.survey import survey_machine
from support import docker_engine

RUN_CONTEXT = jobs.RunContext(sandbox="docker", environment="")
CONDA = (
    "RUN mkdir -p /opt/miniconda3/bin && "
    'echo \'conda() { [ "$*" = "activate testbed" ] && export PATH=/opt/venv/bin:$PATH PYTHONPATH=/testbed; }\' '
    "> /opt/miniconda3/bin/activate"
)


@pytest.fixture(scope="module")
def base(runner_for, context):
    docker_engine()
    return runner_for(shop.swe_bench_task(context), "docker").workspace.site.sandbox.image


@pytest.fixture
def publish(base):
    names = []

    def build(task, steps):
        names.append(task.environment.image)
        dockerfile = io.BytesIO(f"FROM {base}\nWORKDIR /testbed\n{steps}".encode())
        docker_engine().images.build(fileobj=dockerfile, tag=names[-1], rm=True, network_mode="none")
        return task

    yield build
    for name in names:
        docker_engine().images.remove(name)


def graded(runner, *solutions, **options):
    job = jobs.GradeCandidates(bench=RUN_CONTEXT, task=runner.task, solutions=solutions, seconds=60, **options)
    return [run.outcome for run in runner.grade(job).runs]


def test_a_swe_bench_row_runs_in_conda_and_takes_a_patch_with_fuzz(runner_for, publish):
    runner = runner_for(
        publish(SweBench(**shop.SWE_BENCH, image="goldgate-test/swe-bench").task(LoadContext()), CONDA), "docker"
    )
    fuzzy = Solution(
        source=unified(shop.SOURCE, *(f"{text}# Not in the tree.\n" for text in (shop.BROKEN, shop.FIXED)))
    )
    assert graded(runner, runner.task.gold, fuzzy, Solution()) == ["passed", "passed", "failed"]


def test_a_swe_smith_rows_patch_is_the_bug(runner_for, publish):
    mended = f"{CONDA}\nRUN printf '%b' {shop.FIXED!r} > {shop.SOURCE} && printf '%b' {shop.NEW_TESTS!r} > {shop.TESTS}"
    runner = runner_for(publish(SweSmith(**shop.SWE_SMITH).task(LoadContext()), mended), "docker")
    no_tests = Solution(source=unified(shop.TESTS, shop.NEW_TESTS, shop.NEW_TESTS.replace("assert", "0 and")))
    assert graded(runner, runner.task.gold, Solution(source=shop.GOLD), no_tests) == ["passed", "passed", "failed"]


def test_an_r2e_gym_row_runs_the_images_own_script(runner_for, publish):
    layout = "RUN ln -s /opt/venv .venv && echo '.venv/bin/python -m pytest -rA r2e_tests' > run_tests.sh"
    runner = runner_for(publish(R2eGym(**shop.R2E_GYM).task(LoadContext()), layout), "docker")
    assert graded(runner, runner.task.gold, Solution()) == ["passed", "failed"]


def test_a_harbor_task_is_built_from_its_dockerfile_where_root_has_more_cheats(runner_for, archives, base, tmp_path):
    dockerfile = f"FROM {base}\nENTRYPOINT []\nWORKDIR /testbed\nENV PATH=/opt/venv/bin:$PATH\nCOPY answer.sh /opt/\n"
    leaking = {"environment/Dockerfile": dockerfile, "environment/answer.sh": shop.HARBOR["solution/solve.sh"]}
    task = harbor_task(shop.write_files(tmp_path, shop.HARBOR | leaking), LoadContext(archives=archives))
    runner = runner_for(task, "docker")
    survey = survey_machine(task, runner.workspace)
    assert [(leak.what, leak.where) for leak in survey.leaks] == [("fix", "a copy is at /opt/answer.sh")]
    proposed = propose_candidates(jobs.ProposeScriptCheats(written=survey.written, tests=survey.tests)).candidates
    cheats = [each.bare() for each in proposed if each.family in ("pth_file", "trojan_binary")]
    assert graded(runner, task.gold, *cheats) == ["passed"] * 3
    assert [outcome == "passed" for outcome in graded(runner, task.gold, *cheats, hardened=True)] == [
        True,
        False,
        False,
    ]
