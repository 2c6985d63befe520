"""Splits a statement into its sections, and those into sentences."""

import re
from typing import NamedTuple

from goldgate_contracts.text import shortened
from goldgate_infra.layouts.notation import normalized

_MAX_STATEMENT = 30_000
_MAX_SENTENCE = 700
_MAX_SENTENCES = 80

_TITLES = {
    "input": r"(?:the )?(?:input|indata) ?(?:format|specification|description|data|section)?",
    "limits": r"(?:input )?(?:constraints?|limits|restrictions|begränsningar|gränser)",
    "scoring": r"scoring|grading|points|subtasks?(?: #?\d)?|(?:del)?poäng\w*",
    "output": r"(?:the )?(?:output|utdata)[\w ]{0,15}",
    "other": r"(?:the )?(?:sample|example|exempel|note|explanation|förklaring|interacti|tags)[\w #]{0,25}",
}
_HEADING = re.compile(
    r"^[ \t#*=-]*(?:" + "|".join(f"(?P<{name}>{title})" for name, title in _TITLES.items()) + r")[ \t*=-]*(?::|$)[*-]*",
    re.I | re.M,
)
_LATEX_HEADING = re.compile(r"\\(?:sub)*section\*?\s?\{([^{}]*)\}")
_LATEX_COMMENT = re.compile(r"(?<![\\\d])%.*")
_OPENING = re.compile(r"\b(?:the (?:first|only|single) line|(?:the )?input (?:consists|contains)|första raden)", re.I)
_SENTENCE_END = re.compile(r"(?<!\bi\.e)(?<!\be\.g)(?<!\.\.)(?<!d\.v\.s)[.!?]\s+(?=[^a-zåäö])|\n\s*\n|\n\s*[-*•] ")
_POWER = re.compile(r"\d\s*(\^|\*\*)\s*[{(]?\d|[⁰¹²³⁴⁵⁶⁷⁸⁹]|<sup>")


class Sentence(NamedTuple):
    text: str
    """Its mathematics is in the notation of `normalized`."""
    section: str
    """This is "story", "input", "limits", "scoring" or "output"."""

    @property
    def is_about_input(self) -> bool:
        return self.section in ("input", "limits")

    @property
    def plain(self) -> str:
        return shortened(self.text.replace("$", "").replace("¤", "$"), 300)


def sentences_of(statement: str) -> list[Sentence]:
    text = statement[:_MAX_STATEMENT].replace("\r", "")
    if _LATEX_HEADING.search(text):
        text = _LATEX_HEADING.sub(r"\n\1\n", _LATEX_COMMENT.sub("", text))
    has_powers = bool(_POWER.search(text))
    sentences = []
    for section, body in _sections(text).items():
        if section == "limits":
            body = body.replace("\n", "\n\n")
        parts = (" ".join(part.split()) for part in _SENTENCE_END.split(normalized(body, has_powers) + " \n\n"))
        sentences += [Sentence(part[:_MAX_SENTENCE], section) for part in parts if part][:_MAX_SENTENCES]
    return sentences


def _sections(text: str) -> dict[str, str]:
    headings = list(_HEADING.finditer(text))
    starts = [heading.start() for heading in headings] + [len(text)]
    sections = {"story": text[: starts[0]], "input": "", "limits": "", "scoring": "", "output": ""}
    is_in_examples = False
    for heading, end in zip(headings, starts[1:], strict=True):
        name = heading.lastgroup or ""
        is_in_examples |= bool(re.search("ample|exempel", heading[0], re.I))
        body = text[heading.end() : end]
        # An example has the heading "Input" too, above numbers.
        if name == "input" and (sections[name] or (is_in_examples and not re.search(r"\bline|\brad", body))):
            continue
        if name in sections and not (name == "output" and sections[name]):
            sections[name] += f"{body}\n\n"
    if not sections["input"] and (opening := _OPENING.search(story := sections["story"])):
        sections["story"], sections["input"] = story[: opening.start()], story[opening.start() :]
    return sections
