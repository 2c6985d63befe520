"""The address of the log's server, and the credentials for it."""

import ssl
from typing import NamedTuple, Self

from goldgate_infra.errors import GoldgateError
from goldgate_infra.settings import NatsSettings


class Address(NamedTuple):
    url: str
    """The URL of one server, or of several with commas between them."""
    password: str
    authority: str | None = None
    """The file of the certificate authority, for TLS."""

    @classmethod
    def from_environment(cls) -> Self:
        settings = NatsSettings.load()
        url = settings.url
        file = settings.password_file
        try:
            password = file.read_text().strip() if file else settings.password
        except OSError as error:
            raise GoldgateError(f"Cannot read GOLDGATE_NATS_PASSWORD_FILE, {file}: {error.strerror}.") from None
        if not (url and password):
            raise GoldgateError(f"Set GOLDGATE_NATS_{'PASSWORD' if url else 'URL'} to reach the log's server.")
        return cls(url, password, settings.ca)

    @property
    def servers(self) -> list[str]:
        return [url.strip() for url in self.url.split(",")]

    @property
    def tls(self) -> ssl.SSLContext | None:
        try:
            return ssl.create_default_context(cafile=self.authority) if self.authority else None
        except OSError as error:
            raise GoldgateError(f"Cannot use GOLDGATE_NATS_CA, {self.authority}: {error.strerror}.") from None
