"""Reads what the owner's training runs and evaluations wrote: the files of `--rollouts` and `--pass-rates`."""

from goldgate.formats.rollouts.loading import LoadedRollouts, load_rollouts, load_rollouts_in_order
from goldgate.formats.rollouts.pass_rates import load_pass_rates
from goldgate.formats.rollouts.remarks import Remarks

__all__ = ["LoadedRollouts", "Remarks", "load_pass_rates", "load_rollouts", "load_rollouts_in_order"]
