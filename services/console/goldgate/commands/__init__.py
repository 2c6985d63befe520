"""What each command does. A module is imported only when one of its commands runs."""

import asyncio
import importlib
import io
import sys
from argparse import Namespace

from rich.console import Console as Terminal

from goldgate.presentation.terminal.screen import Screen
from goldgate_contracts.models import ModelSettings
from goldgate_infra.errors import GoldgateError


def run(options: Namespace) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    same_log = ("--data-dir", str(options.named_data_dir)) if options.named_data_dir else ()
    module, _, function = options.handler.partition(".")
    command = getattr(importlib.import_module(f"{__name__}.{module}"), function)
    try:
        return int(asyncio.run(command(options, Screen(Terminal(highlight=False), same_log))))
    except GoldgateError as error:
        Screen(Terminal(stderr=True, highlight=False)).block(f"goldgate: {error}", indent="")
        return 1


def model_settings(options: Namespace) -> ModelSettings | None:
    if not options.model:
        if options.judge_model:
            raise GoldgateError("--judge-model needs --model. For a judge alone, add --rounds 0.")
        return None
    given = {name: value for name, value in vars(options).items() if name in ModelSettings.model_fields}
    return ModelSettings(**given | {"judge_model": options.judge_model or options.model})
