"""The steps that give an environment Go, its modules and a warm build cache, so that its runs need no network."""

import shlex
from collections.abc import Sequence

from goldgate_sandbox_gate.sandboxes.protocol import VENV

_CACHE = f"{VENV}/go-cache"
# Go must be able to add to its cache, and a run cannot write to the built one. So a run gets a cache of links.
_WRAPPER = f"""#!/bin/sh
export GOPATH={VENV}/go GOCACHE=/tmp/go-cache GOTOOLCHAIN=local GOPROXY="${{GOPROXY:-off}}"
[ -d "$GOCACHE" ] || cp -rs {_CACHE} "$GOCACHE"
"""


def before_install(go: str, modules: Sequence[str]) -> list[str]:
    """`modules` are those that the tree's own go.mod lacks, each as `path@version`."""
    return [
        f"go=$(command -v {shlex.quote(go)}) || {{ echo 'Go is not installed'; exit 1; }}",
        f'mkdir -p {VENV}/bin {_CACHE} && ln -s "$go" {VENV}/bin/go',
        f"export GOPATH={VENV}/go GOCACHE={_CACHE} GOTOOLCHAIN=local GOFLAGS=-modcacherw",
        *([f"go mod download -- {shlex.join(modules)}"] if modules else []),
    ]


def after_install() -> list[str]:
    """With `-exec=true` the tests are built and not run. A package that does not build may be the task's very bug."""
    return [
        "[ -d vendor ] || [ ! -f go.mod ] || go mod download",
        "go test -exec=true ./... >/dev/null 2>&1 || true",
        f"rm -f {_CACHE}/trim.txt {VENV}/bin/go",
        f"""printf '%sexec "%s" "$@"\\n' {shlex.quote(_WRAPPER)} "$go" > {VENV}/bin/go""",
        f"chmod +x {VENV}/bin/go",
    ]
