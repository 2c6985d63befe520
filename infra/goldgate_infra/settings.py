"""Settings come from the environment."""

import os
from pathlib import Path

from goldgate_infra.errors import GoldgateError

_PROXY_VARIABLES = ("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy")
NETWORK_VARIABLES = (*_PROXY_VARIABLES, "SSL_CERT_FILE")
BUILD_VARIABLES = ("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "PIP_DEFAULT_TIMEOUT", *_PROXY_VARIABLES)
"""How this machine reaches its package index. The build of an environment gets these, and no other run does."""
CERTIFICATE_VARIABLES = ("PIP_CERT", "SSL_CERT_FILE")


def data_dir() -> Path:
    return Path(os.environ.get("GOLDGATE_DATA_DIR") or ".goldgate")


def whole_number(name: str, default: int, least: int = 1) -> int:
    text = os.environ.get(name) or str(default)
    if not text.isdecimal() or int(text) < least:
        raise GoldgateError(f"{name} must be a whole number, {least} or more, and is {text!r}.")
    return int(text)
