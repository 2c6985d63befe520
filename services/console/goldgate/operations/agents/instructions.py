"""Adds what the owner has taught an agent to each request that goldgate makes in that agent's name."""

from goldgate.log.connection import Connection
from goldgate_contracts.agents import ATTACKER, TEST_WRITER
from goldgate_contracts.certification import Soul
from goldgate_contracts.models import ModelSettings


async def with_learned_instructions(connection: Connection, models: ModelSettings | None) -> ModelSettings | None:
    if not models:
        return None
    attacker_prompt, writer_prompt = await _prompts_of(connection, ATTACKER, TEST_WRITER)
    return models.model_copy(update={"attacker_orders": attacker_prompt, "writer_orders": writer_prompt})


async def with_learned_skills(connection: Connection, soul: Soul) -> Soul:
    """Give a soul what the agent of the same name has learned."""
    [prompt] = await _prompts_of(connection, soul.name)
    return soul.model_copy(update={"skills": (*soul.skills, prompt)}) if prompt else soul


async def _prompts_of(connection: Connection, *agents: str) -> list[str]:
    """Return each agent's prompt with its skills in full, because these agents have no tool that opens a skill."""
    from goldgate.log.history import History  # SQL is slow to import, and an audit without a model never needs it.
    from goldgate_infra.agents import agent_histories

    histories = agent_histories(await History(connection).facts())
    return [histories[name].agent.prompt(bodies=True) if name in histories else "" for name in agents]
