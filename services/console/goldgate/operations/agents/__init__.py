"""The owner's side of improving an agent."""
