"""Scores an agent's conversations, and rehearses the lessons that are drafted from them."""
