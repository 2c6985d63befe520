"""Asks a model for its opinion of a witness, a solution, a test or a draft. An opinion never overrules a run."""
