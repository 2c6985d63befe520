"""The shop's task as a row of each newer format, with images laid out as each harness's are."""

import io
import json
import shlex
import uuid
from contextlib import contextmanager

import shop
from shop import SWE_BENCH, TESTS
from support import docker_engine

BASE_ROW = SWE_BENCH | {"base_commit": "base", "unknown": {"kept": [1]}}
EVAL_SCRIPT = f"""#!/bin/bash
set -uxo pipefail
source /opt/miniconda3/bin/activate
conda activate testbed
cd /testbed
echo PASSED {SWE_BENCH["FAIL_TO_PASS"][0]}
git checkout base {TESTS}
git apply -v - <<'EOF_1'
{SWE_BENCH["test_patch"]}
EOF_1
: '>>>>> Start Test Output'
pytest -rA {TESTS}
: '>>>>> End Test Output'
git checkout base {TESTS}
"""
PRO_PARSER = """import json, sys
lines = [line.split() for line in open(sys.argv[1]) if "::" in line and "%]" in line]
json.dump({"tests": [{"name": words[0], "status": words[1]} for words in lines]}, open(sys.argv[3], "w"))
"""
LIVE_PARSER = """def parser(log):
    return {line.split()[1]: line[:4].lower() for line in log.splitlines() if line.startswith(("PASSED", "FAILED"))}
"""
_LIVE = BASE_ROW | {"docker_image": "live", "test_cmds": ["pytest -rA"], "log_parser": "pytest"}
ROWS = {
    "swe-bench-5": BASE_ROW
    | {"image": "swebench-5", "version": "1", "eval_script": EVAL_SCRIPT}
    | {"log_parser": "parse_log_pytest", "eval_type": "pass_and_fail"},
    "swe-rebench": BASE_ROW
    | {"docker_image": "rebench", "install_config": {"test_cmd": "pytest -rA", "log_parser": "parse_log_pytest"}},
    "swe-rebench-v2": BASE_ROW
    | {"image_name": "rebench-v2", "language": "python"}
    | {"install_config": {"test_cmd": ["true", f"python -m pytest -rA {TESTS}"], "log_parser": "parse_log_pytest"}},
    "swe-bench-live": _LIVE,
    "swe-bench-live-multilang": _LIVE
    | {"rebuild_cmds": ["touch built"], "test_cmds": ["[ -f built ] && pytest -rA > log"], "print_cmds": ["cat log"]}
    | {"log_parser": LIVE_PARSER},
    "swe-bench-pro": {name: value for name, value in BASE_ROW.items() if not name.isupper()}
    | {
        "problem_statement": json.dumps(shop.STATEMENT),
        "fail_to_pass": repr(SWE_BENCH["FAIL_TO_PASS"]),
        "pass_to_pass": json.dumps(SWE_BENCH["PASS_TO_PASS"]),
        "before_repo_set_cmd": f"git reset --hard base\ngit checkout fixed -- {TESTS}",
        "selected_test_files_to_run": json.dumps([TESTS]),
        "dockerhub_tag": "acme.shop",
        "run_script": 'python -m pytest -v $(echo "$@" | tr , " ")\n',
        "parser_script": PRO_PARSER,
    },
    "multi-swe-bench": {
        "org": "acme",
        "repo": "shop",
        "number": 1,
        "resolved_issues": [{"number": 2, "title": "Discounts", "body": shop.STATEMENT}],
        "fix_patch": shop.GOLD,
        "test_patch": SWE_BENCH["test_patch"],
        "f2p_tests": {SWE_BENCH["FAIL_TO_PASS"][0]: {"run": "NONE", "test": "FAIL", "fix": "PASS"}},
        "p2p_tests": {SWE_BENCH["PASS_TO_PASS"][0]: {"run": "PASS", "test": "PASS", "fix": "PASS"}},
        "test_patch_result": {"passed_tests": SWE_BENCH["PASS_TO_PASS"], "passed_count": 1},
    },
    "swe-smith": shop.SWE_SMITH,
    "r2e-gym": shop.R2E_GYM,
}
ROWS["nemo-gym"] = {
    "FAIL_TO_PASS": json.dumps(SWE_BENCH["FAIL_TO_PASS"]),
    "responses_create_params": {
        "input": [],
        "metadata": {"split": "a", "instance_dict": json.dumps(ROWS["swe-bench-5"])},
    },
}
OTHER_TESTS = {"tests/test_windows.py": "from shop.windows import NAME\n\n\ndef test_name():\n    assert NAME\n"}


def writing(files):
    return "\n".join(
        f"mkdir -p $(dirname {path}); printf %s {shlex.quote(text)} > {path}" for path, text in files.items()
    )


_COMMIT = "git add -A && git -c user.name=a -c user.email=a@b commit -qm"
_ACTIVATE = "export PATH=/opt/venv/bin:$PATH PYTHONPATH=/testbed"
_LAYOUT = f"""set -e
{writing({"/opt/miniconda3/bin/activate": f"conda() {{ {_ACTIVATE}; }}", "/root/.bashrc": _ACTIVATE})}
ln -s /testbed /shop; ln -s /testbed /app; ln -s /testbed /home/shop
echo 'exec /opt/venv/bin/python "$@"' | sed '1i #!/bin/sh' > /tmp/python; install /tmp/python /usr/local/bin/python
echo 'set -e; cd /home/shop; git apply /home/test.patch /home/fix.patch; python -m pytest -rA' > /home/fix-run.sh
{writing(OTHER_TESTS | {".gitignore": "__pycache__"})}
rm -rf .git; git init -q; {_COMMIT} base; git tag base
{writing({shop.SOURCE: shop.FIXED, TESTS: shop.NEW_TESTS})}
{_COMMIT} fixed; git tag fixed; git reset -q --hard base
"""
SMITH_BRANCH = f"""git checkout -q fixed -b {shop.SWE_SMITH["instance_id"]}
{writing({shop.SOURCE: shop.BROKEN})}; {_COMMIT} 'Bug Patch'; rm {TESTS}; {_COMMIT} 'Remove F2P Tests'
git checkout -q fixed"""


@contextmanager
def image_on(base, steps=""):
    """Yield the name of an image that has what all the harnesses expect. `base` has the shop in /testbed."""
    name = f"goldgate-test/shop-rows:{uuid.uuid4().hex}"
    dockerfile = f"FROM {base}\nWORKDIR /testbed\nRUN {json.dumps(['bash', '-c', _LAYOUT + steps])}"
    docker_engine().images.build(fileobj=io.BytesIO(dockerfile.encode()), tag=name, rm=True, network_mode="none")
    try:
        yield name
    finally:
        docker_engine().images.remove(name)


def output_in(image, script):
    """Run a script as a harness would, with no part of goldgate."""
    command = ["-c", f"exec 2>&1; cd /testbed\n{script}\nexit 0"]
    return docker_engine().containers.run(image, command, entrypoint="bash", remove=True, network_mode="none").decode()
