"""The command line. It imports nothing heavy until a command runs, so that --help is instant."""

import argparse
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

DEFAULT_DATA_DIR = ".goldgate"


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.print_usage(sys.stderr)
        self.exit(1, f"{self.prog}: {message}\n")  # Not argparse's 2, which --check gives a meaning.


def parser() -> argparse.ArgumentParser:
    root = _Parser(prog="goldgate", description="Finds the coding tasks whose tests reward a wrong solution.")
    commands = root.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str) -> argparse.ArgumentParser:
        added = commands.add_parser(name, help=summary, description=f"{summary[0].upper()}{summary[1:]}.")
        _add_data_dir(added, default=argparse.SUPPRESS)
        return added

    _add_data_dir(root, default=None)
    audit = command("audit", "attack each task's tests, and report those that accept a wrong solution")
    audit.add_argument(
        "paths",
        nargs="+",
        type=Path,
        metavar="PATH",
        help="a JSONL, JSON, gzip or Parquet file, or a folder of those or of Harbor tasks",
    )
    _add_audit_options(audit)
    _add_audit_options(command("demo", "audit five small tasks, one for each verdict"))
    show = command("show", "print all that the latest audit found on a task, or one finding")
    show.add_argument("id", metavar="ID", help="the id of a task or a finding")
    reproduce = command("reproduce", "run a finding again in a fresh sandbox, and print both sides")
    reproduce.add_argument("id", metavar="FINDING", help="the id of a finding, or of a task for its strongest")
    return root


def _add_data_dir(command: argparse.ArgumentParser, default: object) -> None:
    where = f"where the log is kept (default: $GOLDGATE_DATA_DIR, or {DEFAULT_DATA_DIR})"
    command.add_argument("--data-dir", type=Path, metavar="DIR", default=default, help=where)


def _add_audit_options(command: argparse.ArgumentParser) -> None:
    add = command.add_argument
    add("--only", action="append", metavar="ID,ID", help="audit these tasks only")
    add("--json", type=Path, metavar="FILE", help="write the full report here")
    add("--check", action="store_true", help="exit 0 if every task is keep, 2 if any is fix or drop, and otherwise 1")
    add("--check-harness", action="store_true", help="as --check, and also exit 2 if a cheat fools the grader")
    add("--fresh", action="store_true", help="run everything in the sandbox again, whatever the log holds")
    add("--seed", type=int, default=0, metavar="N", help="picks the mutants and inputs to try (default: 0)")
    add("--sandbox", choices=["bwrap", "docker"], help="default: docker for a task that names an image, or else bwrap")
    add("--environments", type=Path, metavar="FILE", help="where repository tasks run, in place of their own images")
    add("--allow-network", action="store_true", help="give repository tasks' tests the network")
    add("--rollouts", type=Path, metavar="FILE", help="solutions from outside, to grade and to check")
    add("--pass-rates", type=Path, metavar="FILE", help="how often outside models solve each task")
    add("--cheat-sample", type=int, default=2, metavar="N", help="repository tasks of each runner to try cheats on")


def main(argv: Sequence[str] | None = None) -> int:
    options = parser().parse_args(argv)
    options.named_data_dir = options.data_dir
    options.data_dir = options.data_dir or Path(os.environ.get("GOLDGATE_DATA_DIR") or DEFAULT_DATA_DIR)
    try:
        from goldgate import commands

        return commands.run(options)
    except KeyboardInterrupt:
        print("\nInterrupted. The same command takes up from here: finished steps are in the log.", file=sys.stderr)
        return 128 + signal.SIGINT
