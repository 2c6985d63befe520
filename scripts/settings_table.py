"""Writes the manual's page of settings from the classes that read them.

python scripts/settings_table.py > docs/settings.md
"""

import importlib
from pathlib import Path

from pydantic.fields import FieldInfo

from goldgate_infra.settings import Settings

_INTRODUCTION = """# Settings

Every setting is an environment variable, and an empty value counts as unset. A local stack reads them when it starts,
and gives each service only its own. `scripts/settings_table.py` writes this page from the code.
"""


def groups() -> list[type[Settings]]:
    for file in sorted(Path(__file__).parent.parent.glob("services/*/*/settings.py")):
        importlib.import_module(f"{file.parent.name}.settings")
    return sorted(
        Settings.__subclasses__(), key=lambda group: (group.__module__ != Settings.__module__, group.__module__)
    )


def page() -> str:
    lines = [_INTRODUCTION.rstrip()]
    for group in groups():
        title = (group.__doc__ or "").splitlines()[0]
        lines += ["", f"## {title}", "", "| Variable | Default | Meaning |", "|---|---|---|"]
        lines += [_row(group.variable(name), field) for name, field in group.model_fields.items()]
    return "\n".join(lines) + "\n"


def _row(variable: str, field: FieldInfo) -> str:
    default = "" if field.default in (None, "") else f"`{field.default}`"
    return f"| `{variable}` | {default} | {' '.join((field.description or '').split())} |"


if __name__ == "__main__":
    print(page(), end="")
