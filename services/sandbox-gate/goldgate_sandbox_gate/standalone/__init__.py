"""The hardened grader as a program that `export` writes. It needs nothing but Python's standard library."""
