"""Which of goldgate's log readers does the work of each parser that a row can name."""

import re

from goldgate_contracts.tasks import LogFormat

_PYTEST_PARSERS = (
    "pytest pytest_options pytest_v2 astroid astropy dvc flask marshmallow matplotlib pvlib pydantic pydicom pylint "
    "pyvista requests scikit seaborn sphinx sqlfluff xarray"
)
_FORMATS: dict[str, LogFormat] = {
    **dict.fromkeys(_PYTEST_PARSERS.split(), "pytest"),
    "django": "django",
    "sympy": "sympy",
    "gotest": "go",
    "cargo": "cargo",
    "jest": "jest",
    "jest_json": "jest",
    "immutable_js": "jest",
    "karma": "karma",
    "js_4": "mocha",
    "vitest": "vitest",
    "tap": "tap",
    "junit": "junit",
    "sbt": "junit",
    "maven": "maven",
    "ant": "ant",
    "gradle_custom": "gradle",
    "jq": "automake",
    "redis": "redis",
    "micropython_test": "micropython",
    "googletest": "googletest",
    "phpunit": "phpunit",
    "minitest": "minitest",
    "cucumber": "cucumber",
    "ruby_unit": "test-unit",
    "rspec_transformed_json": "rspec",
}
_RUNNERS: dict[str, LogFormat] = {r"py\.?test": "pytest", "go test": "go", "cargo test": "cargo", "jest": "jest"}
_CALLING_THE_PARSER = """
import json, sys
with open(sys.argv[1], errors="replace") as stdout, open(sys.argv[2], errors="replace") as stderr:
    log = stdout.read() + stderr.read()
defined = {{}}
exec({source!a}, defined)
def status(word):
    word = str(word).lower()
    return "PASSED" if "pass" in word else "FAILED" if "fail" in word or "error" in word else "SKIPPED"
with open(sys.argv[3], "w") as report:
    json.dump({{"tests": [{{"name": n, "status": status(s)}} for n, s in defined["parser"](log).items()]}}, report)
"""


def format_of_parser(name: str) -> LogFormat | None:
    """The parsers of swebench, and those of SWE-rebench which come from them, have the same names."""
    return _FORMATS.get(name.strip().lower().removeprefix("parse_log_"))


def format_of_command(command: str) -> LogFormat | None:
    return next((log for runner, log in _RUNNERS.items() if re.search(rf"\b{runner}\b", command)), None)


def script_around(source: str) -> str:
    """Return the script that writes a report with a function `parser(log)`, which gives each test's status."""
    return _CALLING_THE_PARSER.format(source=source)
