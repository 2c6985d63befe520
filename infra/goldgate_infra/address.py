"""Where the log's server is, and how to get in."""

import os
import ssl
from pathlib import Path
from typing import NamedTuple, Self

from goldgate_infra.errors import GoldgateError


class Address(NamedTuple):
    url: str
    """Of one server, or of several with commas between them."""
    password: str
    authority: str | None = None
    """The file of the certificate authority, for TLS."""

    @classmethod
    def from_environment(cls) -> Self:
        url, file = os.environ.get("GOLDGATE_NATS_URL"), os.environ.get("GOLDGATE_NATS_PASSWORD_FILE")
        try:
            password = Path(file).read_text().strip() if file else os.environ.get("GOLDGATE_NATS_PASSWORD")
        except OSError as error:
            raise GoldgateError(f"Cannot read GOLDGATE_NATS_PASSWORD_FILE, {file}: {error.strerror}.") from None
        if not (url and password):
            raise GoldgateError(f"Set GOLDGATE_NATS_{'PASSWORD' if url else 'URL'} to reach the log's server.")
        return cls(url, password, os.environ.get("GOLDGATE_NATS_CA"))

    @property
    def servers(self) -> list[str]:
        return [url.strip() for url in self.url.split(",")]

    @property
    def tls(self) -> ssl.SSLContext | None:
        try:
            return ssl.create_default_context(cafile=self.authority) if self.authority else None
        except OSError as error:
            raise GoldgateError(f"Cannot use GOLDGATE_NATS_CA, {self.authority}: {error.strerror}.") from None
