"""`up`, and `serve console`."""

import asyncio
import logging
import socket
from argparse import Namespace
from collections.abc import Sequence

from goldgate.commands.defaults import owner_name
from goldgate.formats.context import LoadContext
from goldgate.formats.registry import Registry
from goldgate.log.connection import connect
from goldgate.log.history import History
from goldgate.presentation.terminal.screen import Screen
from goldgate.settings import WebFileSettings, WebPortSettings
from goldgate.web.access import User, load_users
from goldgate.web.app import create_app
from goldgate_infra import monitoring
from goldgate_infra.bus import Bus, OutageError
from goldgate_infra.errors import GoldgateError
from goldgate_infra.settings import ServiceSettings

log = logging.getLogger(__name__)


async def up(options: Namespace, screen: Screen) -> int:
    await _serve(options, screen, monitor_port=None)
    return 0


async def serve_console(options: Namespace, screen: Screen) -> int:
    monitoring.log_as_json()
    await _serve(options, screen, ServiceSettings.load().monitor_port or 8080)
    return 0


async def _serve(options: Namespace, screen: Screen, monitor_port: int | None) -> None:
    host = ServiceSettings.load().host if options.host is None else options.host
    port = WebPortSettings.load().port if options.port is None else options.port
    files = WebFileSettings.load()
    gates_file = options.gates or files.gates
    tokens_file = files.tokens_file or options.data_dir / "tokens.json"
    if gates_file:
        Registry(gates_file, LoadContext())  # A bad registry should stop the start, and not each later request.
    listener = _listen(host, port)
    async with connect(options.data_dir) as connection:
        users = load_users(tokens_file, owner_name())
        history = History(connection)
        web_server = monitoring.http_server(create_app(history, users, gates_file), host, port)
        servers = {web_server: asyncio.create_task(web_server.serve([listener]))}
        if monitor_port and isinstance(connection.bus, Bus):
            monitor = monitoring.monitor(connection.bus, monitor_port)
            servers[monitor] = asyncio.create_task(monitor.serve())
            log.info("The access tokens are in %s.", tokens_file)
        else:
            _print_links(screen, host, listener.getsockname()[1], users)
        following = asyncio.create_task(_follow_log(history))
        await asyncio.wait([*servers.values(), following], return_when=asyncio.FIRST_COMPLETED)
        for server in servers:
            server.should_exit = True
        await asyncio.gather(*servers.values())
        if not following.cancel():
            following.result()  # It ended first, so this raises its error.


def _listen(host: str, port: int) -> socket.socket:
    try:
        return socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except (OSError, OverflowError) as error:
        raise GoldgateError(f"Cannot listen on {host}, port {port}: {error}. Try --port.") from None


def _print_links(screen: Screen, host: str, port: int, users: Sequence[User]) -> None:
    address = f"[{host}]:{port}" if ":" in host else f"{host}:{port}"
    for user in users:
        screen.line(f"{user.role:<7}", (f"http://{address}/?token={user.token}", "cyan"))
    screen.line("Other commands with this data folder use the same services. Ctrl-C stops them.")


async def _follow_log(history: History) -> None:
    """Keep the projection up to date, so that no page has to wait for it."""
    while True:
        history.connection.check_stack_is_running()
        try:
            await history.catch_up()
        except OutageError as error:
            log.warning("%s", error)
        await asyncio.sleep(0.5)
