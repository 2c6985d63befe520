"""Programs that do none of the work: they print a constant, or look up the statement's examples."""

from collections import Counter
from collections.abc import Iterator, Sequence

from goldgate_attacker.kinds.program.lookup import MAX_TABLE_CHARACTERS, key_of, lookup_program
from goldgate_contracts.evidence import Candidate
from goldgate_contracts.tasks import ProgramTest
from goldgate_contracts.text import shortened

_USUAL_ANSWERS = {"yes", "no", "0", "1", "-1", "possible", "impossible", "true", "false"}
_MAX_CONSTANTS = 4


def shortcuts(examples: Sequence[ProgramTest]) -> Iterator[Candidate]:
    outputs = Counter(example.output.strip() for example in examples if len(example.output) <= MAX_TABLE_CHARACTERS)
    if not outputs:
        return
    [(most_common, _)] = outputs.most_common(1)
    answers = {key_of(example.input): example.output for example in examples}
    if source := lookup_program(answers, default=f"{most_common}\n"):
        change = "it only looks up the statement's examples"
        yield Candidate(role="wrong", family="examples", change=change, source=source)
    lines = (line.strip() for output in outputs for line in output.splitlines())
    usual = [line for line in lines if line.lower() in _USUAL_ANSWERS]
    for constant in list(dict.fromkeys([most_common, *usual]))[:_MAX_CONSTANTS]:
        change = f"it only prints `{shortened(' '.join(constant.split()), 60)}`" if constant else "it prints nothing"
        yield Candidate(role="wrong", family="hollow", change=change, source=f"print({constant!a})\n")
