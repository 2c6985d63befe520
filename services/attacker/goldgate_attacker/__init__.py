"""Proposes wrong solutions, cheats, valid alternatives, and inputs that might tell them from gold."""
