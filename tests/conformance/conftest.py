from gate.conftest import archives, backend, context, gate, runner_for  # noqa: F401
