"""All that is inferred about a task's input. It serves as the task's validator."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from goldgate_contracts.text import shortened
from goldgate_infra.layouts.blocks import Layout, counts_of
from goldgate_infra.layouts.forms import Form, Template
from goldgate_infra.layouts.parsing import MisfitError, lines_of, parse
from goldgate_infra.layouts.promises import is_broken_unnoticed
from goldgate_infra.layouts.rules import Rule

_QUOTE_LENGTH = 160


@dataclass(frozen=True)
class InputSpec:
    layout: Layout
    forms: Mapping[int, Form]
    names: Sequence[str]
    """What each field is called, by the statement where it names the field."""
    rules: Sequence[Rule]
    seen: Mapping[int, tuple[float, float]]
    """The least and the greatest value of each field in the known inputs. For a word, it is the length."""
    has_stated_limits: bool
    misfits: Mapping[int, str]
    """The positions of the known inputs that are themselves invalid, each with a clause that says why."""
    unmodelled: Sequence[str]
    """The statement's sentences that promise something about the input which the rules do not enforce."""

    @property
    def doubt(self) -> str:
        """Say why an input may be invalid although it keeps every rule, or return "" if nothing suggests that."""
        if self.unmodelled:
            guarantee = shortened(self.unmodelled[0], _QUOTE_LENGTH)
            return f'the input may break a guarantee that goldgate cannot check: "{guarantee}"'
        if any(isinstance(form, Template) and form.has_grammar for form in self.forms.values()):
            return "the input has text with a grammar of its own, which goldgate can only imitate"
        return ""

    @property
    def is_in_grave_doubt(self) -> bool:
        """Whether new inputs are likely to be invalid even where the accepted solutions agree on them.

        Each row is another chance to break a guarantee, so an input of a few fixed values mostly keeps it.
        """
        can_grow = not all(isinstance(count, int) for count in counts_of(self.layout))
        return can_grow and any(map(is_broken_unnoticed, self.unmodelled))

    def objection(self, text: str) -> str:
        """Return "" if the input is valid, and otherwise a clause that says why it is not."""
        try:
            parsed = parse(self.layout, lines_of(text), self.forms)
        except MisfitError as error:
            return str(error)
        return next((rule.objection(self.names) for rule in self.rules if not rule.holds(parsed)), "")
