"""The log as evidence: exporting, verifying and restoring it, and one task's story."""
