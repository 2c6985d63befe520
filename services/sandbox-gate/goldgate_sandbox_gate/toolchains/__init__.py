"""The Python that every sandbox starts, and in `compilers/` the languages whose programs run there."""

from goldgate_sandbox_gate.toolchains.python import PythonToolchain

PYTHON = PythonToolchain()
"""Function tasks run on it, and an environment that is built gets a virtual environment of it."""
