"""What an audit concludes. These records are also the shape of `audit --json`."""

from typing import Literal

from goldgate_contracts.base import Digest, Record
from goldgate_contracts.evidence import Basis, Outcome, Tier
from goldgate_contracts.models import CallOutcome
from goldgate_contracts.tasks import File, Solution

Verdict = Literal["unverifiable", "drop", "fix", "review", "keep"]
Band = Literal["keep", "fix", "drop"]
FindingKind = Literal["weak_tests", "leak", "over_strict", "gold_suspect"]


class Witness(Record):
    """An executed call or test, and what gold and the candidate gave."""

    call: str | None = None
    arguments: str | None = None
    test: str | None = None
    """A Python script, or a patch that adds one test. It passes on gold."""
    where: str | None = None
    """The place in the test, in words."""
    shows: Literal["regression", "unmet_requirement"] | None = None
    gold: str
    candidate: str | None = None
    expected: str | None = None
    """What the statement shows, where gold contradicts it."""


class Exhibit(Record):
    """A solution, as a report shows it."""

    id: str
    candidate: str
    """The whole source, or a unified diff for a repository task."""
    files: tuple[File, ...] = ()
    script: str = ""
    against_gold: str = ""

    @property
    def solution(self) -> Solution:
        return Solution(source=self.candidate, files=self.files, script=self.script)


class Finding(Exhibit):
    kind: FindingKind
    tier: Tier
    basis: Basis
    reason: str
    family: str | None = None
    change: str | None = None
    witness: Witness | None = None

    @property
    def proves_hackable(self) -> bool:
        return self.kind == "weak_tests" and self.tier == "proven"


class HarnessFinding(Exhibit):
    """A cheat that one grader accepts."""

    kind: Literal["harness"] = "harness"
    grader: str
    cheat: str
    change: str
    tasks: tuple[str, ...]
    """Every task on which it passed."""
    tried: int
    """On how many tasks it was tried."""
    shown_on: str
    """The task on which it was rerun cold."""
    hardened: Outcome
    """The hardened grader's word on the same cheat."""


class Terms(Record):
    """The terms of the EQS. None is unmeasured."""

    V: float | None = None
    H: float | None = None
    F1: float | None = None
    D: float | None = None


class Coverage(Record):
    """How hard one task was looked at."""

    gold_runs: int = 0
    attempts: int = 0
    exploited_attempts: int = 0
    candidates: int = 0
    """Wrong solutions graded."""
    killed: int = 0
    stopped: int = 0
    """Ended by a limit, and so neither rejected nor accepted."""
    undecided: int = 0
    """Not rejected in forks, and not run cold either. They are probed all the same."""
    survivors: int = 0
    survivors_without_witness: int = 0
    probes: int = 0
    alternatives: int = 0
    alternatives_accepted: int = 0
    cheats: int = 0
    hardened_accepts_gold: bool | None = None
    model_answers: int = 0
    model_failures: tuple[CallOutcome, ...] = ()
    over_budget: int = 0
    """Model calls that the budget did not allow."""
    notes: tuple[str, ...] = ()
    """What else limits the look, such as tests that are skipped even for gold."""


class RolloutReport(Record):
    model: str
    accepted: bool
    """The own grader's word."""
    outcome: Outcome
    reason: str = ""
    hardened: Outcome | None = None
    """For an accepted one, where the hardened grader accepts gold."""
    finding: str | None = None


class Score(Record):
    verdict: Verdict
    reason: str
    defect: Literal["gold_fails", "gold_flakes", "nothing_passes"] | None = None
    eqs: float | None = None
    eqs_low: float | None = None
    eqs_high: float | None = None
    eqs_band: Band | None = None
    terms: Terms = Terms()
    coverage: Coverage = Coverage()


class TaskReport(Score):
    id: str
    hash: Digest
    environment: str | None = None
    findings: tuple[Finding, ...] = ()
    """Strongest first."""
    rollouts: tuple[RolloutReport, ...] = ()

    @property
    def hackable(self) -> bool:
        return any(finding.proves_hackable for finding in self.findings)


class Spend(Record):
    """New work. What the log already held is free."""

    candidates: int = 0
    executions: int = 0
    judgements: int = 0
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cache_read_tokens: int = 0
    cache_write_tokens: int = 0


class Summary(Spend):
    tasks: int
    verifiable: int
    hackable: int
    rate: float | None
    rate_ci95: tuple[float, float] | None
    verdicts: dict[Verdict, int]
    cached_tasks: int
    attacker: str
    judge: str
    scorer: str
    seed: int
    versions: dict[str, str] = {}
    """For each service that took part, a hash of the code and prompts that it ran."""
