"""The command line's entry point. It imports nothing heavy until a command runs, so that --help is instant."""

import argparse
import signal
import sys
from collections.abc import Sequence

from goldgate.commands.parser import build_parser


def parser() -> argparse.ArgumentParser:
    return build_parser().parser


def command_names() -> list[str]:
    return build_parser().names


def main(argv: Sequence[str] | None = None) -> int:
    options = parser().parse_args(argv)
    try:
        from goldgate.commands.running import run

        return run(options)
    except KeyboardInterrupt:
        print("\nInterrupted. The finished steps are in the log, so the same command resumes here.", file=sys.stderr)
        return 128 + signal.SIGINT
