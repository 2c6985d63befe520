"""Gets a training run its rewards from the sandbox-gates."""
