"""Runs the command that was parsed, and turns its failure into a message and an exit code."""

import asyncio
import importlib
import io
import sys
from argparse import Namespace

from rich.console import Console

from goldgate.presentation.terminal.screen import Screen
from goldgate.settings import CommandSettings
from goldgate_infra.errors import GoldgateError
from goldgate_infra.settings import data_dir


def run(options: Namespace) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    module, _, function = options.handler.partition(".")
    command = getattr(importlib.import_module(f"goldgate.commands.{module}"), function)
    try:
        data_dir_options = ("--data-dir", str(options.data_dir)) if options.data_dir else ()
        screen = Screen(Console(highlight=False), CommandSettings.load().command, data_dir_options)
        options.data_dir = options.data_dir or data_dir()
        return int(asyncio.run(command(options, screen)))
    except GoldgateError as error:
        Screen(Console(stderr=True, highlight=False)).block(f"goldgate: {error}", indent="")
        return 1
