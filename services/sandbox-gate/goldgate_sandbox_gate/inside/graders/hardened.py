"""The hardened grader of function tasks. The solution runs in another process, which the tests reach by `bridge`.

The bridge is imported late, because every fork server imports this module and few of them need it.
"""

from __future__ import annotations

import os
import sys

from goldgate_sandbox_gate.inside import programs, wire
from goldgate_sandbox_gate.inside.graders import HARNESSES
from goldgate_sandbox_gate.inside.wire import Frame

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from goldgate_sandbox_gate.inside.bridge.tests_side import TestsSide


class SolutionProcess:
    def __init__(self, process_id: int, incoming: int, outgoing: int) -> None:
        self.process_id = process_id
        self.pipes = incoming, outgoing


def start_solution(confine: Callable[[], None], report: int) -> SolutionProcess:
    """Fork the solution's process, which never holds the descriptor that the verdict is written to."""
    from goldgate_sandbox_gate.inside.bridge.channel import Channel
    from goldgate_sandbox_gate.inside.bridge.solution_side import SolutionSide

    from_tests, to_solution = os.pipe()
    from_solution, to_tests = os.pipe()
    process_id = os.fork()
    if process_id == 0:
        for descriptor in to_solution, from_solution, report:
            os.close(descriptor)
        confine()
        SolutionSide(Channel(from_tests, to_tests), _load_solution).serve()
    os.close(from_tests)
    os.close(to_tests)
    return SolutionProcess(process_id, from_solution, to_solution)


def grade(step: Frame, solution: SolutionProcess, report: int) -> None:
    """Run the tests on what the task gives the solver, and on the names that the solution defines."""
    from goldgate_sandbox_gate.inside.bridge.channel import Channel
    from goldgate_sandbox_gate.inside.bridge.tests_side import TestsSide
    from goldgate_sandbox_gate.inside.bridge.transcribing import TranscribingTestsSide

    _import_only_what_is_installed()
    tests_side = TranscribingTestsSide if step["action"] == "transcribe" else TestsSide
    bridge = tests_side(Channel(*solution.pipes), solution.process_id, step["interface"])
    defined = _fill_namespace(step, bridge)
    if step["action"] == "count":
        os.write(report, wire.COUNTED + b"%d %d" % HARNESSES[step["harness"]].count_tests(step, bridge.namespace))
        programs.exit_process(0)
    if isinstance(bridge, TranscribingTestsSide):
        bridge.begin(defined)
    try:
        HARNESSES[step["harness"]].run_tests(step, bridge.namespace)
    except BaseException as error:
        # The tests may end by exiting with 0, as `unittest.main()` does. The solution may not.
        if not isinstance(error, SystemExit) or error.code or bridge.has_crossed(error):
            programs.print_error(error, {programs.PROGRAM: step["tests"]})
            return
    has_only_data = defined and not any(map(callable, defined.values()))
    if not bridge.has_called and not has_only_data:
        raise AssertionError("no test called the solution")
    os.write(report, wire.PASSED + (bridge.transcript() if isinstance(bridge, TranscribingTestsSide) else b""))


def _load_solution(harness: str, source: str, seed: int) -> dict[str, Any]:
    if "random" in sys.modules:
        sys.modules["random"].seed(seed)
    return HARNESSES[harness].load(source)


def _fill_namespace(step: Frame, bridge: TestsSide) -> dict[str, Any]:
    """Make the module that the tests take for the solution's. Return the names that came from the solution."""
    interface = step["interface"]
    namespace = bridge.namespace = HARNESSES[step["harness"]].load(interface["given"])
    for statement in interface["imports"]:
        try:  # noqa: SIM105
            programs.execute(statement, namespace)
        except ImportError:  # Gold has a fallback for it.
            pass
    for name in interface["wanted"]:
        namespace.pop(name, None)
    bridge.given_classes = tuple(
        name
        for name, thing in namespace.items()
        if isinstance(thing, type) and thing.__module__ == namespace["__name__"]
    )
    program = step["harness"], step["source"], step["seed"]
    lists = interface["wanted"], interface["variables"], bridge.given_classes, bridge.leader.reported
    offered = dict(bridge.ask("load", None, program, *map(tuple, lists)))
    defined = {name: offered[name] for name in interface["wanted"] if name in offered}
    namespace.update(defined)
    # The solution is told of no name that it does not mention, which spares it the tests' imports.
    bridge.leader.start_watching([name for name in interface["shared"] if name in step["source"]])
    return defined


def _import_only_what_is_installed() -> None:
    """Tests often add their own folder to the path. A module that the solution writes there must not run here."""
    installed = tuple(f"{os.path.realpath(entry)}/" for entry in sys.path)

    class NothingToImport:
        def find_spec(self, name: str, target: object = None) -> None:
            return None

    def finder_for(entry: str) -> Any:
        if f"{os.path.realpath(entry)}/".startswith(installed):
            raise ImportError  # This leaves the entry to the usual finders.
        return NothingToImport()

    sys.path_hooks.insert(0, finder_for)
