"""The judge rules on what the sandbox-gate saw. It is never told who built a solution, or why."""
