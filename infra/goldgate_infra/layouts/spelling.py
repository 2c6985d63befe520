"""Decides the form of each field, from its tokens in the known inputs and from the statement's words."""

import re
import string
from collections import defaultdict
from collections.abc import Mapping, Sequence

from goldgate_infra.layouts import vocabulary as words
from goldgate_infra.layouts.blocks import Place, Table, Tagged, Text
from goldgate_infra.layouts.choosing import Choice
from goldgate_infra.layouts.columns import tokens_of
from goldgate_infra.layouts.description import Description
from goldgate_infra.layouts.forms import Digits, Form, Integer, Real, Template, Word, split_digits
from goldgate_infra.layouts.naming import evidence_in
from goldgate_infra.layouts.parsing import Parsed

_MAX_KEYWORDS = 12
_MAX_SYMBOLS = 8
_LONGEST_NUMBER = 19
_QUOTED = re.compile(r'"([^"\s]{1,20})"')


def forms_of(
    choice: Choice, places: Mapping[int, Place], inputs: Sequence[Parsed], description: Description
) -> dict[int, Form]:
    limited = {name for name, _ in evidence_in(description).ranges} - description.lengths
    forms: dict[int, Form] = {}
    for field, place in places.items():
        tokens = [token for parsed in inputs for token in tokens_of(field, parsed)]
        mention = choice.naming.mentions.get(field)
        is_sized = not place.is_unstated and _has_stated_length(field, places, inputs)
        is_number = place.is_unstated or (mention is not None and mention.name in limited)
        is_text = not is_number and (is_sized or _is_digit_string(tokens, field in choice.texts, description))
        if isinstance(place.block, Tagged) and field == place.block.tag:
            forms[field] = _template([tag for tag, _ in place.block.variants])
        elif not tokens or (not is_text and Integer().read(tokens)):
            forms[field] = Integer()
        elif not is_text and Real().read(tokens):
            decimals = {len(token.partition(".")[2]) for token in tokens}
            forms[field] = Real(min(max(decimals), 9), is_padded=len(decimals) == 1)
        elif mention and mention.name in description.lengths and "".join(tokens).isalnum():
            forms[field] = _word(tokens, description)
        elif not is_sized and (isinstance(place.block, Text) or _is_structured(tokens, description)):
            forms[field] = _template(tokens)
        elif not is_sized and (keywords := _keywords(tokens, description)):
            forms[field] = _template(keywords)
        else:
            forms[field] = _word(tokens, description)
    return forms


def _has_stated_length(field: int, places: Mapping[int, Place], inputs: Sequence[Parsed]) -> bool:
    scopes = [scope for parsed in inputs for scope in parsed[field] if scope[field]]
    lengths = {len(scope[field][0]) for scope in scopes}
    is_numeric = all(scope[field][0].isdigit() for scope in scopes)
    if not scopes or max(lengths) < (3 if len(lengths) > 1 or not is_numeric else 5):
        return False
    if len(lengths) == 1 and isinstance(block := places[field].block, Table) and len(block.fields) > 1:
        return False
    earlier = [other for other in places if other < field and places[other].is_single and other in scopes[0]]
    return any(all({str(len(token)) for token in s[field]} == set(s[other]) for s in scopes) for other in earlier)


def _is_digit_string(tokens: list[str], is_called_text: bool, description: Description) -> bool:
    if not tokens or not all(token.isdigit() for token in tokens):
        return False
    longest = max(map(len, tokens))
    has_length_limit = bool(re.search(r"\d (?:\w+ )?(?:digits|siffror)", description.about_input))
    is_binary = longest > 3 and set("".join(tokens)) <= set("01") and len(set(tokens)) > 3
    return longest > _LONGEST_NUMBER or is_binary or (longest > 1 and (is_called_text or has_length_limit))


def _is_structured(tokens: list[str], description: Description) -> bool:
    """Whether the tokens have a grammar, such as times or expressions, so that not every string would do."""
    alphabet = set("".join(tokens))
    if max(map(len, tokens)) == 1:
        return False
    if alphabet <= set(string.digits):
        return len(set(map(len, tokens))) == 1 and len(tokens[0]) <= 8 and len(alphabet) > 3
    if any(pair[0] in alphabet and all(t.count(pair[0]) == t.count(pair[1]) for t in tokens) for pair in ("()", "[]")):
        return True
    if all(character.isalpha() for character in alphabet) or alphabet <= set(_QUOTED.findall(description.about_input)):
        return False
    if alphabet & set(string.digits):
        shapes = {re.sub(r"\d+", "0", re.sub("[A-Za-z]+", "a", token)) for token in tokens}
        return not "".join(alphabet).isalnum() or len(shapes) <= 2
    return len(alphabet) > _MAX_SYMBOLS and " " not in alphabet and not words.LOWERCASE.search(description.about_input)


def _keywords(tokens: list[str], description: Description) -> list[str]:
    distinct = set(tokens)
    if len(distinct) > _MAX_KEYWORDS or max(map(len, distinct)) == 1:
        return []
    if distinct <= set(re.findall(r"[^\s\",.()]+", description.about_input)):
        return sorted(distinct)
    return sorted(distinct) if len(tokens) >= 4 * len(distinct) and min(map(len, distinct)) > 1 else []


def _template(tokens: list[str]) -> Template:
    groups: defaultdict[tuple[str, ...], list[list[str]]] = defaultdict(list)
    for token in dict.fromkeys(tokens):
        text, digits = split_digits(token)
        groups[text].append(digits)
    if len(groups) > 3 and sum(map(len, groups.values())) < 2 * len(groups):
        # Each shape is too rare to show its own ranges, as with expressions.
        pooled = [group for rows in groups.values() for row in rows for group in row]
        return Template({text: (_digits(pooled),) * (len(text) - 1) if pooled else () for text in groups})
    return Template({text: tuple(map(_digits, zip(*rows, strict=True))) for text, rows in groups.items()})


def _digits(groups: Sequence[str]) -> Digits:
    widths = set(map(len, groups))
    is_padded = len(widths) == 1 or any(group.startswith("0") and len(group) > 1 for group in groups)
    return Digits(min(map(int, groups)), max(map(int, groups)), min(widths) if is_padded else 1)


def _word(tokens: list[str], description: Description) -> Word:
    initials, rest = {token[0] for token in tokens if token}, set("".join(token[1:] for token in tokens))
    if len(rest) > 2 and "".join(initials).isupper() and "".join(rest).islower():
        return Word("".join(sorted(rest)), "".join(sorted(initials)))
    alphabet = seen = initials | rest
    listed = False
    for sentence in description.sentences:
        quoted = {literal for literal in _QUOTED.findall(sentence.text) if len(literal) == 1}
        if sentence.is_about_input and seen <= quoted:
            alphabet, listed = alphabet | quoted, True
    for cue, letters in ((words.LOWERCASE, string.ascii_lowercase), (words.UPPERCASE, string.ascii_uppercase)):
        if not listed and cue.search(description.about_input) and len(seen & set(letters)) > 3:
            alphabet = alphabet | set(letters)
    if seen <= set(string.digits) and len(seen) > 5:
        alphabet = {str(digit) for digit in range(int(min(seen)), int(max(seen)) + 1)}
    is_number = seen <= set(string.digits) and "0" not in initials and len(seen) > 2 and "0" in alphabet
    return Word("".join(sorted(alphabet)), "".join(sorted(alphabet - {"0"})) if is_number else "")
