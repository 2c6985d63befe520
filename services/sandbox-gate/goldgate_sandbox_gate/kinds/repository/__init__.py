"""Repository tasks, whose mutants are screened in forks of the tests, and proven in a fresh copy of the tree."""
