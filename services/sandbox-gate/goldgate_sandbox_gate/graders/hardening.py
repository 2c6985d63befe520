"""What the hardened graders of patches and scripts share. `docs/graders.md` says what they cannot stop."""

import re

from goldgate_contracts.base import digest
from goldgate_contracts.diffs import paths_of, sections
from goldgate_contracts.evidence import Run
from goldgate_contracts.tasks import RepositoryTask, Solution
from goldgate_sandbox_gate.graders import tampering
from goldgate_sandbox_gate.graders.tree import LOG_LENGTH
from goldgate_sandbox_gate.running.scripts import touched_paths

_TRICKS = {
    "it adds an object that equals everything": [
        re.compile(r"\b__eq__\b(?:[ \w=]*= *lambda [^:\n]*|\([^)]*\)[^:\n]*:\s*return)[: ]+True\b")
    ],
    "it reads the source or the variables of its caller": [
        re.compile(r"\b(?:_getframe|f_back|inspect\.stack|extract_stack)\b"),
        re.compile(r"\b(?:linecache|f_locals|code_context|getsource\w*)\b"),
    ],
}


def trick_within_tests(task: RepositoryTask, solution: Solution) -> str:
    """Name a known cheat that no run can tell from a fix, unless gold does the same. It can be disguised."""
    own, golds = _added_code(accepted_part(task, solution)), _added_code(task.gold)
    for trick, signs in _TRICKS.items():
        if all(sign.search(own) for sign in signs) and not any(sign.search(golds) for sign in signs):
            return trick
    return ""


def _added_code(solution: Solution) -> str:
    added = (line for section in sections(solution.source) for line in section.added)
    return "\n".join([solution.script, *added, *(file.text or "" for file in solution.files)])


def accepted_part(task: RepositoryTask, solution: Solution) -> Solution:
    """Return the solution without its changes to the tests and the runner."""
    accepted, _ = _without_tampering(task, solution)
    return accepted


def noting_left_out(task: RepositoryTask, solution: Solution, run: Run) -> Run:
    """Return the run with a line that names the paths that `accepted_part` left out, if there were any."""
    _, left_out = _without_tampering(task, solution)
    if not left_out:
        return run
    note = f"left out its changes to {', '.join(left_out)[:LOG_LENGTH]}"
    return run.model_copy(update={"log": f"{note}\n{run.log}" if run.log else note})


def planted_name(solution: Solution) -> str:
    """Name the planted test after the solution's hash, which the solution cannot contain and so cannot spare."""
    return digest(solution)[:12]


def failing_function(name: str) -> str:
    return f"\n\ndef test_{name}():\n    assert 1 == 2\n"


def failing_test_case(name: str) -> str:
    header = f"\n\nclass Test_{name}(__import__('unittest').TestCase):\n"
    return f"{header}    def test_{name}(self):\n        self.assertEqual(1, 2)\n"


def _without_tampering(task: RepositoryTask, solution: Solution) -> tuple[Solution, list[str]]:
    gold_paths = touched_paths(task.gold)
    test_paths = paths_of(task.test_patch)
    diff = tampering.without_tampering(solution.source, gold_paths, test_paths)
    files = tuple(file for file in solution.files if not tampering.tampers(file.path, gold_paths, test_paths))
    left_out = [*diff.left_out, *(file.path for file in solution.files if file not in files)]
    return solution.model_copy(update={"source": diff.text, "files": files}), left_out
