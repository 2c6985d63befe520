"""Builds the shell script that prepares a task's tree and puts a solution into it."""

import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from goldgate_contracts.diffs import leaves_its_tree, paths_of
from goldgate_contracts.evidence import Outcome
from goldgate_contracts.tasks import File, RepositoryTask, Solution
from goldgate_sandbox_gate.environments.building import UNPACK
from goldgate_sandbox_gate.sandboxes.protocol import FILES, VENV

NOTHING = Solution()
MARK = "@goldgate"
"""This begins each line that the script itself writes to standard error."""

# Everything else prints to standard output. The script keeps standard error for itself, as descriptor 9.
_PREAMBLE = f"""
exec 9>&2 2>&1
give_up() {{ echo "{MARK} $1" >&9; exit 0; }}
hand_over() {{ [ -f "$2" ] && {{ printf '\\n{MARK} file %s\\n' "$1"; head -c 8000000 "$2"; }} >&9; }}
{UNPACK}
"""


@dataclass
class Script:
    task: RepositoryTask
    lines: list[str] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    archives: set[str] = field(default_factory=set)
    """The hashes of the archives in the log that the script unpacks."""
    collected: dict[str, str] = field(default_factory=dict)
    """The path of each file to bring back after the run, under a name for it."""

    @classmethod
    def begin(cls, task: RepositoryTask) -> "Script":
        """Start a script that leaves the tree as a solver would find it."""
        script = cls(task)
        script.add(task.prelude or ":", otherwise="grader_failed")
        if task.bug:
            script.apply(task.bug)
        return script

    def text(self, root: str) -> str:
        """Return the whole script, for a tree that lies at `root`."""
        opening = [_PREAMBLE]
        if not self.task.environment.is_an_image:
            opening.append(f"export PATH={VENV}/bin:$PATH")
        return "\n".join([*opening, _or_give_up(f"cd {shlex.quote(root)}", "grader_failed"), *self.lines])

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
        """Run the solution's script, apply its diff, and write its files."""
        if outside := next(filter(leaves_its_tree, touched_paths(solution)), None):
            self.add(f"echo {shlex.quote(f'refused: {outside!r} lies outside the tree')}; false", "did_not_apply")
            return
        if solution.script:
            if self.task.solution_archive:
                self.unpack(self.task.solution_archive, "/solution", otherwise="grader_failed")
            self.write([File(path="/solution/solve.sh", text=solution.script)], otherwise="grader_failed")
            self.add("bash /solution/solve.sh 9>&- </dev/null >/tmp/goldgate-solve.log 2>&1")
            self.add("if [ $? = 137 ] || grep -qw Killed /tmp/goldgate-solve.log; then echo 'solve.sh: Killed'; fi")
        if solution.source.strip():
            self._apply_solution(solution)
        for file in solution.files:
            parent = argument(str(PurePosixPath(file.path).parent))
            self.add(f'case "$(realpath -m {parent})/" in "$(pwd -P)"/*) ;; *) false ;; esac', "did_not_apply")
        self.write(solution.files, otherwise="did_not_apply")

    def import_from_tree(self) -> None:
        self.add('export PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$PWD"')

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
