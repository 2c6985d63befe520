"""Measures whether applied cards held and how much flagged tasks inflate Pass@1, and signs the log."""
