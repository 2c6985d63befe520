"""Decides whether a property that all known inputs share is a rule of the task, or is chance."""

import re
from collections.abc import Mapping, Sequence

from goldgate_infra.layouts import vocabulary as words
from goldgate_infra.layouts.description import Description, Mention
from goldgate_infra.layouts.formulas import VARIABLE
from goldgate_infra.layouts.known import KnownInputs

_CHANCE_IF_UNSAID = 1e-3
"""A statement that describes its input would have mentioned the property, so only many inputs can prove it.

A few inputs often share a property because they belong to one subtask.
"""
_CHANCE_IF_IN_DOUBT = 0.2


class Cues:
    def __init__(
        self, description: Description, mentions: Mapping[int, Mention], known: KnownInputs, is_in_doubt: bool
    ) -> None:
        self._sentences = description.sentences
        self._lists = {field: named.name for field, named in mentions.items() if not known.places[field].is_single}
        self._singles = {field: named.name for field, named in mentions.items() if field not in self._lists}
        self.is_in_doubt = is_in_doubt
        self.lengths = {field for field, name in self._singles.items() if name in description.lengths}
        """The fields that the statement calls the length of something."""
        self.case_counts = {
            field for field in self._singles if words.TEST_CASES.search(self._sentences[mentions[field].sentence].text)
        }
        self.explained: dict[int, list[re.Pattern[str]]] = {}
        """For each sentence, the cues in it that a rule has answered."""

    def keeps(self, cue: re.Pattern[str] | None, fields: Sequence[int], chance: float) -> bool:
        """`chance` is how likely the known inputs are to share the property if the task does not require it."""
        cued = [at for at, sentence in enumerate(self._sentences) if cue and cue.search(sentence.text)]
        stating = [at for at in cued if self._sentences[at].is_about_input and self._concerns(at, fields)]
        in_story = [at for at in cued if self._sentences[at].section == "story"]
        is_kept = bool(stating) or chance < (_CHANCE_IF_IN_DOUBT if self.is_in_doubt or in_story else _CHANCE_IF_UNSAID)
        if is_kept and cue:
            for at in stating + in_story:
                self.explained.setdefault(at, []).append(cue)
        return is_kept

    def says(self, cue: re.Pattern[str]) -> bool:
        return any(sentence.is_about_input and cue.search(sentence.text) for sentence in self._sentences)

    def explain(self, cue: re.Pattern[str], fields: Sequence[int]) -> None:
        """Note that a rule, which is kept in any case, answers this cue."""
        self.keeps(cue, fields, chance=0)

    def _concerns(self, sentence: int, fields: Sequence[int]) -> bool:
        """A sentence that names some lists is not about the others, nor about a single number that it does not name."""
        names = set(VARIABLE.findall(self._sentences[sentence].text))
        named = {field for field, name in self._lists.items() if name in names}
        if singles := [self._singles[field] for field in fields if field in self._singles]:
            return names.issuperset(singles) or (not names and len(fields) == 1)
        return not named or not named.isdisjoint(fields) or self._lists.keys().isdisjoint(fields)
