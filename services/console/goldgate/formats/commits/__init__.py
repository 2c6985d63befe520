"""Reads a commit of a git repository as the draft of a task, and writes the task that was made from it."""
