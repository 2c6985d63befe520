"""Function tasks: the jobs, and the fork server that runs them."""
