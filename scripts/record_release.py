"""Records what a release does, so that tests/released/ can hold every later version to it.

RELEASED_CHECKOUT/.venv/bin/python scripts/record_release.py [PART ...]

It writes tests/fixtures/release-COMMIT/. Run it when the release is made, because it uses the helpers in tests/, which
follow the code. Record twice and compare: only the data folder, which holds times, may differ.
"""

import json
import os
import re
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent / "tests"))

import goldgate
import shop
from goldgate import GoldgateError
from released import recording, surface
from samples import SAMPLES
from support import DOUBLE, LARGEST, ROOT, SHARED_DATA, Goldgate, jsonl

CHECKOUT = Path(goldgate.__file__).parents[3]
SCRATCH = Path("/tmp/goldgate-fixture")
"""The log stores the paths of its inputs, so they lie in a folder whose name says nothing about the machine."""
NOT_SETTINGS = {"GOLDGATE_BASE", "GOLDGATE_SOURCE", "GOLDGATE_TEST_MODEL_URL"}
"""The manual names these, but Compose, a sample workflow and the tests are what read them."""

_MBPP = {"task_id": 7, "code": LARGEST["solution"], "test_list": LARGEST["tests"]}
ROWS = {
    "human-eval": DOUBLE,
    "evalplus": DOUBLE | {"base_input": [[3]], "plus_input": [[-5]], "contract": "    assert n < 99\n", "atol": 0.5},
    "mbpp": _MBPP | {"text": LARGEST["statement"], "test_setup_code": "import math"},
    "sanitized-mbpp": _MBPP | {"prompt": LARGEST["statement"], "test_imports": ["import math"]},
    "plain": LARGEST,
    "swe-bench": shop.SWE_BENCH | {"instance_id": "django__django-1", "repo": "django/django"},
    "swe-gym": shop.SWE_BENCH,
    "swe-smith": shop.SWE_SMITH,
    "r2e-gym": shop.R2E_GYM,
}


def formats():
    """Returns a task in every format, with its hash."""
    inputs = {name: {"tasks.jsonl": jsonl(row)} for name, row in ROWS.items()}
    inputs["harbor"] = {f"discount/{path}": text for path, text in shop.HARBOR.items()}
    inputs["harbor"]["discount/environment/Dockerfile"] = "FROM python:3.11\n"
    return {
        name: {"files": files, "hashes": recording.task_hashes(shop.write_files(SCRATCH / name, files))}
        for name, files in inputs.items()
    }


def public_data():
    """Returns one digest for each file of the public data that loads, and for each of its Harbor tasks."""
    paths = [*SHARED_DATA.glob("*/*.json*"), *(file.parent for file in SHARED_DATA.rglob("task.toml"))]
    digests = {}
    for path in sorted(paths):
        try:
            digests[str(path.relative_to(SHARED_DATA))] = recording.digest_of_hashes(path)
        except GoldgateError:
            print(f"This release does not read {path.name} as tasks.", file=sys.stderr)
    return digests


def settings():
    manual = "".join(page.read_text() for page in CHECKOUT.glob("docs/*.md"))
    return sorted(set(re.findall(r"GOLDGATE_\w*[A-Z]\b", manual)) - NOT_SETTINGS)


def reports():
    """Returns the report of the demo and of each kind's sample, beside the files and the command that gave it."""
    audits = {"demo": {"files": {}, "command": ["demo"]}}
    for kind, sample in SAMPLES.items():
        audits[kind] = {"files": sample.files, "command": sample.command}
    command_line = Goldgate(SCRATCH / "reports")
    with command_line.running():
        for audit in audits.values():
            audit["report"] = recording.normalised(command_line.audit_once(audit["files"], audit["command"]).report)
    return audits


def data_folder(archive):
    """Writes a data folder that holds each kind of decision, and returns what the release says about it."""
    command_line = Goldgate(SCRATCH / "folder")
    rows = [LARGEST | {"id": name, "statement": f"{LARGEST['statement']} ({name})"} for name in recording.FATES]
    shop.write_files(command_line.folder, {"tasks.jsonl": jsonl(*rows)})
    with command_line.running(**recording.NEVER_DUE):
        audit = command_line.report("audit", "tasks.jsonl")
        rejected = audit["tasks"][recording.FATES.index("rejected")]["findings"][0]["id"]
        command_line.succeed("repair", "--attacks", "0", "--only", "applied,dismissed,waiting")
        cards = {card["subject"]: card["id"] for card in command_line.cards() if card["kind"] == "weak_tests"}
        command_line.succeed("apply", cards["applied"], GOLDGATE_OWNER="Ada")
        command_line.succeed("dismiss", cards["dismissed"], "--reason", "It is a toy.", GOLDGATE_OWNER="Ada")
        command_line.succeed("reject", rejected, "--reason", "No list is like that.", GOLDGATE_OWNER="Ada")
        command_line.succeed("export", "hardened.jsonl")
        said = {"inbox": command_line.report("inbox"), "scorecard": command_line.report("scorecard")}
        for name in recording.FATES:
            command_line.succeed("show", name)
        command_line.succeed("log", "export", "log")
        command_line.succeed("log", "replay", "log")
    with tarfile.open(archive, "w:gz") as tar:
        tar.add(command_line.data_dir, "data", filter=_without_private_files)
    return said | {
        "tasks": jsonl(*rows),
        "audit": audit,
        "rejected": rejected,
        "hardened": (command_line.folder / "hardened.jsonl").read_text(),
        "checkpoint": json.loads((command_line.folder / "log/checkpoint.json").read_text()),
    }


def _without_private_files(member):
    member.uid = member.gid = 0
    member.uname = member.gname = ""
    return None if member.name in ("data/scorecard.key", "data/logs", "data/run") else member


def main():
    commit = subprocess.check_output(["git", "rev-parse", "--short=7", "HEAD"], cwd=CHECKOUT, text=True).strip()
    release = ROOT / f"tests/fixtures/release-{commit}"
    release.mkdir(exist_ok=True)
    for name in [name for name in os.environ if name.startswith("GOLDGATE_")]:
        del os.environ[name]  # Some flags take their default from a setting.
    parts = {
        "formats": formats,
        "public-data": public_data,
        "commands": surface.commands,
        "settings": settings,
        "routes": surface.routes,
        "python-names": surface.python_names,
        "reports": reports,
        "data-folder": lambda: data_folder(release / "data-folder.tar.gz"),
    }
    SCRATCH.mkdir()
    try:
        for name in sys.argv[1:] or parts:
            (release / f"{name}.json").write_text(json.dumps(parts[name](), indent=1) + "\n")
    finally:
        shutil.rmtree(SCRATCH)


if __name__ == "__main__":
    main()
