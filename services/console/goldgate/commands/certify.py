"""`certify`."""

import re
from argparse import Namespace

from goldgate.commands.defaults import model_name, model_settings
from goldgate.formats import output
from goldgate.formats.context import LoadContext
from goldgate.formats.registry import Registry, read_artifact
from goldgate.log.connection import connect
from goldgate.operations import certifying
from goldgate.presentation.terminal.certification import print_certification
from goldgate.presentation.terminal.screen import Screen
from goldgate_infra.errors import GoldgateError


async def certify(options: Namespace, screen: Screen) -> int:
    _check_options(options)
    context = LoadContext()
    request = certifying.request_for(
        Registry(options.gates, context),
        options.gate,
        parameters=dict(parameter.split("=", 1) for parameter in options.param),
        artifact=read_artifact(options.artifact, context) if options.artifact else None,
        soul=options.soul,
        task=options.task,
        max_attempts=options.max_attempts,
        continues=options.continues,
        models=model_settings(options),
        sandbox=options.sandbox,
    )
    output.check_writable(options.json, [options.artifact, options.gates])
    async with connect(options.data_dir) as connection:
        result = await certifying.certify(connection, request, context.archives)
    output.write_json(options.json, result)
    print_certification(screen, result, by_soul=bool(options.soul))
    return 0 if result["status"] == "SUCCESS" else 1


def _check_options(options: Namespace) -> None:
    if bool(options.artifact) == bool(options.soul):
        raise GoldgateError("Give either an artifact or --soul.")
    if options.soul and not (options.task and model_name(options)):
        raise GoldgateError("--soul needs --task and --model.")
    if any("=" not in parameter for parameter in options.param):
        raise GoldgateError("--param takes NAME=VALUE.")
    if options.continues and not re.fullmatch("[0-9a-f]{64}", options.continues):
        raise GoldgateError("--continue takes a whole id: all 64 characters that the earlier attempt printed.")
