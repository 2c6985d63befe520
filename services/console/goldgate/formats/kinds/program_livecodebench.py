"""The format of LiveCodeBench, whose private tests are JSON text that is pickled, compressed and put in Base64."""

import base64
import json
import pickle
import pickletools
import zlib
from typing import Annotated, Any

from pydantic import Field, PlainValidator

from goldgate.formats.fields import Code, Id, StoredObject, stored_like
from goldgate.formats.kinds.program_calls import Callee
from goldgate.formats.kinds.program_entries import (
    Entries,
    Entry,
    StoredTests,
    hidden_part,
    public_and_hidden,
    still_shown,
    stored_tests,
)
from goldgate.formats.kinds.program_format import ProgramFormat
from goldgate.formats.kinds.program_harnesses import LIVECODEBENCH
from goldgate_contracts.tasks import ProgramTask

MAX_PRIVATE_MB = 64
_FRAMING = {"PROTO", "FRAME", "MEMOIZE", "PUT", "BINPUT", "STOP"}


def _is_packed(stored: Any) -> bool:
    return isinstance(stored, str) and not stored.lstrip().startswith("[")


def _private_tests(stored: Any) -> StoredTests:
    if not _is_packed(stored):
        return stored_tests(stored)
    limit = MAX_PRIVATE_MB * 2**20
    try:
        pickled = zlib.decompressobj().decompress(base64.b64decode(stored), limit + 1)
        if len(pickled) > limit:
            return StoredTests([], problem=f"Its private tests expand past goldgate's limit of {MAX_PRIVATE_MB} MB.")
        return stored_tests(_only_string_in(pickled))
    except (ValueError, zlib.error) as error:
        raise ValueError(f"should be a list of tests in JSON, or a compressed pickle of that text: {error}") from None


def _only_string_in(pickled: bytes) -> str:
    """Read the pickle's instructions without carrying them out, since they could run any code."""
    instructions = ((code.name, value) for code, value, _ in pickletools.genops(pickled) if code.name not in _FRAMING)
    match next(instructions, None), next(instructions, None):
        case (name, str(text)), None if "UNICODE" in name:
            return text
    raise ValueError("the pickle holds something other than one string")


class LiveCodeBench(ProgramFormat):
    title = "LiveCodeBench"
    id_field = "question_id"
    content_fields = ("question_content",)
    question_id: Id = ""
    question_content: Code
    public_test_cases: Entries
    private_test_cases: Annotated[StoredTests, PlainValidator(_private_tests)]
    starter_code: Code = ""
    metadata: Annotated[dict[str, Any], StoredObject] = Field(default_factory=dict)

    def entries(self) -> list[Entry]:
        return public_and_hidden(self.public_test_cases, self.private_test_cases.checked_entries())

    def with_entries(self, fields: dict[str, Any], entries: list[Entry]) -> dict[str, Any]:
        public = still_shown(self.public_test_cases, self.entries(), entries)
        hidden = hidden_part(public, entries)
        if _is_packed(fields["private_test_cases"]):
            private: object = base64.b64encode(zlib.compress(pickle.dumps(json.dumps(hidden), protocol=4))).decode()
        else:
            private = stored_like(fields["private_test_cases"], hidden)
        return {"public_test_cases": stored_like(fields["public_test_cases"], public), "private_test_cases": private}

    def callee(self) -> Callee | None:
        name = self.metadata.get("func_name")
        return Callee(str(name), LIVECODEBENCH, self.starter_code) if name else None

    def program_task(self) -> ProgramTask:
        return self.task_for("livecodebench", examples=self.tests_in(self.public_test_cases), language="python")
