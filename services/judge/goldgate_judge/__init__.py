"""Blind verdicts, from the task and what the gate saw."""
