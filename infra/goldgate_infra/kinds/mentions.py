"""Says whether a statement or a script names a file."""

import re
from pathlib import PurePosixPath


def mentions(text: str, name: str, is_whole: bool = True) -> bool:
    """Say whether the text has the name, and not just as a part of a longer one.

    Unless `is_whole` is false, a name that goes on with a suffix or with a further folder is a longer one too.
    """
    goes_on = r"[\w-]|[./][\w-]" if is_whole else r"[\w-]"
    return name in text and bool(re.search(rf"(?<![\w.-]){re.escape(name)}(?!{goes_on})", text))


def names_file(text: str, path: str, workdir: str = "") -> bool:
    """A name without a suffix may be an ordinary word, so it counts only after a slash or in quotes."""
    name = PurePosixPath(path).name
    if "." in name:
        return mentions(text, name)
    is_marked = name in text and re.search(rf"""(?:\./|["'`]){re.escape(name)}(?![\w./-])""", text)
    return bool(is_marked) or mentions(text, str(PurePosixPath(workdir, path)))
