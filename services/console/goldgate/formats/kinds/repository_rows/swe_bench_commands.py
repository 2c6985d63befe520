"""The images and test commands of rows that name neither, as swebench 4 and SWE-Gym's fork of it have them."""

import re
import shlex

from goldgate.formats.kinds.repository_rows.row import harness_targets
from goldgate_contracts.tasks import LogFormat

PYTEST = "pytest -rA"
_SERIAL_PYTEST = "pytest -n0 -rA"
_SWE_BENCH = {
    "django/django": "./tests/runtests.py --verbosity 2 --settings=test_sqlite --parallel 1",
    "sympy/sympy": "PYTHONWARNINGS='ignore::UserWarning,ignore::SyntaxWarning' bin/test -C --verbose",
    "sphinx-doc/sphinx": "tox --current-env -epy39 -v --",
    "mwaskom/seaborn": "pytest --no-header -rA",
    **dict.fromkeys(("astropy/astropy", "matplotlib/matplotlib", "pallets/flask", "psf/requests"), PYTEST),
    **dict.fromkeys(("pydata/xarray", "pydicom/pydicom", "pylint-dev/pylint", "pylint-dev/astroid"), PYTEST),
    **dict.fromkeys(("pytest-dev/pytest", "scikit-learn/scikit-learn", "sqlfluff/sqlfluff"), PYTEST),
    **dict.fromkeys(("marshmallow-code/marshmallow", "pvlib/pvlib-python", "pyvista/pyvista"), PYTEST),
}
_SWE_GYM = {
    "bokeh/bokeh": "pytest -rA -n0",
    "dask/dask": f"{_SERIAL_PYTEST} --color=no",
    "hypothesisworks/hypothesis": f"{_SERIAL_PYTEST} --tb=no --no-header",
    "pydantic/pydantic": f"{PYTEST} --tb=short -vv -o console_output_style=classic --no-header",
    **dict.fromkeys(("conan-io/conan", "getmoto/moto", "modin-project/modin", "python/mypy"), _SERIAL_PYTEST),
    **dict.fromkeys(("facebookresearch/hydra", "pandas-dev/pandas"), f"{PYTEST} --tb=long"),
    **dict.fromkeys(("iterative/dvc", "project-monai/monai"), PYTEST),
}
_FOR_SOME_VERSIONS = {
    "astropy/astropy": (r"[01]\..*", f"{PYTEST} -vv -o console_output_style=classic --tb=no"),
    "django/django": (r"1\.9", "./tests/runtests.py --verbosity 2"),
    "python/mypy": (r"1\.([7-9]|1\d)", PYTEST),
}
_LOG_FORMATS: dict[str, LogFormat] = {"django/django": "django", "sympy/sympy": "sympy"}
SELECTED_BY_NAME = "python/mypy"
"""Its tests are cases in data files, so the harness names those that the test patch mentions."""
IMPORTED_FROM_THE_TREE = ("django/django", "psf/requests", "conan-io/conan")
"""The harness sets PYTHONPATH for conan, and installs a copy of the other two, which has the same effect."""


def published_image(repository: str, instance_id: str) -> str | None:
    for known, owner, separator in (_SWE_BENCH, "swebench", "_1776_"), (_SWE_GYM, "xingyaoww", "_s_"):
        if repository in known:
            return f"{owner}/sweb.eval.x86_64.{instance_id.lower().replace('__', separator)}:latest"
    return None


def runner(repository: str, version: str) -> str | None:
    versions, command = _FOR_SOME_VERSIONS.get(repository, ("", ""))
    return command if command and re.fullmatch(versions, version) else (_SWE_BENCH | _SWE_GYM).get(repository)


def log_format(repository: str) -> LogFormat:
    return _LOG_FORMATS.get(repository, "pytest")


def selection(repository: str, test_patch: str) -> str:
    """Return the arguments that tell the runner which tests to run."""
    if repository == SELECTED_BY_NAME:
        return shlex.join(["-k", " or ".join(re.findall(r"\[case ([^\]]+)\]", test_patch))])
    targets = harness_targets(test_patch)
    if log_format(repository) == "django":
        targets = [path.removeprefix("tests/").removesuffix(".py").replace("/", ".") for path in targets]
    return shlex.join(targets)
