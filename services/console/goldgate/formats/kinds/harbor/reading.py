"""Reads a task folder into a task, its machines and the steps of its trial."""

from pathlib import Path

from goldgate.formats.context import LoadContext
from goldgate.formats.fields import os_text
from goldgate.formats.files import read_toml
from goldgate.formats.kinds.harbor.folders import TaskFiles, holds_any, tests_folders
from goldgate.formats.kinds.harbor.machines import DEFINITIONS, DOCKERFILE, machine_in, with_main
from goldgate.formats.kinds.harbor.settings import (
    SETTINGS_FILE,
    EnvironmentTable,
    HealthcheckTable,
    NetworkMode,
    StepTable,
    TaskToml,
)
from goldgate.formats.kinds.harbor.variables import resolved
from goldgate.formats.rows import InputError
from goldgate_contracts.kinds.machines import Build, Healthcheck, Machine
from goldgate_contracts.kinds.terminal import VERIFIER, script_of_steps
from goldgate_contracts.kinds.trials import Hook, Phase, Step, TrialArtifact, TrialPlan
from goldgate_contracts.tasks import Environment, RepositoryTask, Solution


def harbor_task(folder: Path, context: LoadContext) -> RepositoryTask:
    """A folder that cannot be read, or may not be run, gives a task that says why. The other tasks are audited."""
    try:
        return _Reader(folder, context).task()
    except InputError as error:
        problem = str(error)
    except OSError as error:
        problem = f"{error.filename or folder}: cannot be read: {error.strerror}"
    except (ValueError, RuntimeError) as error:  # The second is how Python reports a loop of links.
        problem = f"{SETTINGS_FILE}: {error}"
    return RepositoryTask(
        grader="harbor",
        statement="",
        gold=Solution(),
        environment=Environment(),
        test_command=VERIFIER,
        trial=TrialPlan(refusal=os_text(f"Its {problem.removeprefix(f'{folder}/')}.")),
    )


class _Reader:
    def __init__(self, folder: Path, context: LoadContext) -> None:
        self._folder, self._context = folder, context
        self._name = folder.resolve().name
        self._files = TaskFiles(folder, context)
        self._settings = settings = read_toml(self._files.inside(folder / SETTINGS_FILE), TaskToml)
        self._given = context.override_for(self._name).env
        self._env = resolved(settings.environment.env, self._given) | self._given
        mode = settings.agent.network_mode or settings.environment.network_mode
        self._solver_has_network = mode == "public" if mode else settings.environment.allow_internet
        self._machines = [machine_in(self._files, folder / "environment", settings.environment, self._env)]

    def task(self) -> RepositoryTask:
        settings = self._settings
        *earlier, last = map(self._step, settings.step_tables)
        trial = TrialPlan(
            steps=(*earlier, last.model_copy(update={"tests": None, "solution": None})),
            reward_of=settings.multi_step_reward_strategy,
            healthcheck=_healthcheck(settings.environment.healthcheck),
            network=self._network(None, settings.environment),
        )
        environment, machines = _as_environment(self._machines)
        task = RepositoryTask(
            grader="harbor",
            statement=self._statement(),
            gold=gold_in(self._files, settings),
            environment=environment,
            solver_has_network=self._solver_has_network,
            test_archive=last.tests,
            solution_archive=last.solution,
            test_command=VERIFIER,
            trial=None if trial == TrialPlan() else trial,
        )
        task = self._context.with_overrides(self._name, task, VERIFIER)
        has_image = task.environment.is_an_image or (task.environment == environment and self._machines[0].main.build)
        if not has_image and sum(len(machine.services) for machine in machines) > 1:
            raise ValueError("describes several containers, so the solution's needs an image or a Dockerfile too")
        environment = task.environment.model_copy(update={"machines": machines if has_image else ()})
        return task.model_copy(update={"env": self._env, "environment": environment})

    def _statement(self) -> str:
        if not self._settings.steps:
            return self._files.text(self._folder / "instruction.md")
        instructions = ((step.name, self._step_folder(step) / "instruction.md") for step in self._settings.steps)
        return "\n\n".join(f"# Step {name}\n\n{self._files.text(path).strip()}" for name, path in instructions) + "\n"

    def _step(self, table: StepTable) -> Step:
        settings, agent, verifier = self._settings, table.agent, table.verifier
        workdir = self._step_folder(table) / "workdir"
        solution = _solution_folder(self._folder, table.name)
        tests = tests_folders(self._folder, table.name)
        step = Step(
            name=table.name,
            files=self._files.pack(workdir) if table.name and workdir.is_dir() else None,
            has_setup=bool(table.name) and (workdir / "setup.sh").is_file(),
            healthcheck=_healthcheck(table.healthcheck),
            agent=Phase(
                user=agent.user or settings.agent.user,
                seconds=agent.timeout_sec or settings.agent.timeout_sec or None,
                network=self._network(agent.network_mode or settings.agent.network_mode, settings.environment),
            ),
            solution_env=resolved(settings.solution.env, self._given),
            solution=self._files.pack_uploaded([solution]) if (solution / "solve.sh").is_file() else None,
            hooks=tuple(
                Hook(command=hook.command, service=hook.service, user=hook.user, seconds=hook.timeout_sec)
                for hook in (*settings.verifier.collect, *verifier.collect)
            ),
            verifier=self._verifier_phase(table, settings.environment),
            tests=self._files.pack_uploaded(tests) if any(holds_any(each, ["test.sh"]) for each in tests) else None,
            min_rewards=table.min_reward if isinstance(table.min_reward, dict) else {"reward": table.min_reward},
        )
        if (verifier.mode or settings.verifier.mode) == "separate":
            step = self._with_separate_verifier(step, table)
        if table.name and not step.tests:
            raise InputError(str(self._step_folder(table)), "has no tests/test.sh, and nor has the task")
        return step

    def _verifier_phase(self, table: StepTable, environment: EnvironmentTable) -> Phase:
        own, shared = table.verifier, self._settings.verifier
        return Phase(
            user=own.user or shared.user,
            env=resolved(shared.env | own.env, self._given),
            seconds=own.timeout_sec,
            network=self._network(own.network_mode or shared.network_mode, environment),
        )

    def _with_separate_verifier(self, step: Step, table: StepTable) -> Step:
        """The verifier's image is the nearest that is defined: the step's, the task's, or else the solution's own."""
        settings = self._settings
        declared = table.verifier.environment or settings.verifier.environment or settings.environment
        candidates = [(settings.verifier.environment, self._folder / "tests")]
        if table.name:
            candidates.insert(0, (table.verifier.environment, self._step_folder(table) / "tests"))
        folder, image = self._folder / "environment", settings.environment.docker_image
        tests, tests_in_image = step.tests, None
        for environment, tests_folder in candidates:
            prebuilt = environment.docker_image if environment else None
            if prebuilt or holds_any(tests_folder, DEFINITIONS):
                folder, image = tests_folder, prebuilt
                tests = self._files.pack_uploaded([folder] if folder.is_dir() else [])
                is_built = not prebuilt and all((folder / name).is_file() for name in (DOCKERFILE, "test.sh"))
                tests_in_image = "built" if is_built else "prebuilt"
                break
        env = resolved(declared.env, self._given)
        machine = machine_in(
            self._files, folder, declared.model_copy(update={"docker_image": image}), env | self._given
        )
        machine = with_main(machine, env=machine.main.env | env)
        if tests_in_image:
            machine = machine.model_copy(update={"files": None})
        if machine not in self._machines[1:]:
            self._machines.append(machine)
        artifacts = (TrialArtifact(**each.model_dump()) for each in (*settings.artifacts, *table.artifacts))
        return step.model_copy(
            update={
                "machine": self._machines.index(machine, 1),
                "artifacts": tuple(artifacts),
                "tests": tests,
                "tests_in_image": tests_in_image,
                "verifier": self._verifier_phase(table, declared),
            }
        )

    def _network(self, mode: NetworkMode | None, environment: EnvironmentTable) -> bool | None:
        """A list of allowed hosts cannot be enforced here, so it counts as the network."""
        has_network = mode != "no-network" if mode else environment.has_network
        return None if has_network == self._solver_has_network else has_network

    def _step_folder(self, table: StepTable) -> Path:
        return self._folder / "steps" / table.name


def gold_in(files: TaskFiles, settings: TaskToml) -> Solution:
    """A task has gold only if every step has. Its bytes run from the archive, so its text may be approximate."""
    solves = {step.name: _solution_folder(files.folder, step.name) / "solve.sh" for step in settings.step_tables}
    if not all(solve.is_file() for solve in solves.values()):
        return Solution()
    scripts = {name: files.text(solve, errors="replace") for name, solve in solves.items()}
    return Solution(script=script_of_steps(scripts) if settings.steps else scripts[""])


def _solution_folder(folder: Path, step: str) -> Path:
    own = folder / "steps" / step / "solution"
    return own if step and own.exists() else folder / "solution"


def _as_environment(machines: list[Machine]) -> tuple[Environment, tuple[Machine, ...]]:
    """Move the image and the working folder of the solution's machine to where `--environments` can replace them.

    The machines that come back are what is left to say, which is nothing for most tasks.
    """
    own, *verifiers = machines
    build = own.main.build
    plain_build = build.context if build and build == Build(context=build.context) else None
    environment = Environment(image=own.main.image, dockerfile=plain_build, root=own.workdir or own.main.workdir)
    rest = with_main(own, image=None, build=None if plain_build else build).model_copy(update={"workdir": None})
    return environment, (rest, *verifiers) if verifiers or rest != Machine() else ()


def _healthcheck(table: HealthcheckTable | None) -> Healthcheck | None:
    if not table:
        return None
    return Healthcheck(
        command=("bash", "-c", table.command),
        interval=table.interval_sec,
        timeout=table.timeout_sec,
        start_period=table.start_period_sec,
        start_interval=table.start_interval_sec,
        retries=table.retries,
    )
