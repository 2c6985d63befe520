"""Judges an agent's conversations, by fixed rules and with a model."""
