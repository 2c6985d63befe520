"""Rulings on function tasks, whose solutions are compared with gold by calling both on the same inputs."""
