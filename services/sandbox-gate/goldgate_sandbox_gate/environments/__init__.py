"""Makes a sandbox ready for a task: with a toolchain in it, or with the task's own tree and packages."""
