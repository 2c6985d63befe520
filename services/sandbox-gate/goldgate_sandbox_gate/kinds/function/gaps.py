"""Tells a failure that is goldgate's gap, such as a library that the sandbox lacks, from a fault of the task."""

import ast
import re
import textwrap
from collections.abc import Mapping

from goldgate_contracts.evidence import Run
from goldgate_contracts.jobs import gate as jobs
from goldgate_contracts.syntax import entry_function, parse_module
from goldgate_contracts.tasks import FunctionTask
from goldgate_sandbox_gate.graders import function_grader
from goldgate_sandbox_gate.graders.imports import libraries_skipped_without, missing_libraries
from goldgate_sandbox_gate.graders.interface import required_libraries
from goldgate_sandbox_gate.running.batches import Batch, Step

_NEEDS_DATA = re.compile(r"NLTK Downloader|nltk\.download|Resource \S+ not found|Can't find model|couldn't connect to")
_RETYPED = "EvalPlus has rules for single tasks, which retype their inputs, and goldgate does not apply them."
_NO_TESTS: Mapping[str, object] = {"harness": "script", "tests": ""}
_PRINT_ABSENT = """
absent = []
for name in {names!r}:
    try:
        __import__(name)
    except Exception:
        absent.append(name)
print("absent:", *absent)
"""
_WATCH_NETWORK = """
def _stop_at_the_network(event, arguments):
    import os
    host = None
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event == "socket.connect" and isinstance(arguments[1], tuple):
        host = arguments[1][0]
    if host and not str(host).startswith(("localhost", "sandbox", "127.", "0.0.0.0", "::")):
        os.write(2, f"reaches for: {host}".encode())
        os._exit(1)
__import__("sys").addaudithook(_stop_at_the_network)
"""
_CHECK_CONTRACT = """
import json
def contract({parameters}):
{contract}
def meets_contract(arguments):
    try:
        contract(*arguments)
    except Exception:
        return False
    return True
met = [meets_contract(arguments) for arguments in json.loads({inputs!r})[:50]]
print("broken:", "most" if met.count(False) > met.count(True) else "")
"""


def with_gap_named(baseline: jobs.BaselineMeasured, task: FunctionTask, batch: Batch) -> jobs.BaselineMeasured:
    """Return the baseline as it is, or with gold's runs marked if it shows nothing about the task."""
    failures = [run for run in baseline.gold if run.outcome != "passed"]
    nothing_passes = baseline.nothing is not None and baseline.nothing.outcome == "passed"
    gap = _absent_libraries(task, batch) if failures or nothing_passes else ""
    gap = gap or (_cause_of_failure(failures[0], task, batch) if failures else _broken_contract(task, batch))
    if not gap:
        return baseline
    gold = (failures or baseline.gold)[0].model_copy(update={"outcome": "grader_failed", "gap": gap})
    return baseline.model_copy(update={"gold": (gold,) * len(baseline.gold), "nothing": None})


def _absent_libraries(task: FunctionTask, batch: Batch) -> str:
    """A failed import names only the first of them, and tests that skip themselves for want of one name none."""
    names = sorted({*required_libraries(task), *libraries_skipped_without(task.tests)})
    absent = _printed("absent:", _PRINT_ABSENT.format(names=names), batch).split() if names else []
    return missing_libraries(absent) if absent else ""


def _cause_of_failure(run: Run, task: FunctionTask, batch: Batch) -> str:
    error = run.log.rpartition("\n")[2]
    if run.gap:
        return run.gap
    if run.outcome == "out_of_memory":
        return "gold ran out of memory in the sandbox. GOLDGATE_GATE_MEMORY_MB raises the limit."
    if _NEEDS_DATA.search(run.log):
        return "gold needs data that a library downloads. Name an image that holds it with --environments."
    if run.outcome == "failed" and (host := _host_reached_for(task, batch)):
        return f"gold fails without the network, which the sandbox does not have: it tries to reach {host}"
    if task.grader == "evalplus" and run.outcome == "failed":
        return f"gold fails on the row's inputs as JSON gives them ({error}). {_RETYPED}"
    return ""


def _host_reached_for(task: FunctionTask, batch: Batch) -> str:
    """Run gold again and watch it, because it may catch the network's error and fail in some other way."""
    grader = function_grader(task)
    settings = {**grader.install_tests(task.gold), "harness": grader.command()}
    return _printed("reaches for:", _WATCH_NETWORK + grader.gold_program, batch, settings)


def _broken_contract(task: FunctionTask, batch: Batch) -> str:
    """A wrong type breaks the contract on most inputs. A few that break it are only odd values, which gold answers."""
    if task.grader != "evalplus" or not task.contract:
        return ""
    function = entry_function(task.problem.gold, task.problem.entry_point)
    contract = textwrap.dedent(task.contract)
    if not function or not parse_module(contract):
        return ""
    check = _CHECK_CONTRACT.format(
        parameters=ast.unparse(function.args), contract=textwrap.indent(contract, "    "), inputs=task.tests
    )
    broken = _printed("broken:", f"{task.problem.program(task.problem.gold)}\n{check}", batch)
    return f"its inputs, as JSON gives them, break the row's own contract. {_RETYPED}" if broken else ""


def _printed(label: str, program: str, batch: Batch, tests: Mapping[str, object] = _NO_TESTS) -> str:
    """Run the program as a solution, and return what follows the label in its output."""
    settings = {**tests, "action": "grade", "source": program, "seed": 0}
    (result,) = batch.warm([Step(settings, batch.limits.seconds)])
    return result.log.partition(label)[2].strip()
