"""Code that runs inside a function task's sandbox, on Python 3.9 or later.

It uses the standard library alone, and little of that, because each sandbox pays for every import when it starts.
"""
