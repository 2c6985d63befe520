"""The commands that build an environment, which are the same under bubblewrap and under Docker."""

import os
import re
import shlex
import ssl
from collections.abc import Callable
from pathlib import Path

from goldgate_contracts.base import digest
from goldgate_contracts.tasks import Environment
from goldgate_infra.errors import GoldgateError
from goldgate_infra.settings import BUILD_VARIABLES, CERTIFICATE_VARIABLES
from goldgate_sandbox_gate.environments import go_steps
from goldgate_sandbox_gate.sandboxes.protocol import FILES, VENV, Command, Finished, Limits

Archives = Callable[[str], bytes]
"""Fetches a tar archive from the log, by its hash."""

VENV_PYTHON = (f"{VENV}/bin/python", "-s")
"""Starts the Python of an environment that was built."""

_LIMITS = Limits(seconds=3600, memory_mb=8192, processes=1024, disk_mb=8192, output_mb=256)
_CAUSE = re.compile(r"^[\w.]*(Error|Exception): |: (fatal )?error: |^ERROR: (Cannot install|No matching)")
UNPACK = r"""
unpack() {
    archive=$1 folder=$2
    shift 2
    if tar -tf "$archive" 2>/dev/null | grep -E '^/|(^|/)\.\.(/|$)'; then
        echo "that member of the archive lies outside its tree"
        return 1
    fi
    mkdir -p "$folder" && tar -xf "$archive" -C "$folder" --no-same-owner "$@"
}
"""


def build_key(environment: Environment, *base: object) -> str:
    """Return the name under which a build is cached. It changes with the commands that build it, and with its base."""
    return digest(UNPACK, _build_steps(environment, "python"), environment, base)[:32]


def build_command(environment: Environment, toolchain: str, archives: Archives) -> Command:
    """`toolchain` is the program that starts Python, or Go if the environment names that.

    The index's settings go into the script, because Docker would keep a container's variables in its image.
    """
    exports = {name: os.environ[name] for name in BUILD_VARIABLES if name in os.environ}
    files = {"tree.tar": archives(environment.folder)} if environment.folder else {}
    settings = Path.home() / ".config/pip/pip.conf", Path.home() / ".pip/pip.conf", Path("/etc/pip.conf")
    certificates = *map(os.environ.get, CERTIFICATE_VARIABLES), ssl.get_default_verify_paths().cafile
    for name, choices, variables in (
        ("pip.conf", settings, ["PIP_CONFIG_FILE"]),
        ("ca.pem", certificates, [*CERTIFICATE_VARIABLES, "GIT_SSL_CAINFO"]),
    ):
        if found := next((path for path in choices if path and os.access(path, os.R_OK)), None):
            files[name] = Path(found).read_bytes()
            exports |= dict.fromkeys(variables, f"{FILES}/{name}")
    lines = [f"export {name}={shlex.quote(value)}" for name, value in exports.items()]
    files["build.sh"] = "\n".join([*lines, UNPACK, *_build_steps(environment, toolchain)]).encode()
    fetches_tree = not environment.folder and not environment.libraries_only
    downloads = environment.dependencies or environment.install or environment.go or fetches_tree
    return Command(["sh", "-e", f"{FILES}/build.sh"], _LIMITS, files=files, network=bool(downloads))


def check_build(finished: Finished) -> None:
    if finished.outcome != "passed":
        lines = [line.strip() for line in finished.stdout.decode(errors="replace").strip().split("\n")]
        # pip ends with the same words whatever went wrong, and the cause is further up.
        causes = [line[:300] for line in lines[:-3] if _CAUSE.search(line)]
        last_lines = " → ".join([*causes[-1:], " → ".join(lines[-3:])[-600:]])
        raise GoldgateError(f"Its environment did not build ({finished.outcome}): {last_lines}")


def _build_steps(environment: Environment, toolchain: str) -> list[str]:
    quote = shlex.quote
    root = quote(environment.root or "")
    steps = ["exec 2>&1", f"export PATH={VENV}/bin:$PATH PIP_NO_CACHE_DIR=off PIP_DISABLE_PIP_VERSION_CHECK=1"]
    if environment.base:  # The image may hold another version of the project there, or its history.
        steps.append(f"rm -rf {root}")
    steps.append(f"mkdir -p {root}")
    if environment.go:
        steps += go_steps.before_install(toolchain, environment.dependencies)
    elif environment.python or environment.dependencies or environment.sdist or not environment.base:
        steps += _python_steps(environment, toolchain)
    if environment.libraries_only:
        return steps
    if environment.sdist:
        name = environment.sdist.partition("==")[0]
        steps += [
            f"echo {quote(f'{environment.sdist} --hash=sha256:{environment.sha256}')} > release.txt",
            f"pip download --quiet --no-deps --no-binary={quote(name)} --dest release -r release.txt",
            f"unpack release/* {root} --strip-components=1",
        ]
    elif environment.git:
        steps += [
            f"git init --quiet {root}",
            f"git -C {root} fetch --quiet -- {quote(environment.git)} {quote(environment.commit or 'HEAD')}",
            f"git -C {root} checkout --quiet FETCH_HEAD",
            f"rm -rf {root}/.git",
        ]
    else:
        # The archive's files are dated 1970, and a wheel cannot hold a file from before 1980. The date must still be
        # in the past, or Python could take a file that is patched within the same second for the one it compiled.
        steps += [f"unpack {FILES}/tree.tar {root}", f"find {root} -exec touch -h -t 200001010000 {{}} +"]
    # The project is compiled here, so that no run has to compile it again.
    compiling = (
        go_steps.after_install() if environment.go else ["python -m compileall -q -x /tests/ . >/dev/null || true"]
    )
    return [*steps, f"cd {root}", environment.install, f"cd {root}", *compiling]


def _python_steps(environment: Environment, python: str) -> list[str]:
    options = [] if environment.dependencies or environment.install or environment.sdist else ["--without-pip"]
    if environment.base:
        options.append("--system-site-packages")
    steps = [shlex.join([python, "-m", "venv", *options, VENV])]
    if environment.dependencies:
        steps.append(f"pip install --quiet -- {shlex.join(environment.dependencies)}")
    return steps
