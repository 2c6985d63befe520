"""Audits tasks. `command` runs a whole audit, and `pipeline` takes one task through its stages."""
