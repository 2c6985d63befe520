"""The languages whose source the attacker can mutate and rewrite.

To add one, implement `protocol.MutableLanguage` in a module of this folder, give it a row in `LANGUAGES`, and give it a
sample in `tests/conformance/test_attacker_languages.py`.
"""

from goldgate_attacker.languages.c_family import CFamilyLanguage, dialects
from goldgate_attacker.languages.protocol import MutableLanguage, ParsedSource
from goldgate_attacker.languages.python import PythonLanguage

LANGUAGES: dict[str, MutableLanguage] = {
    "python": PythonLanguage(),
    "c": CFamilyLanguage(dialects.C),
    "cpp": CFamilyLanguage(dialects.CPP),
    "java": CFamilyLanguage(dialects.JAVA),
    "go": CFamilyLanguage(dialects.GO),
    "javascript": CFamilyLanguage(dialects.JAVASCRIPT),
    "typescript": CFamilyLanguage(dialects.TYPESCRIPT),
    "tsx": CFamilyLanguage(dialects.TSX),
}


def parse_file(path: str, text: str) -> ParsedSource | None:
    """Parse a file in the language that its path shows. Return None if there is no such language, or it is invalid."""
    for language in LANGUAGES.values():
        if language.recognises(path):
            return language.parse(text, in_project=True)
    return None
