"""`agents observe`, `score`, `learn` and `skills`."""

from argparse import Namespace
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from datetime import UTC, datetime
from pathlib import Path

from goldgate.commands import model_settings
from goldgate.formats import output
from goldgate.formats.agents import load_agents
from goldgate.formats.context import LoadContext
from goldgate.formats.conversations import files_in, read_source
from goldgate.log.connection import connect, connect_to_existing
from goldgate.log.history import History
from goldgate.operations.agents import learning, observing, scoring
from goldgate.presentation.terminal import agents, cards
from goldgate.presentation.terminal.screen import Screen
from goldgate_infra.agents import MONTH

DEFAULT_FILE = Path("agents.toml")


async def observe(options: Namespace, screen: Screen) -> int:
    sources = [read_source(path, options.agent) for path in files_in(options.paths)]
    async with _declared(options, *options.paths, may_start=True) as history:
        observed = await observing.observe(history, sources)
    output.write_json(options.json, observed._asdict())
    agents.print_observed(screen, observed)
    return 0


async def score(options: Namespace, screen: Screen) -> int:
    settings = {name: getattr(options, name) for name in ("model", "judge_model", "budget", "days")}
    async with _declared(options) as history:
        scored, finished = await scoring.score(history, options.agent, **settings)
    output.write_json(options.json, scored.model_dump(mode="json"))
    agents.print_score(screen, scored, finished)
    return 0


async def learn(options: Namespace, screen: Screen) -> int:
    async with _declared(options) as history:
        agent_history, now = await observing.agent_history_of(history, options.agent), datetime.now(UTC)
        learning.check_is_on(agent_history.agent)
        if options.conversation is None:
            facts = await history.facts()
            leads, readiness = learning.leads(facts, agent_history, now), learning.readiness(facts, options.agent)
            output.write_json(
                options.json, {"leads": [each._asdict() for each in leads], "readiness": readiness._asdict()}
            )
            agents.print_leads(screen, options.agent, leads, len(agent_history.between(now - MONTH)), readiness)
            return 0
        learned, card = await learning.learn(
            history, options.agent, options.conversation, model_settings(options), options.sandbox
        )
        facts = await history.facts()
    output.write_json(options.json, {"card": card} | learned.model_dump(mode="json", exclude={"type"}))
    if card:
        cards.print_card(screen, card, facts.cards[card], in_full=True)
    agents.print_learned(
        screen, learned, card, has_baseline=bool(agent_history.mean(learned.task_type, now - MONTH).samples)
    )
    return 0


async def skills(options: Namespace, screen: Screen) -> int:
    async with _declared(options) as history:
        agent = (await observing.agent_history_of(history, options.agent)).agent
    output.write_json(options.json, agent.model_dump(mode="json") | {"prompt": agent.prompt()})
    if options.export:
        learning.export(agent, options.export)
    agents.print_skills(screen, agent, options.export)
    return 0


@asynccontextmanager
async def _declared(options: Namespace, *inputs: Path, may_start: bool = False) -> AsyncIterator[History]:
    """Every one of these commands first brings the log up to date with the agents' file."""
    file, context = options.agents or (DEFAULT_FILE if DEFAULT_FILE.exists() else None), LoadContext()
    declared = load_agents(file, context) if file else []
    output.check_writable(options.json, [file, *inputs])
    async with (connect if may_start or declared else connect_to_existing)(options.data_dir) as connection:
        await connection.submit_archives(context.archives)
        await observing.declare(history := History(connection), declared)
        yield history
