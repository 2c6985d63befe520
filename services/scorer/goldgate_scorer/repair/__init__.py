"""Repairs the tests of weak tasks, and later measures whether a repair held."""
