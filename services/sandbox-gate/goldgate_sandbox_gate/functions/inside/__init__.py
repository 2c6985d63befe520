"""Code that runs inside the sandbox, on Python 3.9 or later.

It uses the standard library alone, and little of that: every import is paid for at each sandbox's start.
"""
