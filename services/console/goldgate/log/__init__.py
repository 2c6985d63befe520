"""Connecting to the log, reading it, and exporting, verifying and restoring it."""
