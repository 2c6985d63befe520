"""Repository tasks: every run is cold, in a fresh copy of the tree."""
