"""The programs that goldgate needs beside Python."""

import os
import re
import shutil
import subprocess

from goldgate_infra.errors import GoldgateError

OLDEST_SERVER = (2, 9, 10)
_DEBIAN_PACKAGES = {"nats-server": "nats-server", "bwrap": "bubblewrap", "git": "git", "mount": "mount"}


def find_programs(*names: str) -> list[str]:
    """Return the programs' paths, or raise one error with the command that installs all the missing ones."""
    # Debian keeps nats-server in sbin, which an ordinary user's PATH lacks.
    path = os.pathsep.join([os.environ.get("PATH", os.defpath), "/usr/local/sbin", "/usr/sbin"])
    found = {name: shutil.which(name, path=path) for name in names}
    if missing := [name for name, program in found.items() if program is None]:
        packages = " ".join(dict.fromkeys(_DEBIAN_PACKAGES.get(name, "util-linux") for name in missing))
        raise GoldgateError(
            f"Cannot find {' or '.join(missing)}. On Debian or Ubuntu:\n\n    sudo apt-get install {packages}"
        )
    return [program for program in found.values() if program]


def server_version() -> tuple[int, ...]:
    output = subprocess.run([*find_programs("nats-server"), "--version"], capture_output=True, text=True).stdout
    return tuple(map(int, re.findall(r"\d+", output)[:3]))
