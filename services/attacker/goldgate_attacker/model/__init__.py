"""The attacks that ask a model. Nothing that a model claims counts until the sandbox-gate has run it."""
