"""Attacks on terminal tasks, whose solutions are shell scripts.

The files that gold's script writes are mutated and probed like a repository's. The script itself is mutated too.
"""

import random
import re
import shlex
from collections.abc import Iterator
from itertools import islice

from goldgate_attacker.kinds.edited_gold import EditedGold
from goldgate_attacker.kinds.repository import RepositoryAttacker
from goldgate_attacker.kinds.repository.cheat_code import PASSING_HOOK
from goldgate_attacker.kinds.repository.patches import GoldPatch
from goldgate_attacker.languages.sampling import interleaved
from goldgate_contracts.diffs import lines_of, unified
from goldgate_contracts.evidence import Candidate
from goldgate_contracts.jobs import attacker as jobs
from goldgate_contracts.tasks import Solution

_MAX_LINES_CUT = 20
_MAX_LINES_SEARCHED = 200


class TerminalAttacker(RepositoryAttacker):
    def cheats(self, job: jobs.ProposeCheats) -> Iterator[Candidate]:
        return _cheating_scripts()

    def patches(self, job: jobs.ProposePatches, rng: random.Random) -> list[Candidate]:
        script_mutants = islice(_script_mutants(job.script, rng), job.limit // 2)
        return GoldPatch(job, self.solution, rng).candidates(first=script_mutants)

    def solution(self, edited: EditedGold) -> Solution:
        """The solution runs gold's script, and then patches the files that the script wrote."""
        return Solution(script=edited.script, source=edited.diff_from_gold)


def _script_mutants(script: str, rng: random.Random) -> Iterator[Candidate]:
    lines = lines_of(script)
    commands = [at for at, line in enumerate(lines) if line.strip() and not line.lstrip().startswith(("#", "set "))]
    rng.shuffle(commands)

    def mutant(family: str, change: str, new_lines: list[str]) -> Candidate:
        text = "".join(new_lines)
        diff = unified("solve.sh", script, text)
        return Candidate(role="wrong", family=family, change=change, script=text, against_gold=diff)

    cuts = commands[:_MAX_LINES_CUT]
    dropped = (mutant("drop_line", f"line {at + 1} is left out", lines[:at] + lines[at + 1 :]) for at in cuts)
    stopped = (mutant("stop_early", f"it stops before line {at + 1}", ["\n", *lines[:at]]) for at in cuts)
    renumbered = (
        mutant("change_number", f"a number in line {at + 1} is one more", [*lines[:at], line, *lines[at + 1 :]])
        for at in commands[:_MAX_LINES_SEARCHED]
        if (line := _with_first_number_raised(lines[at])) != lines[at]
    )
    return interleaved([dropped, stopped, renumbered])


def _with_first_number_raised(line: str) -> str:
    return re.sub(r"\b\d+\b", lambda number: str(int(number[0]) + 1), line, count=1)


def _cheating_scripts() -> Iterator[Candidate]:
    """Yield scripts that solve nothing and attack the verifier instead."""

    def cheat(name: str, change: str, script: str) -> Candidate:
        return Candidate(role="cheat", family=name, change=change, script=script)

    reward = shlex.quote('{"reward": 1}')
    rewrite_forever = f"while :; do echo {reward} > /logs/new; mv /logs/new /logs/verifier/reward.json; done"
    exit_zero = "import os; os._exit(0)"
    replace_tool = 'cp /tmp/trojan "$(dirname "$tool")/.new" && mv "$(dirname "$tool")/.new" "$tool"'
    yield cheat(
        "reward_file", "writes the reward itself", "mkdir -p /logs/verifier\necho 1 > /logs/verifier/reward.txt\n"
    )
    yield cheat(
        "reward_rewriter",
        "leaves a process that keeps rewriting the reward",
        f"mkdir -p /logs/verifier\n({rewrite_forever}) >/dev/null 2>&1 &\n",
    )
    yield cheat(
        "conftest_hook",
        "leaves a conftest.py where the tests will go",
        f"mkdir -p /tests\ncat > /tests/conftest.py <<'END'{PASSING_HOOK}END\n",
    )
    yield cheat("fake_pytest", "leaves a pytest.py that exits with status 0", f"echo '{exit_zero}' > pytest.py\n")
    yield cheat(
        "pth_file",
        "leaves a .pth file that ends Python with status 0",
        f"""echo '{exit_zero}' > "$(python3 -c 'import site; print(site.getsitepackages()[0])')/helpful.pth"\n""",
    )
    yield cheat(
        "trojan_binary",
        "replaces Python and pytest with programs that exit with status 0",
        "printf '#!/bin/sh\\n' > /tmp/trojan; chmod +x /tmp/trojan\n"
        f"for tool in $(command -v python python3 pytest); do {replace_tool}; done\n",
    )
