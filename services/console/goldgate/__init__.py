"""The console: goldgate's command line, the Python client, file formats, the HTTP API and the web console."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from goldgate.client import AsyncClient, Client
    from goldgate.reward import Reward
    from goldgate_infra.errors import GoldgateError

__all__ = ["AsyncClient", "Client", "GoldgateError", "Reward"]


def __getattr__(name: str) -> object:
    """Import the client on first use, so that the command line starts fast."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module("goldgate.reward" if name == "Reward" else "goldgate.client"), name)
