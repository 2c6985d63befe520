"""Puts a guard around a verifier. docs/harbor.md says what the guard stops, and what it cannot."""

import re
from collections.abc import Collection, Iterable, Mapping
from pathlib import Path

from goldgate_contracts.kinds.trials import VERIFIER_SECONDS, Hook, Step

UNGUARDED = "test.unguarded.sh"
FILE_LIST = "goldgate-guard/files.txt"
LEARNING = "learning"
"""With this among its allowances, the guard only reports what it would need to allow."""
REWARD_STANDS = "goldgate guard: the reward stands"
_GUARD = Path(__file__).with_name("guard")
_SECONDS_FOR_CHECKS = 120


def guarded(files: Mapping[str, bytes], allowances: Iterable[str]) -> dict[str, bytes]:
    """A verifier that has a guard already gets a new one in its place."""
    parts = {f"goldgate-guard/{file.name}": file.read_bytes() for file in _GUARD.iterdir() if file.is_file()}
    changes = {
        "test.sh": parts.pop("goldgate-guard/test.sh"),
        UNGUARDED: files.get(UNGUARDED, files["test.sh"]),
        "goldgate-guard/allowances.txt": "".join(f"{line}\n" for line in sorted(allowances)).encode(),
        **parts,
    }
    return changes | {FILE_LIST: file_list([*files, *changes, FILE_LIST])}


def guarded_step(step: Step, allowances: Collection[str]) -> Step:
    """Give the verifier time to run twice. In the solution's container, Harbor must also get the guard started safely.

    A hook pauses the solution's processes while the tests are copied in, and the guard's own `bash` leads the PATH.
    """
    pause = Hook(command=(_GUARD / "pause.sh").read_text(encoding="utf-8"), user=step.verifier.user)
    if pause in step.hooks:
        return step
    paths = [line.removeprefix("path ") for line in allowances if line.startswith("path ")]
    is_led = len(paths) == 1 and not step.machine and "command bash" not in allowances
    env = step.verifier.env | ({"PATH": f"/tests/goldgate-guard:{paths[0]}"} if is_led else {})
    seconds = 2 * (step.verifier.seconds or VERIFIER_SECONDS) + _SECONDS_FOR_CHECKS
    verifier = step.verifier.model_copy(update={"seconds": seconds, "env": env})
    return step.model_copy(update={"verifier": verifier, "hooks": step.hooks if step.machine else (*step.hooks, pause)})


def allowances_in(log: str) -> set[str]:
    return set(re.findall(r"^goldgate guard would need: (.+)$", log, re.MULTILINE))


def objections_in(log: str) -> list[str]:
    return list(dict.fromkeys(re.findall(r"^goldgate guard: (?:no reward, because|undone:) (.+)$", log, re.MULTILINE)))


def file_list(names: Iterable[str]) -> bytes:
    return "".join(f"/tests/{name}\n" for name in sorted(set(names))).encode(errors="surrogateescape")
