"""The languages whose source the attacker can mutate and rewrite.

To add one, implement `protocol.MutableLanguage` in a module of this folder, give it a row in `LANGUAGES`, and give it a
sample in `tests/conformance/test_attacker_languages.py`.
"""

from goldgate_attacker.languages.protocol import MutableLanguage, ParsedSource
from goldgate_attacker.languages.python import PythonLanguage

LANGUAGES: dict[str, MutableLanguage] = {
    "python": PythonLanguage(),
}


def parse_file(path: str, text: str) -> ParsedSource | None:
    """Parse a file in the language that its path shows. Return None if there is no such language, or it is invalid."""
    for language in LANGUAGES.values():
        if language.recognises(path):
            return language.parse(text)
    return None
