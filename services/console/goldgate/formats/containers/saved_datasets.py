"""The folders that `save_to_disk` of Hugging Face's `datasets` writes: one data set, or a folder for each split."""

import hashlib
import json
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field, ValidationError

from goldgate.formats.containers.row import InputError

_STATE = "state.json"
_INFO = "dataset_info.json"
_SPLITS = "dataset_dict.json"


class _DataFile(BaseModel):
    filename: Annotated[str, Field(pattern=r"^[^/\x00]+$")]


class _State(BaseModel):
    data_files: list[_DataFile] = Field(alias="_data_files")


def is_saved_dataset(folder: Path) -> bool:
    return (folder / _STATE).is_file() and (folder / _INFO).is_file()


def describes_dataset(file: Path) -> bool:
    return file.name == _SPLITS or (file.name in (_STATE, _INFO) and is_saved_dataset(file.parent))


def data_files(folder: Path) -> list[Path]:
    """Return the shards in their order. Other Arrow files in the folder are caches, which `map` and `filter` leave."""
    state = folder / _STATE
    try:
        return [folder / file.filename for file in _State.model_validate_json(state.read_bytes()).data_files]
    except OSError as error:
        raise InputError(str(state), f"cannot be read: {error.strerror}") from None
    except ValidationError:
        raise InputError(str(state), "does not list the data files as `save_to_disk` does") from None


def renew_fingerprint(folder: Path) -> None:
    """`datasets` keys its caches by a data set's fingerprint, so one whose rows have changed needs a new one."""
    content = hashlib.sha256()
    for file in data_files(folder):
        with file.open("rb") as shard:
            content.update(hashlib.file_digest(shard, "sha256").digest())
    state = json.loads((folder / _STATE).read_bytes()) | {"_fingerprint": content.hexdigest()[:16]}
    (folder / _STATE).write_text(json.dumps(state, indent=2))
