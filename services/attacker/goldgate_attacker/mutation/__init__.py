"""Small wrong edits to Python source. Each replaces one node in place, so a diff shows only what changed."""
