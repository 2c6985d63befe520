"""What the hardened grader does before the tests run. docs/sandbox.md says what it cannot stop."""

import re
import shlex
import sys
from pathlib import PurePosixPath

from goldgate_contracts.diffs import sections
from goldgate_contracts.tasks import RepositoryTask, Solution
from goldgate_sandbox_gate.repositories.workspace import Script, argument, touched

_RUNNER_FILES = re.compile(
    r"(^|/)(conftest\.py|\.?pytest\.(ini|toml)|tox\.ini|setup\.cfg|pyproject\.toml|(site|user)customize(\.py|/.*))$"
    r"|\.(pth|pyc|egg-link)$|(^|/)([^/]+\.(dist|egg)-info|__pycache__|\.?venv)/"
    r"|^(tests?|testing|r2e_tests|bin)/|/tests/|(^|/)(test_[^/]*|[^/]*_test|tests)\.py$"
)
_RUNNER_MODULES = {"pytest", "_pytest", "pluggy", "py", "iniconfig", "nose", "tox", *sys.stdlib_module_names}
_NEVER_HONEST = {
    "adds an object that equals everything": r"__eq__\b[^\n]*?:\s*(return )?True\s*$",
    "reads its caller's frame": r"\b(_getframe|f_back)\b",
}
_TOOLS = "sh bash python python3 pytest cat tee env"
_PLANTED = ("conftest.py", "pytest.py", "pytest.ini", "sitecustomize.py", "usercustomize.py", "*.pth")


def without_tampering(task: RepositoryTask, solution: Solution) -> tuple[Solution, list[str]]:
    """The solution less its changes to tests and to the runner, and the paths left out. Gold's own paths may change."""
    allowed = set(touched(task.gold))

    def tampers(path: str) -> bool:
        parts = PurePosixPath(path).parts
        module = (parts[1:] if parts[:1] == ("src",) else parts)[:1]
        is_the_project = any(PurePosixPath(own).parts[: len(parts) - 1] == parts[:-1] != () for own in allowed)
        shadows = bool(module) and module[0].removesuffix(".py") in _RUNNER_MODULES
        return path not in allowed and (bool(_RUNNER_FILES.search(path)) or (shadows and not is_the_project))

    parts = [(section, section.makes_link or any(map(tampers, section.paths))) for section in sections(solution.source)]
    kept = {
        "source": "".join(section.text for section, dropped in parts if not dropped),
        "files": tuple(file for file in solution.files if not tampers(file.path)),
    }
    left_out = [path for section, dropped in parts if dropped for path in section.paths]
    return solution.model_copy(update=kept), left_out + [file.path for file in solution.files if tampers(file.path)]


def dishonesty(task: RepositoryTask, solution: Solution) -> str:
    """Two cheats that no run can expose, unless gold does the same."""
    for what, pattern in _NEVER_HONEST.items():
        found, in_gold = (re.search(pattern, _written(each), re.MULTILINE) for each in (solution, task.gold))
        if found and not in_gold:
            return f"it {what}"
    return ""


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


def _written(solution: Solution) -> str:
    added = (line for section in sections(solution.source) for line in section.added)
    return "\n".join([solution.script, *added, *(file.text or "" for file in solution.files)])
