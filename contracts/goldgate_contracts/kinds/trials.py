"""What happens in one run of a terminal task, which Harbor calls a trial."""

from typing import Literal

from goldgate_contracts.base import Digest, Record
from goldgate_contracts.kinds.machines import MAIN, Healthcheck

VERIFIER_SECONDS = 600


class Phase(Record):
    """Says how a command runs."""

    user: str | None = None
    """None means the container's own user."""
    env: dict[str, str] = {}
    seconds: float | None = None
    network: bool | None = None
    """Whether the task gives it the network, which the owner must grant too. None means as the solver has it."""


class Hook(Record):
    """A command that runs after the solution and before the verifier. Its failure is ignored."""

    command: str
    service: str = MAIN
    user: str | None = None
    seconds: float = 60


class TrialArtifact(Record):
    """A file or a folder that is copied to the same path on a separate verifier's machine."""

    source: str
    service: str = MAIN
    exclude: tuple[str, ...] = ()


class Step(Record):
    name: str = ""
    """This is empty in a task that has no steps."""
    files: Digest | None = None
    """An archive that is unpacked in the working folder before the step."""
    has_setup: bool = False
    """Whether `files` has a setup.sh, which is then run."""
    healthcheck: Healthcheck | None = None
    agent: Phase = Phase()
    solution_env: dict[str, str] = {}
    """Variables that go with the solution folder. No other solution gets them."""
    solution: Digest | None = None
    """The archive of the solution folder. The last step's is the task's `solution_archive`."""
    hooks: tuple[Hook, ...] = ()
    verifier: Phase = Phase(seconds=VERIFIER_SECONDS)
    tests: Digest | None = None
    """The archive of the tests. The last step's is the task's `test_archive`."""
    machine: int = 0
    """Where the verifier runs, as a position in the environment's `machines`. The first is the solution's own."""
    artifacts: tuple[TrialArtifact, ...] = ()
    tests_in_image: Literal["built", "prebuilt"] | None = None
    """Set if a separate verifier's image has its tests already, and says whether it is built from their folder."""
    min_rewards: dict[str, float] = {}
    """If the step earns less than any of these, the later steps do not count."""


class TrialPlan(Record):
    steps: tuple[Step, ...] = (Step(),)
    reward_of: Literal["mean", "final"] = "mean"
    """How the steps' rewards make the trial's."""
    healthcheck: Healthcheck | None = None
    network: bool | None = None
    """Whether the task gives its machine the network between the phases. None means as the solver has it."""
    refusal: str = ""
    """Why the task cannot be read or run, if so. The rest of such a task is empty."""
