"""Reading users' files, and writing tasks and results back. Nothing here talks to the log."""
