"""Writes a repair into a harness's own script as one line of shell, and reads it back.

It is one line because SWE-bench Pro runs only the last line of a row's set-up, and swebench drops certain lines.
"""

import shlex

from goldgate_contracts.diffs import paths_of

_OPENING = ": 'Tests added by goldgate'; "
_PRINTING, _APPLYING = "printf '%s\\n' ", " | git apply --whitespace=nowarn -"


def installing(added_patch: str, test_patch: str) -> str:
    """Return the line that applies the last part of a test patch, once the harness has applied the part before it."""
    reset_already = paths_of(test_patch.removesuffix(added_patch))
    paths = [shlex.quote(f"./{path}") for path in paths_of(added_patch) if path not in reset_already]
    resets = "".join(f"rm -rf {path}; git checkout -q HEAD -- {path} 2>/dev/null; " for path in paths)
    lines = added_patch.removesuffix("\n").split("\n")
    return f"{_OPENING}{resets}{_PRINTING}{shlex.join(lines)}{_APPLYING}"


def without_added_patch(setup: str, separator: str) -> tuple[str, str]:
    """Split a set-up into the harness's own and the patch that its last line adds. An edited line stays in place."""
    own, found, line = setup.rpartition(separator + _OPENING)
    try:
        if found and line.endswith(_APPLYING):
            return own, "".join(f"{each}\n" for each in shlex.split(line.partition(_PRINTING)[2][: -len(_APPLYING)]))
    except ValueError:
        pass
    return setup, ""
