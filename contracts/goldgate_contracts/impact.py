"""How much higher Pass@1 is on flagged tasks than on others of the same difficulty."""

from typing import Literal

from goldgate_contracts.base import Event, Record


class ImpactRequested(Event):
    author = "console"
    type: Literal["impact-requested"] = "impact-requested"
    flagged: tuple[str, ...]
    resolved: dict[str, tuple[str, ...]]
    """For each model, the ids of the tasks that it solved."""
    difficulty: dict[str, str]
    """For each task, its level of difficulty. Only the tasks listed here are compared."""
    seed: int = 0


class ModelGap(Record):
    model: str
    gap_pp: float
    ci95_pp: tuple[float, float]


class ImpactMeasured(Event):
    """The measured gap, which shows an association and not a cause. It has the same key as its command."""

    author = "scorecard"
    type: Literal["impact-measured"] = "impact-measured"
    effect_pp: float
    permutation_p: float
    """The one-sided p-value, from shuffling the flags within each level of difficulty."""
    permutations: int
    ci95_pp: tuple[float, float]
    """The 95% interval, in percentage points. It treats the models as independent, which they are not."""
    i_squared: float
    tau_squared: float
    models: int
    models_positive: int
    sign_test_p: float
    tasks: int
    flagged: int
    gaps: tuple[ModelGap, ...]
