"""The only service that runs task or candidate code. It reports facts, and judges nothing."""
