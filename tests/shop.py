"""A small repository task, in each format. Its hidden test never tries a negative discount."""

import json

from goldgate.formats.context import LoadContext, Override
from goldgate.formats.kinds.repository_formats import SweBench
from goldgate_contracts.diffs import unified

SOURCE, TESTS = "shop/prices.py", "tests/test_prices.py"
BROKEN = "def discounted(price, percent):\n    return price - price * percent // 100\n"
FIXED = BROKEN.replace("    return", "    percent = min(max(percent, 0), 100)\n    return")
OLD_TESTS = "from shop.prices import discounted\n\n\ndef test_half():\n    assert discounted(50, 50) == 25\n"
NEW_TESTS = OLD_TESTS + "\n\ndef test_never_below_zero():\n    assert discounted(50, 150) == 0\n"
FILES = {
    "shop/__init__.py": "",
    SOURCE: BROKEN,
    "shop/windows.py": "NAME = 'old'\r\nOTHER = 1\r\n",
    "shop/unfinished.py": "NAME = 'old'",
    TESTS: OLD_TESTS,
}
GOLD = unified(SOURCE, BROKEN, FIXED)
WRONG = unified(SOURCE, BROKEN, FIXED.replace("max(percent, 0)", "percent"))
WITNESS = "from shop.prices import discounted\nassert discounted(50, -10) == 50\n"
STATEMENT = "A discount is between nothing and the whole price."

SWE_BENCH = {
    "instance_id": "acme__shop-1",
    "repo": "acme/shop",
    "problem_statement": STATEMENT,
    "patch": GOLD,
    "test_patch": unified(TESTS, OLD_TESTS, NEW_TESTS),
    "FAIL_TO_PASS": [f"{TESTS}::test_never_below_zero"],
    "PASS_TO_PASS": [f"{TESTS}::test_half"],
}
SWE_SMITH = {
    "instance_id": "acme__shop.abcdef12.bug__1",
    "patch": unified(SOURCE, FIXED, BROKEN),
    "image_name": "goldgate-test/smith",
    "problem_statement": STATEMENT,
    "FAIL_TO_PASS": SWE_BENCH["FAIL_TO_PASS"],
    "PASS_TO_PASS": SWE_BENCH["PASS_TO_PASS"],
}
R2E_GYM = {
    "repo_name": "shop",
    "docker_image": "goldgate-test/r2e",
    "commit_hash": "abcdef1234",
    "problem_statement": f"[ISSUE]{STATEMENT}[/ISSUE]",
    "parsed_commit_content": json.dumps(
        {
            "file_diffs": [
                {"header": {"file": {"path": path}}, "new_file_content": text}
                for path, text in ((SOURCE, FIXED), (TESTS, NEW_TESTS))
            ]
        }
    ),
    "execution_result_content": json.dumps(
        {"test_file_names": ["test_1.py"], "test_file_codes": [NEW_TESTS + "\n\ndef test_known():\n    assert 0\n"]}
    ),
    "expected_output_json": json.dumps(
        {"test_half": "PASSED", "\x1b[1mtest_never_below_zero\x1b[0m": "PASSED", "test_known": "FAILED"}
    ),
}
VERIFIER = """#!/bin/bash
if python -m pytest -q /tests/test_outputs.py; then echo 1; else echo 0; fi > /tmp/last
tail -n 1 /tmp/last > /logs/verifier/reward.txt
"""
HARBOR = {
    "task.toml": "[environment]\nallow_internet = false\n",
    "instruction.md": STATEMENT,
    "solution/solve.sh": f"#!/bin/bash\ncat > {SOURCE} <<'END'\n{FIXED}END\n",
    "tests/test.sh": VERIFIER,
    "tests/test_outputs.py": NEW_TESTS,
}
ENVIRONMENT = {"folder": "shop", "dependencies": ["pytest==8.3.5"], "root": "/testbed"}


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def context_in(folder, /, **entry):
    write_files(folder / "shop", FILES)
    return LoadContext({"*": Override(**ENVIRONMENT | entry)}, folder)


def write_environments(folder, /, **entry):
    write_files(folder / "shop", FILES)
    (folder / "environments.json").write_text(json.dumps({"*": ENVIRONMENT | entry}))
    return folder / "environments.json"


def swe_bench_task(context, tests=NEW_TESTS, **fields):
    return SweBench(**SWE_BENCH | {"test_patch": unified(TESTS, OLD_TESTS, tests)} | fields).task(context)
