"""The two ways in which code is run: in forks of a Python server, and as a shell script in a copy of a tree."""
