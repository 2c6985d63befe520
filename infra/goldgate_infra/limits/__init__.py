"""The limits on a function's inputs: those that its statement gives, and those that its known inputs suggest.

The attacker keeps its probes within them, and the judge proves nothing with an input that breaks one.
"""

import keyword
from collections.abc import Sequence
from typing import Any

from goldgate_infra.limits.inferring import inferred_limits
from goldgate_infra.limits.model import Limits
from goldgate_infra.limits.reading import StatementReader
from goldgate_infra.limits.vocabulary import Vocabulary

_MAX_NAME_LENGTH = 40


def read_limits(statement: str, names: Sequence[str], known: Sequence[tuple[Any, ...]]) -> Limits:
    """`names` are the function's parameters, and `known` holds the arguments of the calls that the task makes."""
    if not names:
        return Limits()
    names = [name if _is_usable(name, names[:at]) else f"argument_{at + 1}" for at, name in enumerate(names)]
    calls = [dict(zip(names, arguments, strict=False)) for arguments in known]
    vocabulary = Vocabulary(names, calls)
    stated, unread = StatementReader(statement, vocabulary).read()
    return Limits(names, stated, inferred_limits(statement, vocabulary, stated), unread)


def _is_usable(name: str, earlier: Sequence[str]) -> bool:
    """The inputs of several calls may share a name, or have none that a formula could hold."""
    return name.isidentifier() and not keyword.iskeyword(name) and len(name) <= _MAX_NAME_LENGTH and name not in earlier
