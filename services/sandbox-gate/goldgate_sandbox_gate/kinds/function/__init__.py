"""Function tasks, whose solutions run in forks of a Python server."""
