"""The test commands of SWE-smith's repositories, as its profiles have them. A row holds none."""

import re
import shlex
from collections.abc import Sequence
from typing import NamedTuple

from goldgate.formats.kinds.repository_rows.row import CONDA, NO_READER
from goldgate_contracts.kinds.repository import function_name
from goldgate_contracts.tasks import LogFormat

_PYTEST = "pytest --disable-warnings --color=no --tb=no --verbose"
_CARGO = "cargo test --verbose"
_OTHER_CARGO_COMMANDS = {
    "BurntSushi__ripgrep": "cargo test --all --verbose",
    "clap-rs__clap": "make test-full ARGS=--verbose",
    "huggingface__tokenizers": f"cd ~/testbed/tokenizers && {_CARGO}",
    "hyperium__hyper": f"{_CARGO} --features full",
    "rust-itertools__itertools": f"{_CARGO} --all-features",
    "rust-lang__mdBook": "cargo test --workspace --verbose",
    "tokio-rs__tokio": f"{_CARGO} --features full -- --skip try_exists",
    "uuid-rs__uuid": f"{_CARGO} --all-features",
}


class Profile(NamedTuple):
    command: str
    log_format: LogFormat = "pytest"
    prelude: str = CONDA
    test_paths: tuple[str, ...] = ()
    """The files of the listed tests, where their ids do not begin with them."""


def profile_of(repository: str, bug_paths: Sequence[str], tests: Sequence[str]) -> Profile:
    """`repository` is spelled as in an instance's id. The other languages have nearly a command for each repository."""
    if any(path.endswith(".py") for path in (*bug_paths, *(test.split("::")[0] for test in tests))):
        return _python_profile(repository, tests)
    if any(path.endswith(".go") for path in bug_paths):
        return Profile("go test -v ./...", "go", prelude=":")
    if any(path.endswith(".rs") for path in bug_paths):
        return Profile(_OTHER_CARGO_COMMANDS.get(repository, _CARGO), "cargo", prelude=":")
    return Profile("", NO_READER, prelude=":")


def _python_profile(repository: str, tests: Sequence[str]) -> Profile:
    """Most profiles run the whole suite. The files of the listed tests give the same verdict sooner."""
    files = list(dict.fromkeys(test.split("::")[0] for test in tests))
    match repository:
        case "tornadoweb__tornado":
            modules = (found[1] for test in tests if (found := re.search(r" \(([a-z0-9_.]+)\.\w", test)))
            paths = tuple(dict.fromkeys(f"{module.replace('.', '/')}.py" for module in modules))
            return Profile("python -m tornado.test --verbose", "django", test_paths=paths)
        case "un33k__python-slugify":
            return Profile("python test.py --verbose", "django", test_paths=("test.py",))
        case "python__mypy":
            names = dict.fromkeys(map(function_name, tests))
            return Profile(f"pytest --color=no -rA -k {shlex.quote(' or '.join(names))}")
        case "mido__mido":  # The ids begin with the way from /dev, and change if the command names any files.
            paths = tuple(file.removeprefix("../dev/") for file in files)
            return Profile(f"{_PYTEST} -rs -c /dev/null", test_paths=paths)
        case "pydantic__pydantic":
            return Profile(
                f"/root/.local/bin/uv run {_PYTEST} {shlex.join(files)}", prelude="PATH=$PWD/.venv/bin:$PATH"
            )
        case "paramiko__paramiko":
            return Profile(f"pytest -rA --color=no --disable-warnings {shlex.join(files)}")
    return Profile(f"{_PYTEST} {shlex.join(files)}")
