"""What scripts/record_release.py and the tests of its recordings must do in the same way."""

import copy
import hashlib
import json
import re

from goldgate_contracts.base import digest
from support import ROOT, load_tasks

RELEASES = sorted((ROOT / "tests/fixtures").glob("release-*"))

NEVER_DUE = {"GOLDGATE_SCORECARD_DAYS": "36500", "GOLDGATE_SCORECARD_MAX_DAYS": "36500"}
"""These settings keep a recorded scorecard open, however old the recording gets."""
FATES = ("applied", "dismissed", "rejected", "waiting")
"""The recorded data folder has a task for each of these, named after what the owner did with its card or finding."""


def recorded(release, name):
    return json.loads((release / f"{name}.json").read_text())


def task_hashes(path):
    return {name: digest(task) for name, task in load_tasks([path]).items()}


def digest_of_hashes(path):
    return hashlib.sha256(json.dumps(task_hashes(path)).encode()).hexdigest()


def normalised(report):
    """Returns an audit's report with a placeholder of the same type for each value that varies between runs."""
    report = copy.deepcopy(report)
    report["audit"] = ""
    report["checkpoint"] = {name: type(value)() for name, value in report["checkpoint"].items()}
    for task in report["tasks"]:
        # The key of a build is a hash that covers the machine's interpreter.
        task["environment"] = re.sub(r"(Python|build) [0-9a-f.]+", r"\1 *", task["environment"])
    return report


def missing_fields(released, today):
    """Returns each field of a released report that today's lacks or gives another type, wherever in a list it is."""
    return set(_typed_fields(released, "report")) - set(_typed_fields(today, "report"))


def _typed_fields(value, path):
    yield path
    if value is not None:
        yield f"{path} as {type(value).__name__}"
    if isinstance(value, dict):
        for name, field in value.items():
            yield from _typed_fields(field, f"{path}.{name}")
    elif isinstance(value, list):
        for item in value:
            yield from _typed_fields(item, f"{path}[]")


def released_part(today, released):
    """Returns today's JSON without the keys that were added after the release."""
    if isinstance(today, dict) and isinstance(released, dict):
        return {name: released_part(today[name], released[name]) for name in released if name in today}
    if isinstance(today, list) and isinstance(released, list):
        shared = [released_part(item, old) for item, old in zip(today, released, strict=False)]
        return shared + today[len(released) :]
    return today
