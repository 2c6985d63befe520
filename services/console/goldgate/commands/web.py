"""`up`, and the deployed console."""

import asyncio
import logging
import os
import socket
from argparse import Namespace
from pathlib import Path

from goldgate.formats.context import LoadContext
from goldgate.formats.registry import Registry
from goldgate.log.connection import Connection, connect, owner
from goldgate.log.history import History
from goldgate.presentation.terminal.screen import Screen
from goldgate.web.access import holders_in
from goldgate.web.app import create_app
from goldgate_infra import monitoring
from goldgate_infra.bus import Bus, OutageError
from goldgate_infra.errors import GoldgateError
from goldgate_infra.settings import ServiceSettings


async def up(options: Namespace, screen: Screen) -> int:
    await _serve(options, screen, monitor_port=None)
    return 0


async def serve_console(options: Namespace, screen: Screen) -> int:
    monitoring.log_as_json()
    await _serve(options, screen, ServiceSettings.load().monitor_port or 8080)
    return 0


async def _serve(options: Namespace, screen: Screen, monitor_port: int | None) -> None:
    if options.gates:
        Registry(options.gates, LoadContext())
    try:
        family = socket.AF_INET6 if ":" in options.host else socket.AF_INET
        listener = socket.create_server((options.host, options.port), family=family)
    except (OSError, OverflowError) as error:
        raise GoldgateError(f"Cannot listen on {options.host}, port {options.port}: {error}. Try --port.") from None
    async with connect(options.data_dir) as connection:
        tokens = Path(os.environ.get("GOLDGATE_TOKENS_FILE") or options.data_dir / "tokens.json")
        holders, history = holders_in(tokens, owner()), History(connection)
        servers = [monitoring.http_server(create_app(history, holders, options.gates), options.host, options.port)]
        if monitor_port and isinstance(connection.bus, Bus):
            servers.append(monitoring.monitor(connection.bus, monitor_port))
            logging.getLogger(__name__).info("the tokens are in %s", tokens)
        else:
            host = f"[{options.host}]" if ":" in options.host else options.host
            for holder in holders:
                screen.line(
                    f"{holder.role:<7}", (f"http://{host}:{listener.getsockname()[1]}/?token={holder.token}", "cyan")
                )
            screen.line("Other commands with this data folder join it. Ctrl-C stops it.")
        serving = [
            asyncio.create_task(server.serve([listener] if server is servers[0] else None)) for server in servers
        ]
        following = asyncio.create_task(_follow(connection, history))
        await asyncio.wait([*serving, following], return_when=asyncio.FIRST_COMPLETED)
        for server in servers:
            server.should_exit = True
        await asyncio.gather(*serving)
        if not following.cancel():
            following.result()


async def _follow(connection: Connection, history: History) -> None:
    """So that no page has to catch up with much."""
    while not connection.stack or connection.stack.is_held("stack"):
        try:
            await history.catch_up()
        except OutageError as error:
            logging.getLogger(__name__).warning("%s", error)
        await asyncio.sleep(0.5)
    raise GoldgateError(f"The local services stopped. {connection.stack.last_log_line()}")
