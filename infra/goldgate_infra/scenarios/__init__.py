"""Scenarios: the probes of a function task that are more than one call with plain arguments.

A scenario is one assertion of the task's own tests, with the statements that lead up to it, and with holes where the
tests have literal inputs. So it builds objects, calls methods and sets up mocks exactly as the tests do. The attacker
fills the holes with other values and rearranges the steps, but it never writes code.
"""
