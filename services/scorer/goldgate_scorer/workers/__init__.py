"""Asks the attacker, the sandbox-gate, the judge and the curator for work, and counts what it costs."""
