"""The judge's settings."""

from pydantic import PositiveInt
from pydantic_settings import SettingsConfigDict

from goldgate_infra.settings import Settings


class JudgeSettings(Settings):
    """The judge"""

    model_config = SettingsConfigDict(env_prefix="GOLDGATE_JUDGE_")

    workers: PositiveInt = 4
    """How many model calls the judge makes at once."""
    revision: str = ""
    """Any new value has everything judged again once. Nothing is executed again."""
