"""Drives each audit, and derives its outcome by arithmetic."""
