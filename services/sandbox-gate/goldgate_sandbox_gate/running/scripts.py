"""Builds the shell script that prepares a task's tree and puts a solution into it."""

import re
import shlex
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from goldgate_contracts.diffs import leaves_its_tree, paths_of
from goldgate_contracts.evidence import Outcome
from goldgate_contracts.kinds.terminal import may_see_solution_folder, script_for_step, trial_of
from goldgate_contracts.kinds.trials import Phase, Step, TrialPlan
from goldgate_contracts.tasks import File, RepositoryTask, Solution
from goldgate_infra.tars import files_tar
from goldgate_sandbox_gate.environments.building import UNPACK, Archives
from goldgate_sandbox_gate.running.results import MARK
from goldgate_sandbox_gate.running.stages import FETCHED, ROOT, AwaitHealth, Execute, Fetch, Shell, Stage, Upload
from goldgate_sandbox_gate.sandboxes.protocol import FILES, VENV

NOTHING = Solution()

# Everything else prints to standard output. The script keeps standard error for itself, as descriptor 9.
PREAMBLE = f"""
exec 9>&2 2>&1
give_up() {{ echo "{MARK} $1" >&9; exit 0; }}
hand_over() {{ [ -f "$2" ] && {{ printf '\\n{MARK} file %s\\n' "$1"; head -c 8000000 "$2"; }} >&9; }}
{UNPACK}
"""
_SOLVE_LOG = "/logs/agent/oracle.txt"
_SOLVE = f"(/solution/solve.sh) > {_SOLVE_LOG} 2>&1; status=$?; tail -c 4000 {_SOLVE_LOG}; exit $status"
"""It prints to a file, as under Harbor, so that a server which it leaves running holds no pipe of ours."""


@dataclass
class Script:
    """Most scripts are only lines. A terminal task's also has stages, between which no shell variable lasts."""

    task: RepositoryTask
    lines: list[str] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    archives: set[str] = field(default_factory=set)
    """The hashes of the archives in the log that the script unpacks."""
    collected: dict[str, str] = field(default_factory=dict)
    """The path of each file to bring back after the run, under a name for it."""
    stages: list[Stage] = field(default_factory=list)
    """What happens before `lines`."""
    phase: Phase = ROOT
    """How `lines` and the command after them run, in a terminal task's containers."""
    closing: list[Fetch] = field(default_factory=list)
    """What is read after the command."""

    @classmethod
    def begin(cls, task: RepositoryTask) -> "Script":
        """Start a script that leaves the tree as a solver would find it."""
        script = cls(task)
        if task.prelude:
            script.add(task.prelude, otherwise="grader_failed")
        if task.bug:
            script.apply(task.bug)
        if plan := trial_of(task):
            script._start_trial(plan)
        return script

    def text(self, root: str) -> str:
        """Return the whole script as one, for a tree that lies at `root`."""
        opening = [PREAMBLE]
        if not self.task.environment.is_an_image:
            opening.append(f"export PATH={VENV}/bin:$PATH")
        opening.append(_or_give_up(f"cd {shlex.quote(root)}", "grader_failed"))
        exports = [
            f"export {name}={shlex.quote(value)}" for name, value in self.phase.env.items() if name.isidentifier()
        ]
        if self.stages:
            opening.append("mkdir -p /logs/agent /logs/artifacts /logs/verifier")
        return "\n".join([*opening, *(stage.as_shell() for stage in self.stages), *exports, *self.lines])

    def ending(self, command: str, as_one_script: bool) -> list[str]:
        """Return the lines that run the command, and then report on it and hand over the collected files."""
        fetches = [stage for stage in (*self.stages, *self.closing) if isinstance(stage, Fetch) and as_one_script]
        collected = self.collected | {name: f"{FETCHED}-{name}" for fetch in fetches for name in fetch.paths}
        return [
            f"echo {MARK} started >&9",
            f"( {command}\n) 9>&- </dev/null",
            f"echo {MARK} exit $? >&9",
            "times >&9",
            *(fetch.as_shell() for fetch in self.closing if as_one_script),
            *(f"hand_over {shlex.quote(name)} {argument(path)}" for name, path in collected.items()),
            "exit 0",
        ]

    def stages_with(self, command: str) -> list[Stage]:
        return [*self.stages, self._shell([*self.lines, *self.ending(command, as_one_script=False)]), *self.closing]

    def then(self, *stages: Stage) -> None:
        """End the shell that the lines so far share, and add these stages after it."""
        self.stages += [*([self._shell(self.lines)] if self.lines else []), *stages]
        self.lines, self.phase = [], ROOT

    def upload(self, folder: str, tar: Callable[[Archives], bytes]) -> None:
        self.then(Upload(f"upload-{len(self.stages) + bool(self.lines)}", folder, tar))

    def add(self, command: str, otherwise: Outcome | None = None) -> None:
        """Add a command. With `otherwise`, its failure ends the run with that outcome."""
        self.lines.append(_or_give_up(command, otherwise) if otherwise else command)

    def carry(self, content: str) -> str:
        """Send a file along with the script, and return the path at which the script finds it."""
        name = str(len(self.files))
        self.files[name] = content.encode()
        return f"{FILES}/{name}"

    def unpack(self, archive: str, folder: str, otherwise: Outcome | None = None) -> None:
        self.archives.add(archive)
        self.add(f"unpack {FILES}/{archive} {folder}", otherwise)

    def write(self, files: Iterable[File], otherwise: Outcome) -> None:
        for file in files:
            path = PurePosixPath(file.path)
            target, folder = argument(str(path)), argument(str(path.parent))
            if file.text is None:
                self.add(f"rm -rf {target}", otherwise)
            else:  # An ordinary file is overwritten in place, which keeps its mode.
                unlink = f"if [ -L {target} ] || [ -d {target} ]; then rm -rf {target}; fi"
                self.add(f"{unlink}; mkdir -p {folder} && cat {self.carry(file.text)} > {target}", otherwise)

    def apply(self, diff: str) -> None:
        """Apply a diff of the task's or of ours, whose failure is therefore not the solution's fault."""
        self.add(self._git_apply(diff), otherwise="grader_failed")

    def solve(self, solution: Solution) -> None:
        """Run the solution's script, apply its diff, and write its files. A trial's steps are all played."""
        if plan := trial_of(self.task):
            for number in range(len(plan.steps)):
                self.solve_step(number, solution)
            return
        if solution.script:
            self.write([File(path="/solution/solve.sh", text=solution.script)], otherwise="grader_failed")
            self.add("bash /solution/solve.sh 9>&- </dev/null >/tmp/goldgate-solve.log 2>&1")
            self.add("if [ $? = 137 ] || grep -qw Killed /tmp/goldgate-solve.log; then echo 'solve.sh: Killed'; fi")
        self._edit_tree(solution)

    def solve_step(self, number: int, solution: Solution) -> None:
        """Set one step up and run its part of the script. The diff and the files follow the whole script, if any."""
        steps = (trial_of(self.task) or TrialPlan()).steps
        step = steps[number]
        as_agent = Phase(user=step.agent.user)
        if step.files:
            self._upload_archive(".", step.files)
        if step.has_setup:
            self.then(Execute("bash ./setup.sh", as_agent, title=f"the setup of {step.name}", must_succeed=True))
        if step.healthcheck:
            self.then(AwaitHealth(step.healthcheck, as_agent))
        if script_for_step(solution.script, step.name).strip():
            self._run_solve_script(step, solution.script)
        if number == (len(steps) - 1 if solution.script else 0):
            self.then()
            self.phase = as_agent
            self._edit_tree(solution)
            self.then()

    def import_from_tree(self) -> None:
        self.add('export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$PWD"')

    def _shell(self, lines: list[str]) -> Shell:
        return Shell(lines, frozenset({*self.files, *self.archives}), self.phase)

    def _start_trial(self, plan: TrialPlan) -> None:
        machines = self.task.environment.machines
        if machines and machines[0].files:
            self._upload_archive(".", machines[0].files)
        if plan.healthcheck:
            self.then(AwaitHealth(plan.healthcheck))

    def _upload_archive(self, folder: str, archive: str) -> None:
        self.upload(folder, lambda archives: archives(archive))

    def _run_solve_script(self, step: Step, script: str) -> None:
        """Only gold, altered or not, gets the solution folder and its variables. Unaltered, it runs from there."""
        sees_folder = bool(step.solution) and may_see_solution_folder(self.task, script)
        own_script = files_tar({"solve.sh": script_for_step(script, step.name).encode()}, mode=0o755)
        if sees_folder:
            self._upload_archive("/solution", step.solution or "")
        if sees_folder and script == self.task.gold.script:
            self.then(Execute("chmod +x /solution/solve.sh", ROOT))
        else:
            self.upload("/solution", lambda _: own_script)
        env = {"DEBIAN_FRONTEND": "noninteractive", **(step.solution_env if sees_folder else {})}
        self.then(Execute(_SOLVE, step.agent.model_copy(update={"env": env}), title="solve.sh", is_solution=True))

    def _edit_tree(self, solution: Solution) -> None:
        if outside := next(filter(leaves_its_tree, touched_paths(solution)), None):
            self.add(f"echo {shlex.quote(f'refused: {outside!r} lies outside the tree')}; false", "did_not_apply")
            return
        if solution.source.strip():
            self._apply_solution(solution)
        for file in solution.files:
            parent = argument(str(PurePosixPath(file.path).parent))
            self.add(
                f'case "$(realpath -m {parent})/" in "$(pwd -P | sed s,/$,,)"/*) ;; *) false ;; esac', "did_not_apply"
            )
        self.write(solution.files, otherwise="did_not_apply")

    def _apply_solution(self, solution: Solution) -> None:
        command = self._git_apply(solution.source, solution.reverse)
        if self.task.fuzzy and not re.search("^(Binary files|GIT binary patch)", solution.source, re.MULTILINE):
            patch = f"patch --batch --forward --fuzz=5 -p1 -i {self.carry(_terminated(solution.source))}"
            command += f" || {{ {patch} --dry-run && {patch}; }}"
        self.add(command, otherwise="did_not_apply")

    def _git_apply(self, diff: str, reverse: bool = False) -> str:
        options = ["--whitespace=nowarn", *self.task.apply_args]
        if reverse:
            options.append("--reverse")
        return f"git -c safe.directory='*' apply {shlex.join(options)} {self.carry(_terminated(diff))}"


def argument(path: str) -> str:
    """Quote a path so that no program can take it for an option."""
    return shlex.quote(path if path.startswith("/") else f"./{path}")


def touched_paths(solution: Solution) -> list[str]:
    return [*paths_of(solution.source), *(file.path for file in solution.files)]


def _or_give_up(command: str, outcome: Outcome) -> str:
    return f"{{ {command}\n}} || give_up {outcome}"


def _terminated(diff: str) -> str:
    return diff if diff.endswith("\n") else f"{diff}\n"
