"""Settings come from the environment."""

import os

from goldgate_infra.errors import GoldgateError

BUILD_VARIABLES = (
    *("PIP_INDEX_URL", "PIP_EXTRA_INDEX_URL", "PIP_TRUSTED_HOST", "PIP_DEFAULT_TIMEOUT"),
    *("HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY", "http_proxy", "https_proxy", "no_proxy"),
)
"""How this machine reaches its package index. The build of an environment gets these, and no other run does."""
CERTIFICATE_VARIABLES = ("PIP_CERT", "SSL_CERT_FILE")


def whole_number(name: str, default: int) -> int:
    text = os.environ.get(name) or str(default)
    if not text.isdecimal() or int(text) < 1:
        raise GoldgateError(f"{name} must be a whole number above 0, and is {text!r}.")
    return int(text)
