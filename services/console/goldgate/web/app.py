"""The application."""

from pathlib import Path

from fastapi import FastAPI, Request
from fastapi.responses import HTMLResponse, JSONResponse, Response

from goldgate.log.history import History
from goldgate.web import agents, api, pages
from goldgate.web.access import Guard, Holder
from goldgate_infra.bus import OutageError
from goldgate_infra.errors import GoldgateError

_STATUSES: dict[type[Exception], int] = {GoldgateError: 400, LookupError: 404, OutageError: 503}


def create_app(history: History, holders: list[Holder], gates: Path | None) -> FastAPI:
    # Without the interactive pages, which load their code from elsewhere.
    app = FastAPI(title="goldgate", version="1", docs_url=None, redoc_url=None)
    app.state.history, app.state.gates, app.state.notices = history, gates, {}
    for router in api.router, pages.router, pages.forms, agents.routes, agents.screens, agents.forms:
        app.include_router(router)
    for kind in _STATUSES:
        app.add_exception_handler(kind, _explain)
    app.add_middleware(Guard, holders=holders)
    return app


async def _explain(request: Request, error: Exception) -> Response:
    status = next(status for kind, status in _STATUSES.items() if isinstance(error, kind))
    if request.url.path.startswith("/api/"):
        return JSONResponse({"detail": str(error)}, status)
    return HTMLResponse(pages.page(request, "error", message=str(error)), status)
