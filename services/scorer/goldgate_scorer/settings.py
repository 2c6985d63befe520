"""The scorer's settings."""

from pydantic import Field, PositiveInt
from pydantic_settings import SettingsConfigDict

from goldgate_infra.settings import Settings


class ScorerSettings(Settings):
    """The scorer"""

    model_config = SettingsConfigDict(env_prefix="GOLDGATE_SCORER_")

    window: PositiveInt = 16
    """How many tasks of one command are worked on at once."""
    webhook: str | None = Field(default=None, repr=False)
    """An address to which each escalated certification is posted."""
