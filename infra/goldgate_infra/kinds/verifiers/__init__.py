"""Changes the files of a Harbor verifier. The sandbox-gate runs the very files that `export` writes.

Each function takes the files of a tests folder by their paths, and returns those that are new or changed.
"""
