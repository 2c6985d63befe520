"""What the API's routes and the pages share: their routers, and the types of their parameters."""

import hmac
from typing import Annotated

from fastapi import APIRouter, Depends, Form, HTTPException, Query, Request
from fastapi.responses import HTMLResponse
from fastapi.security import HTTPBearer
from pydantic import BaseModel, ConfigDict, Field

from goldgate.log.history import History


async def _history(request: Request) -> History:
    history: History = request.app.state.history
    return history


async def _user_name(request: Request) -> str:
    return str(request.state.user.name)


async def _check_csrf(request: Request, csrf: Annotated[str, Form()] = "") -> None:
    if not hmac.compare_digest(csrf.encode(errors="replace"), request.state.user.csrf.encode()):
        raise HTTPException(403, "This form did not come from this console. Load the page again.")


AppHistory = Annotated[History, Depends(_history)]
UserName = Annotated[str, Depends(_user_name)]
Key = Annotated[str, Field(pattern="^[0-9a-f]{64}$")]
TestLimit = Annotated[int, Field(ge=1, le=2**53)]
TimeLimit = Annotated[float, Field(gt=0, allow_inf_nan=False)]
PageNumber = Annotated[int, Query(alias="page", ge=1, le=10**6)]


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", use_attribute_docstrings=True)


def new_api_router() -> APIRouter:
    return APIRouter(prefix="/api", dependencies=[Depends(HTTPBearer())])


def new_page_router() -> APIRouter:
    return APIRouter(include_in_schema=False, default_response_class=HTMLResponse)


def new_form_router() -> APIRouter:
    return APIRouter(include_in_schema=False, dependencies=[Depends(_check_csrf)])
