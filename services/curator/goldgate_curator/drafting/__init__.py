"""The curator as a builder. What it drafts is certified by others."""
