"""Attacks on function tasks."""
