"""The hardened grader as one file that needs only Python."""
