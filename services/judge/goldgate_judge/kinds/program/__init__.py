"""The rules for programs that read standard input."""
