"""What is read from a Harbor task's folder, what is refused, and what a repair writes into it."""

import tomllib

import pytest

import shop
from goldgate.formats.context import LoadContext, Override
from goldgate.formats.kinds.harbor import harbor_task
from goldgate.formats.kinds.harbor.variables import interpolated
from goldgate.formats.kinds.harbor.writing import write_hardening, write_repair
from goldgate.formats.loading import load_tasks
from goldgate_contracts.kinds import with_gold
from goldgate_contracts.kinds.terminal import script_for_step, trial_of
from goldgate_contracts.tasks import Solution
from goldgate_infra.kinds.verifiers.added_tests import pytest_file
from goldgate_infra.kinds.verifiers.hardening import guarded_step
from goldgate_infra.tars import files_in
from harbor_tasks import COMPOSE, GUARDED, LAYOUTS, PHASES, PLAIN, STEPS

ADDED = "\n\ndef test_added():\n    assert False\n"


def read(folder, files=None, **settings):
    return harbor_task(shop.write_files(folder, files or {}), LoadContext(**settings))


def with_compose(text):
    return PLAIN | {"environment/docker-compose.yaml": text}


def packed_tests(folder, step):
    context = LoadContext()
    return files_in(context.archives[trial_of(harbor_task(folder, context)).steps[step].tests])


@pytest.mark.parametrize(
    ("setting", "named"),
    [
        ("privileged: true", "privileged"),
        ("privileged: '${UNSET:-true}'", "privileged"),
        ("pid: host", "pid"),
        ("ipc: host", "ipc"),
        ("devices: [/dev/kvm]", "devices"),
        ("network_mode: host", "network_mode to host"),
        ("network_mode: 'container:other'", "network_mode to container:other"),
        ("cap_add: [CAP_SYS_ADMIN]", "cap_add to SYS_ADMIN"),
        ("security_opt: ['seccomp:unconfined']", "security_opt"),
        ("extra_hosts: ['home:host-gateway']", "extra_hosts"),
        ("volumes: ['/var/run/docker.sock:/s']", "mounts /var/run/docker.sock"),
        ("volumes: ['~/.ssh:/s']", "mounts ~/.ssh"),
        ("volumes: [{type: bind, source: ../.., target: /s}]", "mounts ../.."),
        ("env_file: ../../secrets.env", "reads ../../secrets.env"),
        ("build: /", "builds from /"),
        ("build: {context: ., dockerfile: /etc/hostname}", "reads /etc/hostname"),
        ("build: {context: ., network: host}", "build.network to host"),
        ("build: {context: ., ssh: [default]}", "ssh"),
    ],
)
def test_a_service_that_would_reach_the_host_is_refused_by_name(tmp_path, setting, named):
    reason = read(tmp_path / "task", with_compose(f"services: {{main: {{{setting}}}}}")).missing_requirement
    assert reason.startswith("Its environment/docker-compose.yaml: ")
    assert named in reason
    assert "would reach the host" in reason


@pytest.mark.parametrize(
    ("files", "reason"),
    [
        (with_compose("volumes: {v: {driver_opts: {o: bind, device: /}}}"), "driver_opts, which would reach the host"),
        (with_compose("networks: {n: {external: true}}"), "external, which would reach the host"),
        (with_compose("networks: {n: {driver: macvlan}}"), "field \"networks.n.driver\" should be 'bridge'"),
        (with_compose("include: [/etc/compose.yaml]"), "sets include, which goldgate does not run"),
        (with_compose("services: {main: {volumes_from: [x]}}"), "sets volumes_from, which goldgate does not run"),
        (with_compose("services: {db: {command: x}}"), 'service "db" has neither an image nor a build'),
        (with_compose("services: {main: {depends_on: [db]}}"), "depends on db, which is no service"),
        (with_compose("services: {main: {depends_on: [a]}, a: {image: a, links: [main]}}"), "wait for one another"),
        (with_compose("services: {main: {image: '${KEY:?}'}}"), "needs the variable KEY"),
        (with_compose("services: &a {main: *a}"), "docker-compose.yaml: "),
        (with_compose("- a list"), "docker-compose.yaml: "),
        (PLAIN | {"task.toml": "[environment"}, "Its task.toml: not valid TOML"),
        (PLAIN | {"task.toml": "[environment]\ngpus = 1"}, "asks for a GPU"),
        (PLAIN | {"task.toml": "[environment]\nos = 'Windows'"}, "asks for Windows containers"),
        (PLAIN | {"task.toml": "[environment]\nmemory = 'lots'"}, "should be a size"),
        (PLAIN | {"task.toml": "[verifier.env]\nKEY = '${HOME}'"}, "needs the variable HOME"),
        (PLAIN | {"task.toml": "[[steps]]\nname = '../x'"}, "should be the name of one folder"),
        (PLAIN | {"task.toml": "[[steps]]\nname = 'gone'"}, "Its steps/gone/instruction.md: cannot be read"),
        ({"task.toml": ""}, "Its instruction.md: cannot be read"),
    ],
)
def test_a_task_that_cannot_be_run_says_why_and_the_others_load(tmp_path, files, reason):
    shop.write_files(tmp_path / "bad", files)
    shop.write_files(tmp_path / "good", PLAIN)
    tasks = load_tasks([tmp_path])
    assert reason in tasks["bad"].missing_requirement
    assert tasks["good"].missing_requirement == ""


@pytest.mark.parametrize("path", ["instruction.md", "solution", "tests", "environment"])
def test_a_link_out_of_the_folder_is_not_followed(tmp_path, path):
    folder = shop.write_files(tmp_path / "task", PLAIN)
    (folder / path).rename(tmp_path / "outside")
    (folder / path).symlink_to(tmp_path / "outside")
    assert "lies outside the task's folder" in read(folder).missing_requirement


def test_variables_come_from_the_owners_entry_and_never_from_the_shell(tmp_path, monkeypatch):
    monkeypatch.setenv("NOT_SET_ANYWHERE", "of the shell")
    assert read(tmp_path, PHASES).env == {"EVERYWHERE": "always"}
    assert read(tmp_path, overrides={"*": Override(env={"NOT_SET_ANYWHERE": "given"})}).env["EVERYWHERE"] == "given"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("$A ${A}b $$A $1 $", "a ab $A $1 $"),
        ("${EMPTY:-x} ${EMPTY-x} ${UNSET-x} $UNSET", "x  x "),
        ("${A:+x} ${EMPTY:+x} ${EMPTY+x}", "x  x"),
        ("${UNSET:-${OTHER:-$A}}!", "a!"),
    ],
)
def test_a_compose_file_is_interpolated_as_compose_does_it(text, expected):
    assert interpolated(text, {"A": "a", "EMPTY": ""}) == expected


def test_an_older_tasks_own_main_service_says_nothing_new(tmp_path):
    template = """
services:
  main:
    build: {context: "${CONTEXT_DIR}"}
    image: ${MAIN_IMAGE_NAME}
    network_mode: ${NETWORK_MODE:-bridge}
    volumes: ["${HOST_VERIFIER_LOGS_PATH}:${ENV_VERIFIER_LOGS_PATH}"]
    deploy: {resources: {limits: {cpus: "${CPUS}", memory: "${MEMORY}"}}}
"""
    environment = read(tmp_path, with_compose(template)).environment
    assert (bool(environment.dockerfile), environment.image, environment.machines) == (True, None, ())


def test_services_are_in_the_order_in_which_they_can_start(tmp_path):
    own, verifiers = read(tmp_path, COMPOSE).environment.machines
    assert [service.name for service in own.services] == ["seed", "api", "main"]
    assert [service.name for service in verifiers.services] == ["main"]


def test_gold_is_one_script_from_which_each_step_gets_its_own(tmp_path):
    gold = read(tmp_path, STEPS).gold.script
    assert [script_for_step(gold, name) for name in ("one", "two", "three")] == [
        STEPS["steps/one/solution/solve.sh"],
        STEPS["steps/two/solution/solve.sh"],
        "",
    ]
    assert script_for_step("echo all", "one") == "echo all"


def test_a_solution_that_stands_in_for_gold_does_not_get_its_folders(tmp_path):
    task = read(tmp_path, STEPS)
    assert all(step.solution for step in trial_of(with_gold(task, task.gold)).steps)
    assert not any(step.solution for step in trial_of(with_gold(task, Solution(script="true"))).steps)


@pytest.mark.parametrize(
    ("command", "chosen"),
    [
        ("uvx \\\n pytest --ctrf /logs/verifier/ctrf.json \\\n /tests/test_b.py -rA", "test_b.py"),
        ("python -m pytest $TEST_DIR", "test_a.py"),
        ("pytest /tests/test_a.py::test_one", None),
        ("pytest /tests -k quick", None),
        ("# pytest /tests/test_a.py\npython /tests/test_a.py", None),
    ],
)
def test_added_tests_join_only_a_file_that_pytest_runs_whole(command, chosen):
    assert pytest_file({"test.sh": command.encode(), "test.py": b"x", "test_a.py": b"x", "test_b.py": b"x"}) == chosen


def test_added_tests_go_to_the_last_step_alone_and_never_through_a_link(tmp_path):
    files = {path: text for path, text in STEPS.items() if "/tests/" not in path}
    folder = shop.write_files(tmp_path, files | {"tests/test.sh": "pytest /tests", "tests/test_all.py": "pass\n"})
    (folder / "steps/two/tests").symlink_to("../../tests")
    write_repair(folder, read(folder).model_copy(update={"appended_tests": ADDED}))
    assert [packed_tests(folder, step)["test_all.py"].decode() for step in (0, 1)] == ["pass\n", f"pass\n{ADDED}"]


@pytest.mark.parametrize("files", [GUARDED, PLAIN, PHASES, STEPS, LAYOUTS["steps with separate verifiers"].files])
def test_the_exported_settings_are_those_that_the_hardened_grader_ran_with(tmp_path, files):
    allowances = ["path /usr/bin", "command tool"]
    task = read(tmp_path, files | {"task.toml": f"# The owner's comment.\n{files['task.toml']}"})
    write_hardening(tmp_path, task, allowances)
    for number, (before, after) in enumerate(zip(trial_of(task).steps, trial_of(read(tmp_path)).steps, strict=True)):
        expected = guarded_step(before, allowances)
        assert (after.verifier, after.hooks, after.agent) == (expected.verifier, expected.hooks, expected.agent)
        assert packed_tests(tmp_path, number)["goldgate-guard/allowances.txt"] == b"command tool\npath /usr/bin\n"
    assert (tmp_path / "task.toml").read_text().startswith("# The owner's comment.\n")


def test_an_exported_folder_can_be_repaired_again_without_a_second_guard(tmp_path):
    folder = shop.write_files(tmp_path, PLAIN)
    for _ in range(2):
        write_hardening(folder, read(folder), [])
        write_repair(folder, read(folder).model_copy(update={"appended_tests": ADDED}))
    tests = packed_tests(folder, 0)
    assert tests["test.original.sh"].decode() == PLAIN["tests/test.sh"]
    assert tests["added_tests.py"].count(b"def test_added") == 2
    assert tests["goldgate-guard/files.txt"].decode().split() == [f"/tests/{name}" for name in sorted(tests)]
    assert len(tomllib.loads((folder / "task.toml").read_text())["verifier"]["collect"]) == 1
