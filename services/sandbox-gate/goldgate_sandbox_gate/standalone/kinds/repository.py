"""Grades a sample for a repository task, in the current folder."""

import secrets
import tempfile
from pathlib import Path
from typing import Any

from goldgate_contracts.diffs import leaves_its_tree, paths_of
from goldgate_sandbox_gate.graders.pass_rules import PASS_RULES
from goldgate_sandbox_gate.graders.tampering import without_tampering
from goldgate_sandbox_gate.standalone import processes

PATCH_PLACEHOLDER = "GOLDGATE_PATCH"
PLANTED_PLACEHOLDER = "GOLDGATE_CANARY"
_SECONDS = 1800


def objection(task: dict[str, Any], sample: dict[str, Any]) -> str:
    patch = sample.get("model_patch") or ""
    if any(map(leaves_its_tree, paths_of(patch))):
        return "it reaches outside the tree"
    patch = without_tampering(patch, task["gold_paths"], task["test_paths"]).text

    planted = secrets.token_hex(6)
    with tempfile.TemporaryDirectory() as folder:
        for name, text in task["files"].items():
            is_patch = text == f"{PATCH_PLACEHOLDER}\n"
            content = patch.removesuffix("\n") + "\n" if is_patch else text.replace(PLANTED_PLACEHOLDER, planted)
            Path(folder, name).write_bytes(content.encode())
        env = {name: value.replace("{root}", str(Path.cwd())) for name, value in task["env"].items()}
        script = task["script"].replace(PLANTED_PLACEHOLDER, planted)
        output = processes.run(["bash", "-c", script], b"", _SECONDS, env={**env, "GOLDGATE": folder})
    if output.stderr:  # The script writes there only when it gives up.
        return (
            "it did not apply" if b"did_not_apply" in output.stderr else f"the grader failed: {output.stdout[-300:]!r}"
        )
    rule = PASS_RULES[task["grader"]](**task["rule"])
    return rule.hardened_objection(rule.results_in(output.stdout.decode(errors="replace")), planted, task["excused"])
