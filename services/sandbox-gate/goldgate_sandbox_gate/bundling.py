"""Packs the hardened grader's modules, and what they need of each task, as a Python zip application."""

import base64
import io
import json
import zipfile

from goldgate_contracts.jobs import gate as jobs
from goldgate_sandbox_gate.kinds import runner_class
from goldgate_sandbox_gate.running.shipping import sources_behind
from goldgate_sandbox_gate.standalone import TASKS_FILE, grader

_MAIN = f"import sys\nfrom {grader.__name__} import main\nsys.exit(main(sys.argv[1:]))\n"


def bundle(job: jobs.BundleGrader) -> jobs.GraderBundled:
    tasks = {name: runner_class(task).exported(task, job.excused.get(name, {})) for name, task in job.tasks.items()}
    tasks |= {name: {"refused": reason} for name, reason in job.refused.items()}
    files = {"__main__.py": _MAIN.encode(), TASKS_FILE: json.dumps(tasks).encode(), **sources_behind(grader.__name__)}
    program = io.BytesIO()
    with zipfile.ZipFile(program, "w") as archive:
        for name, content in files.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return jobs.GraderBundled(program=base64.b64encode(program.getvalue()).decode())
