"""The attacker that asks a model. Nothing that it claims counts until the gate has run it."""
