from gate.conftest import archives, backend, context, gate, rewarder_for, runner_for  # noqa: F401
