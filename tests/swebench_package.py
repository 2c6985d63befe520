"""The releases of the `swebench` package that scripts/test fetches, which the tests hold goldgate to."""

import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from unittest import mock


@contextmanager
def importable(folder):
    """Its packages import every dependency that it has, so their modules are loaded without them."""
    home = Path(sys.prefix, folder, "swebench")
    packages = {name: ModuleType(name) for name in ("swebench", "swebench.harness")}
    for name, package in packages.items():
        package.__path__ = [str(home.joinpath(*name.split(".")[1:]))]
    absent = dict.fromkeys(["datasets", "dotenv", "tqdm", "unidiff"], mock.Mock())
    with mock.patch.dict(sys.modules, packages | absent):
        yield


class Swebench5:
    def __init__(self):
        with importable("swebench5"):
            from swebench.harness.grading import get_eval_report
            from swebench.harness.log_parsers import PARSER_REGISTRY
            from swebench.harness.utils import make_test_spec

        self.parsers, self.spec, self._report = PARSER_REGISTRY, make_test_spec, get_eval_report

    def resolves(self, row, log):
        with tempfile.NamedTemporaryFile("w") as file:
            file.write(log)
            file.flush()
            prediction = {"instance_id": row["instance_id"], "model_patch": "a patch"}
            return self._report(self.spec(row), prediction, file.name, False)[row["instance_id"]]["resolved"]
