"""Looks at the machine of a terminal task: what gold changes there, and how another solution differs from gold."""
