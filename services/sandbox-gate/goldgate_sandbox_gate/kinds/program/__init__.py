"""Runs the jobs of program tasks."""
