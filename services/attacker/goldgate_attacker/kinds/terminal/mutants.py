"""Wrong and alternative solutions to a terminal task: gold with a change to an output, a program or the script."""

import random
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Literal

from goldgate_attacker.kinds.terminal import outputs, programs, shell
from goldgate_attacker.kinds.terminal.altering import with_command, with_text
from goldgate_attacker.languages.protocol import Variant
from goldgate_attacker.languages.sampling import interleaved
from goldgate_contracts.diffs import unified
from goldgate_contracts.evidence import Candidate
from goldgate_contracts.jobs.attacker_machines import ProposeScripts
from goldgate_contracts.machine_states import WrittenFile

_MEANS_TO_ONE_ANSWER = 3
"""Most mutants of gold's means leave the same answer or none, so they get one turn where the answer gets this many."""
_MIN_FAMILIES = 4
"""A verdict needs three families, and all of one may turn out to leave what gold leaves."""
_MAX_IN_RESERVE = 4


def altered_golds(job: ProposeScripts, rng: random.Random) -> list[Candidate]:
    asked_for = [file for file in job.written if file.is_asked_for]
    helpers = [file for file in job.written if not file.is_asked_for and programs.is_program(file)]
    of_answer = interleaved([_of_file(job.script, file, rng) for file in asked_for])
    of_means = interleaved(
        [
            _of_script(job.script, shell.mutants(job.script, rng)),
            _of_script(job.script, programs.embedded_mutants(job.script, rng)),
            *(_of_file(job.script, file, rng) for file in helpers),
        ]
    )
    # One iterator that is listed several times gets as many turns.
    mixed = interleaved([*[of_answer] * _MEANS_TO_ONE_ANSWER, islice(of_means, job.limit // 3)])
    wrong: dict[str, Candidate] = {}
    for candidate in mixed:
        if len(wrong) == job.limit:
            break
        wrong.setdefault(candidate.script, candidate)
    if len({candidate.family for candidate in wrong.values()}) < _MIN_FAMILIES:
        reserve = _of_script(job.script, shell.argument_mutants(job.script, rng))
        wrong |= {candidate.script: candidate for candidate in islice(reserve, _MAX_IN_RESERVE)}
    rewrites = (
        _candidate(job.script, file, rewrite, "alternative")
        for file in asked_for
        for rewrite in programs.rewrites(file)
    )
    return [*wrong.values(), *islice(rewrites, 1)]


def _of_file(script: str, file: WrittenFile, rng: random.Random) -> Iterator[Candidate]:
    if file.after is None:
        for family, change, command in outputs.damages(file.size):
            altered = with_command(script, file.path, command)
            diff = unified("solve.sh", script, script.removesuffix("\n") + f"\nfile={file.path}; {command}\n")
            yield Candidate(
                role="wrong", family=family, change=f"{file.path}: {change}", script=altered, against_gold=diff
            )
        return
    variants = programs.mutants(file, rng) if programs.is_program(file) else outputs.mutants(file, rng)
    yield from (_candidate(script, file, variant) for variant in variants if variant.text != file.after)


def _candidate(
    script: str, file: WrittenFile, variant: Variant, role: Literal["wrong", "alternative"] = "wrong"
) -> Candidate:
    return Candidate(
        role=role,
        family=variant.family,
        change=f"{file.path}: {variant.change}",
        script=with_text(script, file.path, file.after or "", variant.text),
        against_gold=unified(file.path.lstrip("/"), file.after, variant.text),
    )


def _of_script(script: str, variants: Iterable[Variant]) -> Iterator[Candidate]:
    for family, change, text in variants:
        diff = unified("solve.sh", script, text)
        yield Candidate(role="wrong", family=family, change=f"solve.sh: {change}", script=text, against_gold=diff)
