"""The languages whose programs the sandbox-gate can run."""

from goldgate_sandbox_gate.toolchains.protocol import Toolchain
from goldgate_sandbox_gate.toolchains.python import PythonToolchain

PYTHON = PythonToolchain()
"""Function tasks run on it, and an environment that is built gets a virtual environment of it."""

TOOLCHAINS: dict[str, Toolchain] = {"python": PYTHON}
