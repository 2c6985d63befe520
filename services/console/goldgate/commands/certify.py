"""`certify`."""

import re
from argparse import Namespace

from goldgate.commands import model_settings
from goldgate.formats import output
from goldgate.formats.context import LoadContext
from goldgate.formats.registry import Registry, read_artifact
from goldgate.log.connection import connect
from goldgate.operations import certifying
from goldgate.presentation.terminal.screen import Screen, counted
from goldgate_infra.errors import GoldgateError


async def certify(options: Namespace, screen: Screen) -> int:
    _check(options)
    context = LoadContext()
    request = certifying.request_for(
        Registry(options.gates, context),
        options.gate,
        dict(parameter.split("=", 1) for parameter in options.param),
        options.soul,
        options.max_attempts,
        artifact=read_artifact(options.artifact, context) if options.artifact else None,
        models=model_settings(options),
        **{name: getattr(options, name) for name in ("task", "continues", "sandbox")},
    )
    output.check_writable(options.json, [options.artifact, options.gates])
    async with connect(options.data_dir) as connection:
        envelope = await certifying.certify(connection, request, context.archives)
    output.write_json(options.json, envelope)
    status, trail = envelope["status"], envelope["audit_trail"]
    attempts = counted(trail["self_correction_count"] + 1, "attempt")
    screen.line(
        (status or "FIX REQUIRED", "green" if status == "SUCCESS" else "red"),
        f" after {attempts}: {envelope['reason']}",
    )
    if trail["hedge_warning"]:
        screen.line(("  The draft hedges: its builder may not have checked it.", "yellow"))
    if envelope.get("webhook"):
        screen.line(f"  Webhook: {envelope['webhook']}")
    for title, text in (
        ("Required fix", envelope["required_fix"]),
        ("Gate log", not envelope["required_fix"] and trail["gate_log"].strip()),
        ("Payload", options.soul and envelope["payload"]),
    ):
        if text:
            screen.heading(title)
            screen.block(text)
    if envelope["required_fix"] and not options.soul:
        screen.heading(f"For the next attempt, add: --continue {envelope['id']}")
    return int(status != "SUCCESS")


def _check(options: Namespace) -> None:
    for wrong, message in (
        (bool(options.artifact) == bool(options.soul), "Give either an artifact or --soul."),
        (options.soul and not (options.task and options.model), "--soul needs --task and --model."),
        (any("=" not in parameter for parameter in options.param), "--param takes NAME=VALUE."),
        (options.continues and not re.fullmatch("[0-9a-f]{64}", options.continues), "--continue takes a whole id."),
    ):
        if wrong:
            raise GoldgateError(message)
