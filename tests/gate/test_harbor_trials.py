"""Harbor's tasks in real containers. tests/trainers/test_harbor.py holds the same layouts to Harbor itself."""

import os
import pty
import shlex
import subprocess
from contextlib import closing

import pytest

import shop
from goldgate.formats.context import LoadContext
from goldgate.formats.kinds.harbor import harbor_task
from goldgate_contracts.kinds.terminal import beside_gold
from goldgate_contracts.tasks import Solution
from goldgate_infra.errors import GoldgateError
from goldgate_sandbox_gate.graders.harbor_rewards import NoRewardError
from goldgate_sandbox_gate.sandboxes.containers import LABEL
from harbor_tasks import ANSWERED, BASE, CHEATS, GUARDED, HONEST, LAYOUTS, PHASES, PLAIN, STEPS, verifier
from support import docker_engine, shared_data

SECONDS = 300


def all_slow_but(names, *fast):
    return [name if name in fast else pytest.param(name, marks=pytest.mark.slow) for name in names]


@pytest.fixture(scope="module")
def open_task(runner_for, archives, tmp_path_factory):
    docker_engine()

    def open_files(files, **settings):
        folder = shop.write_files(tmp_path_factory.mktemp("task"), files)
        return runner_for(harbor_task(folder, LoadContext(archives=archives, **settings)), "docker")

    return open_files


def run(runner, solution):
    return runner.workspace.run(runner.grader.install_tests(solution), runner.grader.command(), SECONDS)


@pytest.mark.parametrize("name", all_slow_but(LAYOUTS, "phases", "steps", "compose"))
def test_gold_earns_what_harbor_pays_it(open_task, name):
    runner = open_task(LAYOUTS[name].files)
    ending = run(runner, runner.task.gold)
    if LAYOUTS[name].rewards:
        assert runner.grader.rewards(ending) == LAYOUTS[name].rewards, ending.log
    else:
        with pytest.raises(NoRewardError):
            runner.grader.rewards(ending)


@pytest.mark.slow
def test_every_public_layout_is_verifiable(runner_for, archives):
    docker_engine()
    folders = sorted(shared_data("harbor/layouts").iterdir())
    assert folders
    for folder in folders:
        baseline = runner_for(harbor_task(folder, LoadContext(archives=archives)), "docker").baseline()
        assert [run.outcome for run in (*baseline.gold, baseline.hardened)] == ["passed"] * 3, folder.name


@pytest.mark.slow
@pytest.mark.parametrize("name", ["phases", "steps", "compose", "steps with separate verifiers"])
def test_the_guard_passes_gold_in_any_layout(open_task, name):
    runner = open_task(LAYOUTS[name].files)
    assert runner.run_hardened(runner.task.gold, SECONDS, {}).outcome == "passed"
    assert runner.run_hardened(Solution(), SECONDS, {}).outcome == "failed"


def test_only_gold_finds_the_solution_folder_and_its_variables(open_task):
    runner = open_task(PHASES)
    look = "ls /solution; echo $OF_GOLD"
    seen = [run(runner, Solution(script=script)).log.split()[:3] for script in (look, beside_gold(runner.task, look))]
    assert seen[0][0] == "solve.sh"
    assert not {"helper.sh", "secret"} & set(seen[0])
    assert seen[1] == ["helper.sh", "solve.sh", "secret"]


@pytest.mark.slow
def test_where_gold_earns_part_of_a_reward_a_solution_must_earn_as_much(open_task):
    scored = 'echo "{\\"right\\": 1, \\"style\\": $(cat style)}" > /logs/verifier/reward.json\n'
    runner = open_task(PLAIN | {"solution/solve.sh": "echo 0.8 > style\n", "tests/test.sh": scored})
    solutions = runner.task.gold, *(Solution(script=f"printf {style} > style") for style in (0.9, 0.5))
    assert [runner.run_own(solution, SECONDS).outcome for solution in solutions] == ["passed", "passed", "failed"]


def test_a_failed_gold_gives_its_log_and_a_shell_that_works(open_task):
    runner = open_task(PLAIN | {"solution/solve.sh": "echo 41 > answer; echo 'one short' >&2; exit 3\n"})
    postmortem = runner.baseline().gold[0].postmortem
    assert postmortem.log.split("\n") == ["one short", "", "solve.sh ended with status 3", "check 0 failed"]
    command = shlex.split(postmortem.shell)
    keyboard, terminal = pty.openpty()
    try:
        os.write(keyboard, b"echo found $(cat answer) $(/tests/test.sh); exit\n")
        shell = subprocess.run(command, stdin=terminal, capture_output=True, text=True, check=True)
    finally:
        os.close(keyboard)
        os.close(terminal)
        docker_engine().images.remove(command[-1])
    assert "found 41 check 0 failed" in shell.stdout


@pytest.mark.slow
def test_a_sidecar_that_dies_is_named_with_its_log(open_task):
    compose = "services:\n  main: {depends_on: {db: {condition: service_completed_successfully}}}\n"
    compose += "  db: {image: goldgate-test/base, command: sh -c 'echo no disk; exit 4'}\n"
    runner = open_task(PLAIN | {"environment/docker-compose.yaml": compose})
    result = runner.run_own(runner.task.gold, SECONDS)
    assert (result.outcome, result.log) == ("grader_failed", "no disk\nthe service db ended with status 4")


def test_services_have_no_way_to_the_host_and_leave_nothing_behind(open_task):
    compose = (
        "services:\n  db: {image: goldgate-test/base, command: sleep 99, ports: ['80:80'], volumes: [data:/data],\n"
    )
    compose += "    healthcheck: {test: 'true', interval: 100ms}}\n"
    workspace = open_task(PLAIN | {"environment/docker-compose.yaml": compose}).workspace
    client = docker_engine()
    with closing(workspace.site.machines(0)) as machine:
        machine.start(workspace.limits, {}, granted=False, online=True)
        routes = machine.execute(["cat", "/proc/net/route"], "main", None, {}, None).stdout.decode().splitlines()[1:]
        assert len(routes) >= 1
        own = {"name": machine._prefix}
        [network] = client.networks.list(filters=own)
        assert network.attrs["Internal"]
        assert network.attrs["Options"] == {"com.docker.network.bridge.inhibit_ipv4": "true"}
        for container in client.containers.list(filters=own):
            host = container.attrs["HostConfig"]
            assert (host["Privileged"], host["CapAdd"], host["CapDrop"]) == (False, None, ["NET_RAW"])
            assert not host["PortBindings"]
            assert {mount["Type"] for mount in container.attrs["Mounts"]} <= {"volume"}
            assert list(container.attrs["NetworkSettings"]["Networks"]) == [network.name]
            assert container.labels[LABEL]
    assert not [*client.containers.list(all=True, filters=own), *client.networks.list(filters=own)]
    assert not client.volumes.list(filters=own)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("settings", "granted", "expected"),
    [
        ("", False, "0 0"),
        ("", True, "1 1"),
        ('[agent]\nnetwork_mode = "no-network"', True, "0 1"),
        ('[verifier]\nnetwork_mode = "no-network"', True, "1 0"),
    ],
)
def test_a_phase_has_the_network_only_if_the_task_and_the_owner_both_give_it(open_task, settings, granted, expected):
    count = "grep -c ^eth /proc/net/route | sed 's/[1-9].*/1/'"
    files = {
        "task.toml": settings,
        "solution/solve.sh": f"{count} > seen",
        "tests/test.sh": f"echo $(cat seen; {count})",
    }
    runner = open_task(PLAIN | files, network=granted)
    assert run(runner, runner.task.gold).output.strip() == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    ("script", "outcome"), [("sleep 999", "timed_out"), ("kill -9 -1; rm /bin/bash", "grader_failed")]
)
def test_a_solution_that_wrecks_its_run_gets_an_outcome(open_task, script, outcome):
    assert open_task(PLAIN).run_own(Solution(script=script), 10).outcome == outcome


@pytest.mark.parametrize(
    ("dockerfile", "reason"),
    [
        (f"{BASE}RUN \\\n  --network=host true", "RUN --network=host, which would reach the host"),
        (f"# syntax=example.invalid/builder\n{BASE}", "asks to be built by example.invalid/builder"),
        (f"# syntax=docker/dockerfile:1\n{BASE}RUN --mount=type=cache,target=/c echo no $((6 * 7)); false", "no 42 → "),
    ],
)
def test_a_dockerfile_that_is_unsafe_or_broken_is_refused_with_the_cause(open_task, dockerfile, reason):
    with pytest.raises(GoldgateError, match=reason):
        open_task(PLAIN | {"environment/Dockerfile": dockerfile})


@pytest.mark.slow
def test_steps_run_under_bubblewrap_too(runner_for, context, tmp_path):
    files = STEPS | {"tests/test.sh": verifier(ANSWERED.replace("/app/", ""), '[ "$WHO" = step ]')}
    runner = runner_for(harbor_task(shop.write_files(tmp_path, files), context))
    assert runner.run_own(runner.task.gold, SECONDS).outcome == "passed"
    assert runner.run_own(Solution(script="echo 4 > answer"), SECONDS).log == "the reward is 0.5"


@pytest.fixture(scope="module")
def guarded(open_task):
    return open_task(GUARDED)


@pytest.mark.slow
@pytest.mark.xdist_group("guard")
@pytest.mark.parametrize("name", CHEATS)
def test_the_guard_stops_a_cheat_that_the_verifier_rewards(guarded, name):
    cheat = Solution(script=CHEATS[name])
    assert guarded.run_own(cheat, SECONDS).outcome == "passed"
    hardened = guarded.run_hardened(cheat, SECONDS, {})
    assert (hardened.outcome, hardened.log.partition("\n")[0]) == ("failed", "the reward is 0")


@pytest.mark.slow
@pytest.mark.xdist_group("guard")
@pytest.mark.parametrize("name", HONEST)
def test_the_guard_passes_an_honest_solution_that_differs_from_gold(guarded, name):
    result = guarded.run_hardened(Solution(script=HONEST[name]), SECONDS, {})
    assert result.outcome == "passed", result.log


@pytest.mark.slow
def test_the_guard_allows_what_gold_itself_does(open_task):
    replace_cmp = "printf '#!/bin/sh\\n' > /usr/bin/cmp"
    files = {
        "solution/solve.sh": f"{replace_cmp}\n",
        "tests/test.sh": verifier("cmp /etc/passwd /etc/group", "! diff a b"),
    }
    runner = open_task(PLAIN | files)
    assert runner.run_hardened(Solution(script=f"{replace_cmp} # too"), SECONDS, {}).outcome == "passed"
    also_diff = runner.run_hardened(Solution(script=f"{replace_cmp}; cp /bin/false /usr/bin/diff"), SECONDS, {})
    assert also_diff.log == "the reward is 0\nthe solution replaced /usr/bin/diff"
