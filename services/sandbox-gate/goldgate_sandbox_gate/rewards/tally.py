"""Counts the rewards that are given, for the log and for Prometheus."""

import logging
from collections import Counter
from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from typing import TYPE_CHECKING, NamedTuple, get_args

from goldgate_contracts.rewards import Grade, NoGrade, Reason, RewardsGiven

if TYPE_CHECKING:
    import prometheus_client

_BUCKETS = (0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60, 300, 1800)

log = logging.getLogger(__name__)


class _Metrics(NamedTuple):
    rewards: "prometheus_client.Counter"
    failures: "prometheus_client.Counter"
    seconds: "prometheus_client.Histogram"


@cache
def _metrics() -> _Metrics:
    """The import waits for the first reward, since most sandbox-gates that a command starts never give one."""
    import prometheus_client as prometheus

    rewards = prometheus.Counter("goldgate_rewards", "Completions that got a reward, which may be 0.", ["reason"])
    for reason in get_args(Reason):
        rewards.labels(reason)
    return _Metrics(
        rewards,
        prometheus.Counter("goldgate_reward_failures", "Completions that could not be graded.", ["why"]),
        prometheus.Histogram(
            "goldgate_reward_seconds", "How long a completion waited for its reward.", buckets=_BUCKETS
        ),
    )


def serve_metrics(port: int) -> None:
    """A local stack has no `/metrics` of its own. A port that is taken must not stop the rewards."""
    import prometheus_client as prometheus

    _metrics()
    try:
        prometheus.start_http_server(port, "127.0.0.1")
    except OSError as error:
        log.error("Cannot serve the metrics on port %d: %s", port, error)


class Tally:
    """The totals since it was made."""

    def __init__(self) -> None:
        self.graded = 0
        self._since = datetime.now(UTC)
        self._reasons = Counter[Reason]()
        self._reward = 0.0
        self._failures = 0

    def add(self, results: Sequence[Grade | NoGrade], seconds: float) -> None:
        metrics = _metrics()
        for result in results:
            if isinstance(result, Grade):
                self._reasons[result.reason] += 1
                self._reward += result.reward
                metrics.rewards.labels(result.reason).inc()
                metrics.seconds.observe(seconds)
            elif result.why != "slow":
                self._failures += 1
                metrics.failures.labels(result.why).inc()

    def summary(self, gate: str) -> RewardsGiven | None:
        if not (self._reasons or self._failures or self.graded):
            return None
        return RewardsGiven(
            gate=gate,
            since=self._since,
            completions=self._reasons.total(),
            graded=self.graded,
            reward=self._reward,
            reasons=self._reasons,
            failures=self._failures,
        )
