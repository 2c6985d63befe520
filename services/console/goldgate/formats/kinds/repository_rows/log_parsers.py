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


def format_of_parser(name: str) -> LogFormat | None:
    """The parsers of swebench, and those of SWE-rebench which come from them, have the same names."""
    return _FORMATS.get(name.strip().lower().removeprefix("parse_log_"))


def format_of_command(command: str) -> LogFormat | None:
    return next((log for runner, log in _RUNNERS.items() if re.search(rf"\b{runner}\b", command)), None)
