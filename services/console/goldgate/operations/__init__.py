"""What the owner can ask of the services. Each operation publishes a command and waits for its answer."""
