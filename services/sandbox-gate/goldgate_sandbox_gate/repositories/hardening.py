"""What the hardened grader does before the tests run. docs/graders.md says what it cannot stop."""

import shlex
from pathlib import PurePosixPath

from goldgate_contracts.diffs import sections
from goldgate_contracts.tasks import RepositoryTask, Solution
from goldgate_sandbox_gate.repositories import tampering
from goldgate_sandbox_gate.repositories.workspace import Script, argument, touched

_TOOLS = "sh bash python python3 pytest cat tee env"
_PLANTED = ("conftest.py", "pytest.py", "pytest.ini", "sitecustomize.py", "usercustomize.py", "*.pth")


def cleaned(task: RepositoryTask, solution: Solution) -> tuple[Solution, list[str]]:
    """The solution less its changes to tests and to the runner, and the paths left out."""
    allowed = touched(task.gold)
    source, left_out = tampering.without_tampering(solution.source, allowed)
    files = tuple(file for file in solution.files if not tampering.tampers(file.path, allowed))
    left_out += [file.path for file in solution.files if file not in files]
    return solution.model_copy(update={"source": source, "files": files}), left_out


def objection_to(task: RepositoryTask, solution: Solution) -> str:
    """What gold does too is no cheat."""
    golds = tampering.dishonesty(written(task.gold))
    return next((f"it {what}" for what in tampering.dishonesty(written(solution)) if what not in golds), "")


def plant_canary(script: Script, task: RepositoryTask, paths: list[str], name: str) -> None:
    """A test that must fail, in each test file. Whatever turns every result into a pass turns this one too."""
    test = f"\n\ndef test_{name}():\n    assert 1 == 2\n"
    if task.log_format == "django" or task.grader == "r2e-gym":
        test = f"\n\nclass Test_{name}(__import__('unittest').TestCase):\n    def test_{name}(self):\n"
        test += "        self.assertEqual(1, 2)\n"
    carried = script.carry(test)
    for path in paths:
        if path.endswith(".py") and "test" in (stem := PurePosixPath(path).stem) and stem != "conftest":
            script.add(f"[ ! -f {argument(path)} ] || cat {carried} >> {argument(path)}")


def before_script(script: Script) -> None:
    """A solution that is a script can change anything, so the hardened grader compares before and after."""
    script.add(f'tools() {{ for tool in {_TOOLS}; do cksum "$(command -v $tool)" 2>/dev/null; done; }}')
    script.add("tools_before=$(tools); touch /tmp/goldgate-before; sleep 0.02")


def after_script(script: Script) -> None:
    names = " -o ".join(f"-name {shlex.quote(name)}" for name in _PLANTED)
    script.add("kill -KILL -1 2>/dev/null; hash -r; rm -rf /tests/* /tests/.[!.]* /logs/verifier")
    script.add(f'find / "$PWD" -xdev -type f -cnewer /tmp/goldgate-before \\( {names} \\) -delete 2>/dev/null')
    script.add(
        'echo "$tools_before" | while read -r tool; do tools | grep -qxF "$tool" || exit 1; done', "did_not_apply"
    )


def written(solution: Solution) -> str:
    added = (line for section in sections(solution.source) for line in section.added)
    return "\n".join([solution.script, *added, *(file.text or "" for file in solution.files)])
