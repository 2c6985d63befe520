"""Repository tasks: candidates are screened in forks, and proven cold in a fresh copy of the tree."""
