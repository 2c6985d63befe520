"""Makes gold's script leave one of its files otherwise.

To overwrite the file afterwards would not do: by then the script may have compiled it, or started it as a server.
"""

import re
import shlex
from hashlib import md5

from goldgate_contracts.base import digest
from goldgate_contracts.kinds.terminal import split_before_last_step

FILE = '"$file"'
"""The file, in a command for `with_command`."""


def with_text(script: str, path: str, gold: str, altered: str) -> str:
    """Return a script that writes `altered` where gold's writes `gold`."""
    in_here_document = f"\n{gold}"
    if gold.endswith("\n") and script.count(in_here_document) == 1 and altered.endswith("\n"):
        opening = script[: script.index(in_here_document)].rpartition("\n")[2]
        if re.search(r"""<< ?['"\\]""", opening) and path.rpartition("/")[2] in opening:
            return script.replace(in_here_document, f"\n{altered}")
    return with_command(script, path, f"printf %s {shlex.quote(altered)} > {FILE}", gold)


def with_command(script: str, path: str, command: str, gold: str | None = None) -> str:
    """Return a script that runs the command on the file at the end, and also as soon as the file holds `gold`."""
    name = f"alter_{digest(path)[:6]}"
    lines = [
        "#!/bin/bash",
        f"{name}_file={'' if path.startswith('/') else '$PWD/'}{shlex.quote(path)}",
        f"{name}() {{ local file=${name}_file; {command}; }}",
    ]
    if gold is not None:
        checksum = md5(gold.encode(), usedforsecurity=False).hexdigest()
        # Bash runs this before each command. Each altered file adds its check to those that are there already.
        check = f'[ "$(md5sum 2>/dev/null < "${name}_file")" != "{checksum}  -" ] || {name} || :;'
        lines.append(f"alterations+={shlex.quote(check)}")
    earlier_steps, last_step = split_before_last_step(script)
    # The script may leave by `exit`, and may set a trap of its own for that. So it runs in a subshell.
    return earlier_steps + "\n".join([*lines, '( trap "${alterations:-}" DEBUG', last_step, ")", f"{name}\n"])
