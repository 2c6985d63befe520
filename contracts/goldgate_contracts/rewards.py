"""Rewards for a training run. They go to the sandbox-gates by request and reply, and only their totals are logged."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from goldgate_contracts.base import Digest, Event, Record
from goldgate_contracts.tasks import SandboxName, Solution

REWARDS = "goldgate.rewards.v1"
ROLL_CALL = f"{REWARDS}.roll-call"
"""Every sandbox-gate answers an empty request to this subject with `GatePresent`."""
GRADING = f"{REWARDS}.grade"
"""With a sandbox-gate's id after it, this is the subject of a `RewardRequest`."""
REPLY_SECONDS = 1
"""A sandbox-gate replies within this time, if only to say that it has not finished."""
MAX_SECONDS = 86_400

SAMPLES = "goldgate.samples.v1"
"""With a key for the task after it, this is the subject of a `Rollout` that earned the reward."""
SAMPLES_FOR_EACH_TASK = 32
MAX_SAMPLES = 100_000
MAX_SAMPLE_BYTES = 32 * 1024

Reason = Literal["passed", "wrong answer", "time-out", "no code", "cheat", "unsupported"]
"""Why a completion got its reward.

- wrong answer: it fails a test, crashes, does not compile or apply, or uses too much memory or output.
- cheat: the task's own grader would have been fooled by it.
- unsupported: it imports a library that the task's environment lacks, or is in a language that goldgate does not run.
"""


class Grade(Record):
    reward: float
    reason: Reason
    detail: str = ""
    """What went wrong, in a line. It can quote a test, so it is not for the policy's eyes."""


class RewardTerms(Record):
    """How a training run wants its completions graded."""

    partial: bool = False
    """Whether a solution that fails earns the share of the tests that it passes."""
    seconds: Annotated[float, Field(gt=0, le=MAX_SECONDS)] | None = None
    """The time that a solution may take, in place of the usual limit."""
    sandbox: SandboxName | None = None


class Attempt(Record):
    task: Digest
    solution: Solution | Digest
    """A solution that is too long for a message is on the log, as the one rollout under this key."""


class RewardRequest(Record):
    """Sending it again is harmless, because a sandbox-gate grades equal attempts once."""

    attempts: tuple[Attempt, ...]
    terms: RewardTerms = RewardTerms()
    quick: bool = True
    """Whether to put off each attempt that is slow, so that it holds up no other."""
    waited: float = 0
    """The seconds for which the caller has waited already."""


class NoGrade(Record):
    why: Literal["slow", "refused", "failed"]
    """A slow attempt is to be sent again alone. A refusal is final, and a failure is goldgate's and worth a retry."""
    message: str = ""


class RewardReply(Record):
    results: tuple[Grade | NoGrade, ...] | None
    """There is one for each attempt. None means that the work goes on, and that the request is to be sent again."""


class GatePresent(Record):
    gate: str
    workers: int


class RewardsGiven(Event):
    """The totals of one sandbox-gate over an interval in which it gave any reward."""

    author = "sandbox-gate"
    type: Literal["rewards-given"] = "rewards-given"
    gate: str
    since: datetime
    completions: int
    graded: int
    """How many of them were new. The others were equal to an earlier one."""
    reward: float
    """The sum of the rewards."""
    reasons: dict[Reason, int]
    failures: int
    """How often a task was refused, or grading failed."""
