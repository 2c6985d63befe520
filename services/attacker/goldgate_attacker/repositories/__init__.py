"""Attacks on repository tasks."""
