"""Tokens, and what guards every request: a token, a limit on size, and headers that keep text inert."""

import hashlib
import hmac
import json
import secrets
from pathlib import Path
from typing import Literal

from pydantic import BaseModel, Field, ValidationError
from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from goldgate.formats.fields import first_problem
from goldgate.formats.rows import InputError, read_rows

MAX_UPLOAD_MB = 64
_COOKIE = "goldgate"
_HEADERS = {
    "Content-Security-Policy": "default-src 'none'; style-src 'self'; script-src 'self'; connect-src 'self'; "
    "form-action 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
}


class Holder(BaseModel):
    name: str
    """Who the log says decided."""
    role: Literal["reader", "owner"]
    token: str = Field(min_length=16)

    @property
    def csrf(self) -> str:
        return hmac.new(self.token.encode(), b"forms", hashlib.sha256).hexdigest()


def holders_in(file: Path, owner: str) -> list[Holder]:
    """The first start makes one of each role."""
    if not file.exists():
        roles = ("owner", owner), ("reader", "reader")
        made = [{"name": name, "role": role, "token": secrets.token_urlsafe(24)} for role, name in roles]
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        file.touch(mode=0o600)
        file.write_text(json.dumps(made, indent=1) + "\n")
    try:
        return [Holder.model_validate(row.fields) for row in read_rows(file)]
    except ValidationError as error:
        raise InputError(str(file), first_problem(error)) from None


class Guard:
    """Only an owner's token may change anything. The API takes no cookie, so no other site can call it."""

    def __init__(self, app: ASGIApp, holders: list[Holder]) -> None:
        self._app, self._holders = app, holders

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)
        received = 0

        async def limited() -> Message:
            nonlocal received
            message = await receive()
            if (received := received + len(message.get("body", b""))) > MAX_UPLOAD_MB * 2**20:
                raise HTTPException(413, f"A request may hold {MAX_UPLOAD_MB} MB.")
            return message

        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        return await (self._answer(Request(scope)) or self._app)(scope, limited, with_headers)

    def _answer(self, request: Request) -> Response | None:
        """None lets the request through."""
        is_page, reads = not request.url.path.startswith("/api/"), request.method in ("GET", "HEAD")
        if is_page and reads and (holder := self._holder(request.query_params.get("token"))):
            response = RedirectResponse("/", 303)
            response.set_cookie(
                _COOKIE, holder.token, httponly=True, samesite="lax", secure=request.url.scheme == "https"
            )
            return response
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if not (holder := self._holder(bearer or (request.cookies.get(_COOKIE) if is_page else None))):
            detail = "This needs a token. Open the address that `goldgate up` printed, or send it as a bearer token."
            return JSONResponse({"detail": detail}, 401, {"WWW-Authenticate": "Bearer"})
        if not reads and holder.role != "owner":
            return JSONResponse({"detail": "A reader's token cannot change anything."}, 403)
        if (length := request.headers.get("content-length", "")).isdecimal() and int(length) > MAX_UPLOAD_MB * 2**20:
            return JSONResponse({"detail": f"A request may hold {MAX_UPLOAD_MB} MB."}, 413)
        request.state.holder = holder
        return None

    def _holder(self, token: str | None) -> Holder | None:
        given = (token or "").encode(errors="replace")
        return next((each for each in self._holders if hmac.compare_digest(each.token.encode(), given)), None)
