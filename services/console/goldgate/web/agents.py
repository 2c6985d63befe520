"""The API and the pages for agents."""

import os
from datetime import UTC, datetime
from typing import Annotated, Any

from fastapi import Form, Query, Request
from fastapi.responses import RedirectResponse, Response
from pydantic import Field

from goldgate.formats.conversations import source_of
from goldgate.formats.fields import Text
from goldgate.operations.agents import learning, observing, scoring
from goldgate.presentation.terminal.agents import TERMS, standing
from goldgate.web import api, pages
from goldgate.web.api import Body, Key, Log
from goldgate.web.pages import PAGE_SIZE, Page, page
from goldgate_contracts.conversations import ConversationSubmitted
from goldgate_contracts.models import ModelSettings
from goldgate_infra.agents import AgentHistory, agent_histories
from goldgate_infra.facts import Facts

routes = api.new_router()
screens, forms = pages.new_routers()


class NewConversations(Body):
    conversations: list[Any]
    """Rows as `agents observe` reads them."""


class NewScoring(Body):
    agent: Text
    model: Text | None = None
    budget: int | None = None
    days: Annotated[int, Field(ge=1)] | None = None


class NewLesson(Body):
    agent: Text
    conversation: Text
    model: Text
    budget: int | None = None


def _so_far(facts: Facts, agent_history: AgentHistory) -> scoring.AgentScore:
    return scoring.summed(
        agent_history.agent.name, agent_history.conversations, observing.malformed_of(facts, agent_history)
    )


def _named(facts: Facts, name: str) -> AgentHistory:
    if name not in agent_histories(facts):
        raise LookupError(f"There is no agent {name}.")
    return agent_histories(facts)[name]


@routes.post("/conversations")
async def observe(body: NewConversations, history: Log) -> dict[str, Any]:
    return (await observing.observe(history, [source_of(body.conversations)]))._asdict()


@routes.get("/agents")
async def list_agents(history: Log) -> list[dict[str, Any]]:
    """With the scores of what has been judged so far."""
    facts = await history.facts()
    return [_so_far(facts, each).model_dump(exclude={"conversations"}) for each in agent_histories(facts).values()]


@routes.get("/agent")
async def read_agent(name: str, history: Log) -> dict[str, Any]:
    """With its applied cards. `prompt` is what to give its model."""
    agent_history = _named(facts := await history.facts(), name)
    leads = [lead._asdict() for lead in learning.leads(facts, agent_history, datetime.now(UTC))]
    derived = {
        "prompt": agent_history.agent.prompt(),
        "leads": leads,
        "readiness": learning.readiness(facts, name)._asdict(),
    }
    return agent_history.agent.model_dump() | derived


@routes.post("/scorings")
async def score(body: NewScoring, history: Log) -> scoring.AgentScore:
    return (await scoring.score(history, body.agent, body.model, None, body.budget, body.days))[0]


@routes.post("/lessons")
async def learn(body: NewLesson, history: Log) -> dict[str, Any]:
    models = ModelSettings(model=body.model, judge_model=body.model, budget=body.budget)
    learned, card = await learning.learn(history, body.agent, body.conversation, models)
    return {"card": card} | learned.model_dump(exclude={"type"})


@screens.get("/agents")
async def agents(request: Request, history: Log) -> str:
    facts = await history.facts()
    return page(request, "agents", scores=[_so_far(facts, each) for _, each in sorted(agent_histories(facts).items())])


@screens.get("/agent")
async def agent(request: Request, history: Log, name: str, number: Annotated[Page, Query(alias="page")] = 1) -> str:
    agent_history = _named(facts := await history.facts(), name)
    return page(
        request,
        "agent",
        agent=agent_history.agent,
        score=_so_far(facts, agent_history),
        rows=agent_history.conversations[::-1][(number - 1) * PAGE_SIZE :][:PAGE_SIZE],
        number=number,
        leads=learning.leads(facts, agent_history, datetime.now(UTC)),
        readiness=learning.readiness(facts, name),
        model=os.environ.get("GOLDGATE_MODEL", ""),
        standing=standing,
        TERMS=TERMS,
    )


@screens.get("/conversations/{key}")
async def conversation(request: Request, history: Log, key: Key) -> str:
    """As it now stands, if it has grown."""
    bus = history.connection.bus
    asked = (await bus.get(ConversationSubmitted, key)).event.conversation
    agent_history = _named(await history.facts(), asked.agent)
    if not (seen := next((each for each in agent_history.conversations if each.id == asked.id), None)):
        raise LookupError("This conversation has not been examined yet.")
    messages = (await bus.get(ConversationSubmitted, seen.conversation)).event.conversation.messages
    return page(request, "conversation", seen=seen, messages=messages, TERMS=TERMS)


@forms.post("/lessons")
async def learn_from(
    request: Request, history: Log, agent: str, conversation: str, model: Annotated[str, Form()] = ""
) -> Response:
    """The names come in the address, since a form's field would not carry control characters intact."""
    models = ModelSettings(model=model, judge_model=model) if model else None
    learned, card = await learning.learn(history, agent, conversation, models)
    if not card:
        why = "; ".join(learned.lesson.notes) or learned.lesson.reason
        request.app.state.notices[request.state.holder.token] = "Drafted", 0, {conversation: why}
    return RedirectResponse(f"/inbox#{card or ''}", 303)
