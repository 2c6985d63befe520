"""How much higher Pass@1 is on flagged tasks than on others of the same difficulty."""

from typing import Literal

from goldgate_contracts.base import Event, Record


class ImpactRequested(Event):
    author = "console"
    type: Literal["impact-requested"] = "impact-requested"
    flagged: tuple[str, ...]
    resolved: dict[str, tuple[str, ...]]
    """By model."""
    difficulty: dict[str, str]
    """By task. These are the tasks that are compared."""
    seed: int = 0


class ModelGap(Record):
    model: str
    gap_pp: float
    ci95_pp: tuple[float, float]


class ImpactMeasured(Event):
    """Keyed like its command. An association, not a cause."""

    author = "scorecard"
    type: Literal["impact-measured"] = "impact-measured"
    effect_pp: float
    permutation_p: float
    """One-sided, from flag sets drawn at random within each stratum."""
    permutations: int
    ci95_pp: tuple[float, float]
    """It treats the models as independent, which they are not."""
    i_squared: float
    tau_squared: float
    models: int
    models_positive: int
    sign_test_p: float
    tasks: int
    flagged: int
    gaps: tuple[ModelGap, ...]
