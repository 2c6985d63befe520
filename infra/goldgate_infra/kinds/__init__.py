"""What the shared code must know about each kind of task."""
