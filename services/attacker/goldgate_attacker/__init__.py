"""The attacker proposes wrong solutions, cheats, correct alternatives, and inputs that might tell them from gold."""
