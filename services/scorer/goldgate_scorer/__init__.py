"""The scorer carries out the owner's commands: it asks the workers for evidence, and computes the outcome from it."""
