"""Answers `ProposeInputs`."""

from collections.abc import Iterator
from itertools import islice
from random import Random

from goldgate_attacker.kinds.program.inputs.bounds import Bounds
from goldgate_attacker.kinds.program.inputs.numbers import UnsatisfiedError
from goldgate_attacker.kinds.program.inputs.sizing import fitted
from goldgate_attacker.kinds.program.inputs.styles import Style, large_styles, small_styles
from goldgate_attacker.kinds.program.inputs.traits import traits_of
from goldgate_attacker.kinds.program.inputs.variations import varied
from goldgate_attacker.kinds.program.inputs.writing import TooLongError, Writer
from goldgate_contracts.jobs import attacker as jobs
from goldgate_infra.layouts import InputSpec, infer_input_spec

_SMALL_INPUTS, _SMALL_INPUTS_IN_DOUBT = 58, 14
_VARIATIONS, _VARIATIONS_IN_DOUBT = 12, 6
_LARGE_INPUTS, _LARGE_INPUTS_IN_DOUBT = 18, 6
_SMALL_ATTEMPTS = 300
_SMALL_ROOM, _SMALL_WORK = 50_000, 700_000
_LARGE_ATTEMPTS = 40
_LARGE_ROOM_IN_ALL, _LARGE_WORK = 6_000_000, 9_000_000
_SHARE_OF_ROOM_LEFT = 0.4
"""Each large input may take this much of the room that is left, so that there are several."""
_LEAST_LARGE_ROOM = 300_000
_LONGEST_VARIED = 2_000
_COSTLY_SIZE = 5_000
"""A style this large that fails is not tried again, and is charged for the values that it drew."""


def propose_inputs(job: jobs.ProposeInputs) -> jobs.InputsProposed:
    spec = infer_input_spec(job.statement, job.known, job.readers)
    if spec is None:
        return jobs.InputsProposed(inputs=(), gap="No layout of lines and counts fits the known inputs.")
    proposer = _Proposer(spec, job)
    inputs = sorted(proposer.large() if job.large else proposer.small(), key=lambda proposed: len(proposed.text))
    gap = "" if inputs or job.large else "No new input keeps all that the statement and the known inputs require."
    return jobs.InputsProposed(inputs=tuple(inputs), gap=gap)


class _Proposer:
    """Where the statement promises what the spec cannot check, inputs are likelier to be invalid, so it makes few."""

    def __init__(self, spec: InputSpec, job: jobs.ProposeInputs) -> None:
        self._spec = spec
        self._bounds = Bounds(spec)
        self._random = Random(job.seed)
        self._known = [text for at, text in enumerate(job.known) if at not in spec.misfits and text.strip()]
        self._taken = {tuple(text.split()) if len(text) <= _SMALL_ROOM else text.strip() for text in job.known}
        self._work = 0

    def small(self) -> Iterator[jobs.ProposedInput]:
        is_in_doubt = bool(self._spec.doubt)
        for text in islice(self._drawn_small(), _SMALL_INPUTS_IN_DOUBT if is_in_doubt else _SMALL_INPUTS):
            yield jobs.ProposedInput(text=text, traits=traits_of(text, self._spec, self._bounds))
        short = [text for text in self._known if len(text) <= _LONGEST_VARIED]
        variations = (varied(self._random, self._random.choice(short)) for _ in range(_SMALL_ATTEMPTS if short else 0))
        for text in islice(filter(self._take, variations), _VARIATIONS_IN_DOUBT if is_in_doubt else _VARIATIONS):
            yield jobs.ProposedInput(
                text=text, traits=("it varies a known input", *traits_of(text, self._spec, self._bounds))
            )

    def _drawn_small(self) -> Iterator[str]:
        for style in islice(small_styles(self._random, bool(self._spec.doubt)), _SMALL_ATTEMPTS):
            if self._work < _SMALL_WORK or style.size <= 10:
                style = fitted(style, self._spec, self._bounds, _SMALL_ROOM) if style.size > 10 else style
                if self._take(text := self._written(style, _SMALL_ROOM)):
                    yield text

    def large(self) -> Iterator[jobs.ProposedInput]:
        wanted = _LARGE_INPUTS_IN_DOUBT if self._spec.doubt else _LARGE_INPUTS
        left = _LARGE_ROOM_IN_ALL
        styles = large_styles(self._random, _LARGE_ROOM_IN_ALL) if self._spec.has_stated_limits else ()
        for style in islice(styles, _LARGE_ATTEMPTS):
            room = int(left * _SHARE_OF_ROOM_LEFT)
            if not wanted or self._work > _LARGE_WORK or room < _LEAST_LARGE_ROOM:
                return
            if self._take(text := self._written(fitted(style, self._spec, self._bounds, room), room)):
                wanted, left = wanted - 1, left - len(text)
                yield jobs.ProposedInput(
                    text=text, traits=("it is largest", f"it is largest, with {style.order} {style.values} values")
                )

    def _written(self, style: Style, room: int) -> str:
        """Return "" if no input of this style could be made."""
        for _ in range(3):
            writer = Writer(self._spec, self._bounds, style, self._random, room)
            try:
                return writer.text()
            except TooLongError as error:
                size = int(style.size / error.excess * 0.9)
                style = style._replace(size=size, cases=min(size, style.cases))
            except (UnsatisfiedError, ArithmeticError, LookupError):
                if style.cases == 1 and style.size > _COSTLY_SIZE:
                    self._work += room // 4
                    return ""
                # Too many cases can leave each too little of a limit on their sum.
                style = style._replace(cases=max(1, style.cases // 10))
            finally:
                self._work += writer.spent
        return ""

    def _take(self, text: str) -> bool:
        key = tuple(text.split()) if len(text) <= _SMALL_ROOM else text.strip()
        if not text.strip() or text.endswith("\n\n") or key in self._taken:
            return False
        self._taken.add(key)
        return not self._spec.objection(text)
