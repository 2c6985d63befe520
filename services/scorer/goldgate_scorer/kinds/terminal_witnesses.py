"""Writes what a terminal task's solution got wrong as a check that gold passes, and that can become a test."""

import ast
import json
import re
import shlex
from collections.abc import Iterator
from contextlib import suppress

from goldgate_contracts import jobs
from goldgate_contracts.evidence import SCRIPT_PASSES, Candidate, FileChange, Observation, Ruling
from goldgate_contracts.machine_states import PROBE_CALL, WITNESS_OPENING, MachineState, VerifierProbe
from goldgate_contracts.oracle import Oracle
from goldgate_contracts.reports import Witness
from goldgate_scorer.kinds.protocol import Accusation

_PINS_GOLD = Ruling(
    tier="suspected",
    basis="rules",
    reason="it leaves the machine otherwise than gold does",
    oracle=Oracle(caution="the test demands what gold happens to leave, and another answer may be right too"),
)
_SOURCE_SUFFIX = re.compile(r"\.(py|sh|[cm]?[jt]sx?|go|rs|java|c|cc|cpp|h|hpp|rb|pl|r|sql)$", re.IGNORECASE)
_SOURCE_TEXT = re.compile(r"\A#!|\\[dwsb]|\(\?[:=!]")


def probe_witness(probe: VerifierProbe, site: int, gold: Observation) -> Witness:
    """Turn the probe into a test that collects what it sees at one site, and compares that with what gold gave."""
    recordings = []

    class KeepOneSite(ast.NodeTransformer):
        def visit_Expr(self, node: ast.Expr) -> ast.stmt:
            match node.value:
                case ast.Call(func=ast.Name(name), args=[ast.Constant(number), seen]) if name == PROBE_CALL:
                    if number != site:
                        return ast.Expr(seen)  # It may have an effect that the rest of the test needs.
                    recordings.append(ast.parse(f"goldgate_seen.append({ast.unparse(seen)})").body[0])
                    return recordings[0]
            return node

    function = KeepOneSite().visit(ast.parse(probe.source).body[0])
    last = next(at for at, statement in enumerate(function.body) if recordings[0] in ast.walk(statement))
    # An object that equals anything would pass the first comparison.
    check = f"goldgate_seen == {gold.text} and object() not in goldgate_seen"
    opening, closing = ast.parse(f"goldgate_seen = []\nassert {check}").body
    function.body = [opening, *function.body[: last + 1], closing]
    test = WITNESS_OPENING + ast.unparse(function).partition("(")[2]
    change = f", with {probe.change}" if probe.change else ""
    return Witness(test=test, where=f"{probe.test}{change}: each `{probe.sites[site].expression}`", gold=str(gold))


def file_witness(path: str, is_empty: bool) -> Witness:
    if is_empty:
        return _shell_check(f"{path} has some content", f"grep -q '[^[:space:]]' < {shlex.quote(path)}")
    return _python_check(f"{path} is JSON", f"import json\n\njson.load(open({path!r}, encoding='utf-8-sig'))\n")


def pinning_accusation(
    solution: Candidate, difference: jobs.MachineDifference, gold: MachineState
) -> Accusation | None:
    """Demand the least of gold's machine that tells this solution from it. Only the owner's word can justify that."""
    checks = [
        *(file_witness(path, is_empty=True) for path in difference.lost),
        *(check for file in difference.files for check in _text_checks(file)),
        *(
            check
            for path, entry in difference.entries.items()
            for check in _entry_checks(path, gold.entries.get(path), entry)
        ),
    ]
    return Accusation(solution, _PINS_GOLD, checks[0]) if checks else None


def _text_checks(file: FileChange) -> Iterator[Witness]:
    """No test pins the text of a program or a regular expression, which every solver writes in another way."""
    gold, text, path = file.before or "", file.after or "", shlex.quote(file.path)
    if _SOURCE_SUFFIX.search(file.path) or _SOURCE_TEXT.search(gold):
        return
    with suppress(ValueError, RecursionError):
        if check := _json_check(json.loads(gold), json.loads(text), "answer"):
            script = f"import json\n\nanswer = json.load(open({file.path!r}, encoding='utf-8-sig'))\nassert {check}\n"
            yield _python_check(f"in {file.path}, `{check}`", script)
    for sign in re.findall(r"([^\w\s()\[\]{}])\1", text):
        if sign * 2 not in gold:
            yield _shell_check(f"{file.path} has no `{sign * 2}`", f"! grep -qF -e {shlex.quote(sign * 2)} < {path}")
    lines, gold_lines = ([line.strip() for line in each.split("\n") if line.strip()] for each in (text, gold))
    if len(lines) != len(gold_lines):
        count = f"[ $(grep -c '[^[:space:]]' < {path}) -eq {len(gold_lines)} ]"
        yield _shell_check(f"{file.path} has {len(gold_lines)} lines that are not blank", count)
    for line in (line for line in gold_lines if line not in lines):
        has_line = f"sed 's/^[[:space:]]*//; s/[[:space:]]*$//' < {path} | grep -qxF -e {shlex.quote(line)}"
        yield _shell_check(f"{file.path} has the line `{line}`", has_line)


def _json_check(gold: object, other: object, place: str) -> str:
    """Return a condition on the first place at which two JSON values differ, or "" if they are equal."""
    if isinstance(gold, dict) and isinstance(other, dict):
        checks = (
            _json_check(value, other[key], f"{place}[{key!r}]") if key in other else f"{key!r} in {place}"
            for key, value in gold.items()
        )
        return next(filter(None, checks), "")
    if isinstance(gold, list) and isinstance(other, list):
        if len(gold) != len(other):
            return f"len({place}) == {len(gold)}"
        # Another solver may well list the same items in another order.
        return next((f"{item!r} in {place}" for item in gold if item not in other), "")
    return "" if gold == other else f"{place} == {gold!r}"


def _entry_checks(path: str, gold: str | None, entry: str | None) -> Iterator[Witness]:
    """An entry is a type, a mode, an owner and a hash. It is None where the path is as the task gave it."""
    quoted = shlex.quote(path if path.startswith("/") else f"./{path}")
    if gold == "gone":
        yield _shell_check(f"{path} is removed", f"! test -e {quoted}")
    elif entry == "gone":
        yield _shell_check(f"{path} exists", f"test -e {quoted}")
    elif gold and (entry or "").split()[1:3] != gold.split()[1:3]:
        _, mode, owner, *_ = gold.split()
        check = f'[ "$(stat -c "%a %u:%g" {quoted})" = "{mode} {owner}" ]'
        yield _shell_check(f"{path} has the mode {mode} and the owner {owner}", check)


def _shell_check(claim: str, command: str) -> Witness:
    """An image need not have Python."""
    script = f"#!/bin/sh\n{command} || {{ echo 'it is not so'; exit 1; }}\n"
    return Witness(test=script, where=claim, gold=SCRIPT_PASSES)


def _python_check(claim: str, script: str) -> Witness:
    return Witness(test=script, where=claim, gold=SCRIPT_PASSES)
