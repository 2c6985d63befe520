"""All that depends on the kind of a task."""
