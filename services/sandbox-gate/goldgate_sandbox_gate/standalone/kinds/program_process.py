"""The process that runs one program or one compiler. It reads its step from standard input."""

import math
import os
import resource
import signal
import sys
from typing import NoReturn

from goldgate_sandbox_gate.inside import whole_programs, wire
from goldgate_sandbox_gate.standalone import confinement

_MEMORY_BYTES = 4096 * 2**20
_FILE_BYTES = 64 * 2**20


def main() -> NoReturn:
    step = wire.read_frame(0)
    os.chdir(sys.argv[1])
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    _lower(resource.RLIMIT_CPU, math.floor(step["seconds"]) + 1)
    _lower(resource.RLIMIT_FSIZE, _FILE_BYTES)
    _lower(resource.RLIMIT_CORE, 0)
    if not step["manages_memory"]:
        _lower(resource.RLIMIT_AS, _MEMORY_BYTES)
    confinement.confine(confinement.DEVICES)
    whole_programs.run(step, 1)


def _lower(limit: int, value: int) -> None:
    _, most = resource.getrlimit(limit)
    resource.setrlimit(limit, (most if 0 <= most < value else value,) * 2)
