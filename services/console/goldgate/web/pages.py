"""The pages, and their forms."""

import hmac
from typing import Annotated, Any, Literal
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Form, HTTPException, Query, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response

from goldgate.log import audit_views
from goldgate.operations import auditing, curating
from goldgate.presentation.html import ASSETS, render
from goldgate.presentation.story import story
from goldgate.web.api import By, Key, Log
from goldgate_contracts.audits import FindingRuled
from goldgate_contracts.impact import ImpactMeasured
from goldgate_contracts.reports import Verdict
from goldgate_infra.tasks import task_of

PAGE_SIZE = 50
_TRAIL_OF = 3
"""So many of a task's latest audits and repairs."""
Page = Annotated[int, Query(ge=1, le=10**6)]


async def _check_csrf(request: Request, csrf: Annotated[str, Form()] = "") -> None:
    if not hmac.compare_digest(csrf.encode(errors="replace"), request.state.holder.csrf.encode()):
        raise HTTPException(403, "This form did not come from this console. Load the page again.")


def new_routers() -> tuple[APIRouter, APIRouter]:
    """For pages, and for their forms."""
    shown = APIRouter(include_in_schema=False, default_response_class=HTMLResponse)
    return shown, APIRouter(include_in_schema=False, dependencies=[Depends(_check_csrf)])


router, forms = new_routers()


def page(request: Request, name: str, **values: Any) -> str:
    def link(**changes: Any) -> str:
        return "?" + urlencode({**request.query_params, "page": 1, **changes})

    return render(f"{name}.html", here=name, holder=request.state.holder, link=link, page_size=PAGE_SIZE, **values)


@router.get("/assets/{name}")
async def asset(name: Literal["style.css", "keys.js"]) -> Response:
    return Response((ASSETS / name).read_bytes(), media_type="text/css" if name.endswith("css") else "text/javascript")


@router.get("/")
async def audits(request: Request, history: Log) -> str:
    return page(request, "audits", audits=await audit_views.audits(history))


@router.get("/audits/{audit}")
async def audit(
    request: Request,
    history: Log,
    audit: Key,
    verdict: Verdict | Literal[""] = "",
    search: str = "",
    order: audit_views.Order = "eqs",
    number: Annotated[Page, Query(alias="page")] = 1,
) -> str:
    view, offset = await audit_views.audit(history, audit), (number - 1) * PAGE_SIZE
    total, rows = await audit_views.tasks(history, audit, verdict or None, search, order, offset, PAGE_SIZE)
    listing = {"rows": rows, "total": total, "number": number, "verdict": verdict, "search": search, "order": order}
    return page(request, "audit", audit=view, tally=await audit_views.tally(history, audit), **listing)


@router.get("/audits/{audit}/task")
async def task(request: Request, history: Log, audit: Key, id: str) -> str:
    report = await auditing.report_on(history.connection, audit, id)
    rulings = {ruled.finding: ruled for ruled in (await history.facts()).events(FindingRuled)}
    shown = {"task": await task_of(history.connection.bus, report.hash), "steps": await story(history, id, _TRAIL_OF)}
    return page(request, "task", audit=await audit_views.audit(history, audit), report=report, rulings=rulings, **shown)


@router.get("/inbox")
async def inbox(request: Request, history: Log, number: Annotated[Page, Query(alias="page")] = 1) -> str:
    facts = await history.facts()
    cards = sorted(facts.open_cards.items(), key=lambda each: (each[1].action != "revert", bool(each[1].blockers)))
    notice = request.app.state.notices.pop(request.state.holder.token, None)
    shown = cards[(number - 1) * PAGE_SIZE :][:PAGE_SIZE]
    counts = {"total": len(cards), "routine": len(curating.routine(facts.open_cards))}
    return page(request, "inbox", cards=shown, number=number, notice=notice, **counts)


@router.get("/tasks/latest")
async def latest_task(history: Log, id: str) -> Response:
    subject = await history.look_up(id)
    return RedirectResponse(f"/audits/{subject.audit_key}/task?{urlencode({'id': subject.task_id})}", 303)


@router.get("/scorecard")
async def scorecard(request: Request, history: Log, number: Annotated[Page, Query(alias="page")] = 1) -> str:
    scorecards, impacts = (
        await curating.scorecards(history, settle=False),
        (await history.facts()).events(ImpactMeasured),
    )
    shown = scorecards[::-1][(number - 1) * PAGE_SIZE :][:PAGE_SIZE]
    listing = {"scorecards": shown, "total": len(scorecards), "number": number}
    return page(request, "scorecard", impact=impacts[-1] if impacts else None, **listing)


@forms.post("/inbox")
async def decide(
    request: Request,
    history: Log,
    by: By,
    decision: Annotated[Literal["apply", "dismiss", "revert", "apply-all"], Form()],
    cards: Annotated[list[str], Form(default_factory=list)],
    reason: Annotated[str, Form()] = "",
) -> Response:
    if decision == "apply-all":
        decision, cards = "apply", curating.routine((await history.facts()).open_cards)
    refusals = await curating.decide(history, decision=decision, cards=cards, reason=reason, by=by)
    done = {"apply": "Applied", "dismiss": "Dismissed", "revert": "Reverted"}[decision]
    request.app.state.notices[request.state.holder.token] = done, len({*cards} - {*refusals}), refusals
    return RedirectResponse("/inbox", 303)


@forms.post("/audits/{audit}/repair")
async def repair(history: Log, audit: Key) -> Response:
    await history.connection.send(await curating.repair_request(history, audit, only=()))
    return RedirectResponse("/inbox", 303)


@forms.post("/findings/{finding}")
async def rule(history: Log, by: By, finding: str, ruling: Annotated[Literal["confirm", "reject"], Form()]) -> Response:
    await curating.rule(history, finding, ruling == "confirm", "", by)
    return await latest_task(history, finding)
