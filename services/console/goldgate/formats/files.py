"""Reads small text files, with errors that name the file and the cause."""

import tomllib
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from goldgate.formats.fields import first_problem
from goldgate.formats.rows import InputError

MAX_TEXT_MB = 16
M = TypeVar("M", bound=BaseModel)


def read_text(path: Path, errors: str = "strict") -> str:
    try:
        if path.stat().st_size > MAX_TEXT_MB * 2**20:
            raise InputError(str(path), f"is larger than the limit of {MAX_TEXT_MB} MB")
        return path.read_text(encoding="utf-8-sig", errors=errors)
    except OSError as error:
        raise InputError(str(path), f"cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(str(path), "this is not UTF-8 text. Save the file as UTF-8") from None


def read_toml(path: Path, shape: type[M]) -> M:
    try:
        return shape.model_validate(tomllib.loads(read_text(path)))
    except ValidationError as error:
        raise InputError(str(path), first_problem(error)) from None
    except (ValueError, RecursionError) as error:
        raise InputError(str(path), f"not valid TOML: {error}") from None


def read_yaml(path: Path, shape: type[M]) -> M:
    """A key with no value counts as absent."""
    import yaml

    try:
        content = yaml.safe_load(read_text(path)) or {}
        if isinstance(content, dict):
            content = {key: value for key, value in content.items() if value is not None}
        return shape.model_validate(content)
    except ValidationError as error:
        raise InputError(str(path), first_problem(error)) from None
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise InputError(str(path), f"not valid YAML: {' '.join(str(error).split())}") from None
