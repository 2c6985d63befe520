"""What the owner has taught an agent goes into each request that goldgate makes in its name."""

from goldgate.log.connection import Connection
from goldgate_contracts.agents import ATTACKER, TEST_WRITER
from goldgate_contracts.certification import Soul
from goldgate_contracts.models import ModelSettings


async def taught(connection: Connection, models: ModelSettings | None) -> ModelSettings | None:
    if not models:
        return None
    attacker, writer = await _orders(connection, ATTACKER, TEST_WRITER)
    return models.model_copy(update={"attacker_orders": attacker, "writer_orders": writer})


async def taught_soul(connection: Connection, soul: Soul | None) -> Soul | None:
    """A soul is the agent of the same name."""
    return soul and soul.model_copy(
        update={"skills": (*soul.skills, *filter(None, await _orders(connection, soul.name)))}
    )


async def _orders(connection: Connection, *names: str) -> list[str]:
    """None of these can open a skill, so each gets the bodies too."""
    from goldgate.log.history import History  # SQL is slow to import, and an audit without a model never needs it.
    from goldgate_infra.agents import agent_histories

    known = agent_histories(await History(connection).facts())
    return [known[name].agent.prompt(bodies=True) if name in known else "" for name in names]
