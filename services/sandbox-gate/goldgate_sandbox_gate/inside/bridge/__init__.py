"""Lets the tests use a solution that runs in another process, and lets the solution use what the tests hand it.

Values are copied (`values`, `arrays`), and the copies of mutable ones are kept in step (`mirrors`). Any other object
stays where it is, and the other process gets a proxy (`proxies`). `peer` is the protocol that both processes speak.
The tests' process trusts nothing that it receives: `tests_side` and `comparing` hold its rules.
"""
