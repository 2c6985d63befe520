"""The sandbox-gate is the only service that runs a task's code. It reports facts, and judges nothing."""
