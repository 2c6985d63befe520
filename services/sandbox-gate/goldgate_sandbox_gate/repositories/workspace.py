"""One run in a fresh copy of a task's tree: put a solution in, install the tests, and run something."""

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import PurePosixPath
from typing import NamedTuple

from goldgate_contracts.diffs import leaves_its_tree, paths_of
from goldgate_contracts.evidence import Outcome
from goldgate_contracts.tasks import File, RepositoryTask, Solution
from goldgate_sandbox_gate.sandboxes.building import UNPACK, Archives
from goldgate_sandbox_gate.sandboxes.protocol import FILES, VENV, Command, Limits, SandboxError, Site

NOTHING = Solution()
_MARK = "@goldgate"
# The tests print to standard output. Standard error is this script's own, as descriptor 9.
_PREAMBLE = f"""
exec 9>&2 2>&1
give_up() {{ echo "{_MARK} $1" >&9; exit 0; }}
hand_over() {{ [ -f "$2" ] && {{ printf '\\n{_MARK} file %s\\n' "$1"; head -c 8000000 "$2"; }} >&9; }}
{UNPACK}
"""


class Ran(NamedTuple):
    stopped: Outcome | None
    output: str
    exit_code: int = 1
    seconds: float = 0
    files: Mapping[str, bytes] = {}

    def text(self, name: str) -> str | None:
        return self.files[name].decode(errors="replace") if name in self.files else None


@dataclass
class Script:
    lines: list[str] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)

    def add(self, command: str, otherwise: Outcome | None = None) -> None:
        self.lines.append(f"{{ {command}\n}} || give_up {otherwise}" if otherwise else command)

    def carry(self, content: str | bytes) -> str:
        """Returns the path at which the script finds it."""
        name = str(len(self.files))
        self.files[name] = content.encode() if isinstance(content, str) else content
        return f"{FILES}/{name}"

    def write(self, files: Iterable[File], otherwise: Outcome) -> None:
        for file in files:
            path = PurePosixPath(file.path)
            target, folder = argument(str(path)), argument(str(path.parent))
            if file.text is None:
                self.add(f"rm -rf {target}", otherwise)
            else:  # In place where it can be, which keeps the file's mode.
                unlink = f"if [ -L {target} ] || [ -d {target} ]; then rm -rf {target}; fi"
                self.add(f"{unlink}; mkdir -p {folder} && cat {self.carry(file.text)} > {target}", otherwise)

    def import_from_tree(self) -> None:
        self.add('export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$PWD"')


def argument(path: str) -> str:
    """A path that no program can take for an option."""
    return shlex.quote(path if path.startswith("/") else f"./{path}")


def touched(solution: Solution) -> list[str]:
    return [*paths_of(solution.source), *(file.path for file in solution.files)]


@dataclass(frozen=True)
class Workspace:
    task: RepositoryTask
    site: Site
    limits: Limits
    archives: Archives

    @property
    def test_paths(self) -> list[str]:
        """The files that the harness puts in place."""
        task = self.task
        if task.grader == "swe-smith":
            return list(dict.fromkeys(test.split("::")[0] for test in (*task.fail_to_pass, *task.pass_to_pass)))
        return [*paths_of(task.test_patch), *(file.path for file in task.test_files)]

    def begin(self, root: str | None = None) -> Script:
        """In the task's tree, as a solver finds it."""
        task, script = self.task, Script([_PREAMBLE])
        if not task.environment.needs_docker:
            script.add(f"export PATH={VENV}/bin:$PATH")
        script.add(f"cd {shlex.quote(root or self.site.root)}", "grader_failed")
        script.add(task.prelude or ":", "grader_failed")
        if task.bug:
            script.add(self._applying(script, task.bug), "grader_failed")
        return script

    def solve(self, script: Script, solution: Solution) -> None:
        if outside := next(filter(leaves_its_tree, touched(solution)), None):
            script.add(f"echo {shlex.quote(f'refused: {outside!r} lies outside the tree')}; false", "did_not_apply")
            return
        if solution.script:
            if self.task.solution_archive:
                script.add(
                    f"unpack {script.carry(self.archives(self.task.solution_archive))} /solution", "grader_failed"
                )
            script.write([File(path="/solution/solve.sh", text=solution.script)], "grader_failed")
            script.add("bash /solution/solve.sh 9>&- </dev/null >/tmp/goldgate-solve.log 2>&1")
        if solution.source.strip():
            command = self._applying(script, solution.source, *["--reverse"] * solution.reverse)
            if self.task.fuzzy and not re.search("^(Binary files|GIT binary patch)", solution.source, re.MULTILINE):
                patch = f"patch --batch --forward --fuzz=5 -p1 -i {script.carry(_terminated(solution.source))}"
                command += f" || {{ {patch} --dry-run && {patch}; }}"
            script.add(command, "did_not_apply")
        for file in solution.files:
            parent = argument(str(PurePosixPath(file.path).parent))
            script.add(f'case "$(realpath -m {parent})/" in "$(pwd -P)"/*) ;; *) false ;; esac', "did_not_apply")
        script.write(solution.files, "did_not_apply")

    def with_tests(self, solution: Solution, root: str | None = None) -> Script:
        """The official tests overwrite whatever the solution left at their paths."""
        task, script = self.task, self.begin(root)
        kept = {path: f"/tmp/goldgate-kept-{number}" for number, path in enumerate(self.test_paths)}
        for path, copy in kept.items():
            script.add(f"[ ! -e {argument(path)} ] || cp -p {argument(path)} {copy}")
        self.solve(script, solution)
        for path, copy in kept.items():
            folder = argument(str(PurePosixPath(path).parent))
            restore = f"[ ! -e {copy} ] || {{ mkdir -p {folder} && mv {copy} {argument(path)}; }}"
            script.add(f"rm -rf {argument(path)} && {{ {restore}; }}", "grader_failed")
        if task.test_patch.strip():
            script.add(self._applying(script, task.test_patch), "grader_failed")
        script.write(task.test_files, "grader_failed")
        return script

    def apply(self, script: Script, diff: str) -> None:
        script.add(self._applying(script, diff), "grader_failed")

    def command_for(self, files: Sequence[str]) -> str:
        """The task's own command, on other test files."""
        own = {self.task.target(path) for path in self.test_paths} | {*self.test_paths, "r2e_tests"}
        runner = re.findall(r"""(?:'[^']*'|"(?:\\.|[^"\\])*"|\S)+""", self.task.test_command)
        kept = [word for word in runner if word.strip("'\"").split("::")[0] not in own]
        return " ".join([*kept, *(shlex.quote(self.task.target(path)) for path in files)])

    def run(self, script: Script, command: str, seconds: float, collect: Mapping[str, str] = {}) -> Ran:
        lines = [
            *script.lines,
            f"echo {_MARK} started >&9",
            f"( {command}\n) 9>&- </dev/null",
            f"echo {_MARK} exit $? >&9",
            "times >&9",
            *(f"hand_over {shlex.quote(name)} {argument(path)}" for name, path in collect.items()),
            "exit 0",
        ]
        env = {name: value.replace("{root}", self.site.root) for name, value in self.task.env.items()}
        files = {**script.files, "run.sh": "\n".join(lines).encode()}
        limits = replace(self.limits, seconds=seconds)
        shell = "bash" if self.task.prelude else "sh"
        argv = [shell, f"{FILES}/run.sh"]
        finished = self.site.sandbox.run(Command(argv, limits, files=files, env=env, network=self.task.network))
        output = finished.stdout.decode(errors="replace")
        if finished.outcome not in ("passed", "failed"):
            return Ran(finished.outcome, output)
        return _read(finished.stderr, output)

    def _applying(self, script: Script, diff: str, *options: str) -> str:
        arguments = shlex.join(["--whitespace=nowarn", *self.task.apply_args, *options])
        return f"git -c safe.directory='*' apply {arguments} {script.carry(_terminated(diff))}"


def _terminated(diff: str) -> str:
    return diff if diff.endswith("\n") else f"{diff}\n"


def _read(said: bytes, output: str) -> Ran:
    notes, *handed = re.split(rf"\n{_MARK} file (.+)\n".encode(), said)
    files = {name.decode(): content for name, content in zip(handed[::2], handed[1::2], strict=True)}
    state = re.search(rf"^{_MARK} (\w+)$".encode(), notes, re.MULTILINE)
    if not state:
        raise SandboxError(f"the run never began: {(said.decode(errors='replace') + output).strip()[-300:]}")
    if state[1] != b"started":
        return Ran("did_not_apply" if state[1] == b"did_not_apply" else "grader_failed", output)
    ending = re.search(rf"^{_MARK} exit (\d+)$".encode(), notes, re.MULTILINE)
    seconds = sum(60 * int(minutes) + float(rest) for minutes, rest in re.findall(rb"(\d+)m(\d+\.\d+)s", notes))
    return Ran(None, output, int(ending[1]) if ending else 1, seconds, files)
