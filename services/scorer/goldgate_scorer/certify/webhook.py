"""Posts an escalated certification to the owner's webhook."""

import asyncio
import urllib.error
import urllib.request

from goldgate_contracts.certification import CertificationFinished

_TRIES = 3
_TIMEOUT_SECONDS = 10


async def post_to_webhook(url: str, envelope: CertificationFinished) -> str:
    """Post it, perhaps more than once, and say how that went. The URL may hold a token, so no message repeats it."""
    problem = ""
    for pause_seconds in range(_TRIES):
        await asyncio.sleep(pause_seconds)
        try:
            await asyncio.to_thread(_post, url, envelope.model_dump_json().encode())
        except (OSError, ValueError) as error:
            problem = str(error.code) if isinstance(error, urllib.error.HTTPError) else type(error).__name__
        else:
            return "delivered"
    return f"not delivered: {problem}"


def _post(url: str, body: bytes) -> None:
    request = urllib.request.Request(url, body, {"Content-Type": "application/json"})
    urllib.request.urlopen(request, timeout=_TIMEOUT_SECONDS).close()
