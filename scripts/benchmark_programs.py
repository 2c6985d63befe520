"""The figures of docs/benchmarks.md for the training sets whose solutions are whole programs.

    python scripts/benchmark_programs.py FOLDER SCRATCH [--parts ...] [--sets ...] [--java FILE] [--rows N] [--audits N]

FOLDER holds the sets' files. SCRATCH keeps each set's audit, which all parts share, so empty it to measure anew. It
also gets `findings.txt`, a random sample of the proven findings to read.

- export: every row loads, and an export with no card applied has the bytes of its input.
- codeforces: how many of CodeScope's rows in Python, C and C++ are verifiable, and the sample of their findings.
- rollouts: whether the own graders give the published results of the APPS and Nemotron rollouts.
- multipl-e: the rewards of the published solutions to MultiPL-E's C++ and Java rows, and of an empty answer.
- costs: the CPU time of an audit for each of those CodeScope rows, and for each row of --java. It counts every service
  and sandbox, less an audit in which nothing can run.
"""

import argparse
import gzip
import json
import random
import shutil
from collections import Counter, defaultdict
from collections.abc import Callable
from itertools import chain, product, zip_longest
from pathlib import Path
from typing import NamedTuple

from measuring import measure, run
from plain_harnesses import Row, read_rows, write_rows

from goldgate import Client
from goldgate.formats.loading import load_tasks

_FINDINGS_TO_READ, _KNOWN_INPUTS_SHOWN, _SHOWN_CHARACTERS = 30, 4, 600
_NOTHING_TO_RUN = {"id": "start-up", "statement": "Print 1.", "solutions": [], "tests": [{"input": "", "output": "1"}]}


class ProgramSet(NamedTuple):
    file: str
    language: str = ""
    """Of a file with several languages, the set has the rows in this one."""
    rollouts: str = ""


SETS = {
    "apps": ProgramSet("apps_train.jsonl", rollouts="apps_train.rollouts.jsonl"),
    "apps-selected": ProgramSet("apps_selected150.jsonl.gz"),
    "codescope-python": ProgramSet("codescope_codeforces.jsonl.gz", "Python 3"),
    "codescope-c": ProgramSet("codescope_codeforces.jsonl.gz", "GNU C"),
    "codescope-cpp": ProgramSet("codescope_codeforces.jsonl.gz", "GNU C++"),
    "codescope-csharp": ProgramSet("codescope_codeforces.jsonl.gz", "Mono C#"),
    "deepcoder-code-contests": ProgramSet("deepcoder_code_contests_test.jsonl.gz"),
    "deepcoder-codeforces": ProgramSet("deepcoder_codeforces_test.jsonl.gz"),
    "multipl-e-cpp": ProgramSet("multipl_e.jsonl.gz", "cpp"),
    "multipl-e-java": ProgramSet("multipl_e.jsonl.gz", "java"),
    "multipl-e-javascript": ProgramSet("multipl_e.jsonl.gz", "js"),
    "nemotron": ProgramSet("nemotron_code_gen.jsonl", rollouts="nemotron_code_gen.rollouts.jsonl"),
    "sandboxfusion": ProgramSet("sandboxfusion_code_contests.jsonl.gz"),
}
_CODEFORCES = "codescope-python", "codescope-c", "codescope-cpp"


class Audit(NamedTuple):
    tasks: list[Row]
    cpu_seconds: float


class Benchmark:
    def __init__(self, options: argparse.Namespace) -> None:
        self._options, self._scratch = options, options.scratch
        self._sets = {name: SETS[name] for name in options.sets}
        if options.java:
            self._sets["java"] = ProgramSet(str(options.java.resolve()))

    def export(self) -> None:
        for name in self._sets:
            rows, tasks = self._rows_file(name), self._audit(name).tasks
            run(self._scratch / name, "export", exported := self._scratch / f"{name}.exported.jsonl")
            same = exported.read_bytes() == rows.read_bytes()
            print(f"{name}: {len(tasks)} of {len(read_rows(rows))} rows load; the export equals the input: {same}")

    def codeforces(self) -> None:
        tasks = [(name, task) for name in self._chosen(*_CODEFORCES) for task in self._audit(name).tasks]
        unverifiable = [(name, task) for name, task in tasks if task["verdict"] == "unverifiable"]
        verdicts = Counter(task["verdict"] for _, task in tasks)
        print(f"codeforces: {len(tasks) - len(unverifiable)} of {len(tasks)} rows are verifiable: {dict(verdicts)}")
        for name, task in unverifiable:
            print(f"  {name} {task['id']}: {task['reason'][:200]}")
        self._write_findings()

    def rollouts(self) -> None:
        for name, published_results in ("apps", _apps_results), ("nemotron", _nemotron_results):
            if name not in self._sets:
                continue
            rollouts, agreed, total = read_rows(self._options.folder / SETS[name].rollouts), 0, 0
            for row, task in zip(read_rows(self._rows_file(name)), self._audit(name).tasks, strict=True):
                for position, (theirs, ours) in enumerate(
                    zip_longest(published_results(row, rollouts), task["rollouts"])
                ):
                    total += 1
                    if ours and ours["accepted"] == theirs:
                        agreed += 1
                    else:
                        print(f"  {task['id']}, rollout {position}: published as accepted {theirs}, here {ours}")
            print(f"{name}: {agreed} of {total} rollouts get their published result")

    def multipl_e(self) -> None:
        for name in self._chosen("multipl-e-cpp", "multipl-e-java"):
            rows, ids = read_rows(self._rows_file(name)), list(load_tasks([self._rows_file(name)]))
            with Client(self._scratch / f"{name}-reward") as client:
                reward = client.reward_function(rows)
                published = reward([row["gpt_solution"] for row in rows], task_id=ids)
                empty = reward([""] * len(rows), task_id=ids)
            print(f"{name}: of {len(rows)} rows, {sum(published):.0f} reward their solution, {sum(empty):.0f} a blank")
            print(f"  not rewarded: {[task_id for task_id, paid in zip(ids, published, strict=True) if not paid]}")

    def costs(self) -> None:
        shutil.rmtree(log := self._scratch / "start-up", ignore_errors=True)
        start_up = measure(log, "audit", write_rows(log.with_suffix(".jsonl"), [_NOTHING_TO_RUN])).cost.cpu_seconds
        for name in self._chosen(*_CODEFORCES, "java"):
            tasks, cpu_seconds = self._audit(name)
            verifiable = sum(task["verdict"] != "unverifiable" for task in tasks)
            print(
                f"{name}: {(cpu_seconds - start_up) / len(tasks):.1f} CPU s a task, over {len(tasks)} tasks of which "
                f"{verifiable} are verifiable, after {start_up:.1f} CPU s to start"
            )

    def _write_findings(self) -> None:
        """Take one finding of each problem before a second of any. CodeScope has a problem in several languages."""
        by_statement_and_input = defaultdict[str, dict[str, str]](dict)
        for name, seed in product(self._chosen(*_CODEFORCES), range(self._options.audits)):
            loaded = load_tasks([self._rows_file(name)])
            for task in self._audit(name, seed).tasks:
                statement, known = loaded[task["id"]].statement, [test.input for test in loaded[task["id"]].tests]
                by_statement_and_input[statement] |= {
                    given: _for_reading(f"{name} {task['id']}", statement, known, finding)
                    for finding in task["findings"]
                    if finding["tier"] == "proven" and (given := (finding["witness"] or {}).get("input")) is not None
                }
        chance = random.Random(self._options.seed)
        groups = [chance.sample([*group.values()], len(group)) for group in by_statement_and_input.values() if group]
        chance.shuffle(groups)
        found = list(filter(None, chain.from_iterable(zip_longest(*groups))))
        (self._scratch / "findings.txt").write_text("".join(sample := found[:_FINDINGS_TO_READ]))
        print(f"{len(sample)} of {len(found)} proven findings with an input, in {len(groups)} problems: findings.txt")

    def _audit(self, name: str, seed: int = 0) -> Audit:
        log = self._scratch / (f"{name}-seed-{seed}" if seed else name)
        if not (kept := log.with_suffix(".audit.json")).exists():
            shutil.rmtree(log, ignore_errors=True)  # An interrupted audit's results would make this one look cheap.
            rollouts = self._sets[name].rollouts
            options = ["--rollouts", self._options.folder / rollouts] if rollouts else []
            measured = measure(log, "audit", self._rows_file(name), "--seed", str(seed), *options)
            kept.write_text(json.dumps(Audit(measured.report["tasks"], measured.cost.cpu_seconds)))
        return Audit(*json.loads(kept.read_text()))

    def _rows_file(self, name: str) -> Path:
        """Copy the set's lines byte for byte. A set with rollouts is whole, so that each rollout finds its task."""
        file, language, rollouts = self._sets[name]
        if not (copy := self._scratch / f"{name}.jsonl").exists():
            with (gzip.open if file.endswith(".gz") else open)(self._options.folder / file, "rb") as stored:
                lines = [line for line in stored if not language or _language(json.loads(line)) == language]
            copy.write_bytes(b"".join(lines if rollouts else lines[: self._options.rows]))
        return copy

    def _chosen(self, *names: str) -> list[str]:
        return [name for name in names if name in self._sets]


def _language(row: Row) -> str:
    return str(row.get("lang") or row["language"])


def _apps_results(row: Row, rollouts: list[Row]) -> list[bool]:
    programs = (each["gen_solutions"] for each in rollouts if each["problem_id"] == row["problem_id"])
    return [program["result"] is True for program in chain.from_iterable(programs)]


def _nemotron_results(row: Row, rollouts: list[Row]) -> list[bool]:
    def prompt(of: Row) -> str:
        return str(of["responses_create_params"]["input"][-1]["content"])

    return [rollout["reward"] == 1 for rollout in rollouts if prompt(rollout) == prompt(row)]


def _for_reading(title: str, statement: str, known: list[str], finding: Row) -> str:
    """Show the first known inputs, and the longest, since that hints at the limits."""
    shown = dict.fromkeys([*known[:_KNOWN_INPUTS_SHOWN], max(known, key=len)])
    witness = finding["witness"]
    other = witness["candidate"] or witness["expected"] or ""
    return (
        f"===== {title} {finding['id']} {finding['kind']}\n{statement}\n"
        + "".join(f"--- a known input, of {len(known)}\n{_shortened(given)}\n" for given in shown)
        + f"--- the witness\n{_shortened(witness['input'])}\n--- {finding['change'] or finding['reason']}\n"
        + f"gold: {_shortened(witness['gold'])}\nother: {_shortened(other)}\n\n"
    )


def _shortened(text: str) -> str:
    more = len(text) - _SHOWN_CHARACTERS
    return text[:_SHOWN_CHARACTERS].rstrip() + (f" [and {more} more characters]" if more > 0 else "")


def main() -> None:
    parts: dict[str, Callable[[Benchmark], None]] = {
        "export": Benchmark.export,
        "codeforces": Benchmark.codeforces,
        "rollouts": Benchmark.rollouts,
        "multipl-e": Benchmark.multipl_e,
        "costs": Benchmark.costs,
    }
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("scratch", type=Path)
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--sets", nargs="*", choices=SETS, default=list(SETS))
    parser.add_argument("--java", type=Path, metavar="FILE", help="program rows whose gold is Java, as JSONL")
    parser.add_argument("--rows", type=int, metavar="N", help="use only the first N rows of each set")
    parser.add_argument("--audits", type=int, default=1, metavar="N", help="take the findings from audits with N seeds")
    parser.add_argument("--seed", type=int, default=0, help="for the sample of findings")
    options = parser.parse_args()
    options.scratch.mkdir(exist_ok=True)
    for part in options.parts:
        parts[part](Benchmark(options))


if __name__ == "__main__":
    main()
