"""The attacker's settings."""

from pydantic import PositiveInt
from pydantic_settings import SettingsConfigDict

from goldgate_infra.settings import Settings


class AttackerSettings(Settings):
    """The attacker"""

    model_config = SettingsConfigDict(env_prefix="GOLDGATE_ATTACKER_")

    workers: PositiveInt = 4
    """How many model calls the attacker makes at once."""
