"""Makes new inputs for a program task, from what `goldgate_infra.layouts` infers about them."""

from goldgate_attacker.kinds.program.inputs.proposing import propose_inputs

__all__ = ["propose_inputs"]
