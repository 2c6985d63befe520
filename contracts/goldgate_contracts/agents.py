"""An agent as its owner declares it, and the edits that a card may make to it."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal, Self, TypeVar

from pydantic import Field

from goldgate_contracts.base import Event, Record
from goldgate_contracts.certification import GateSpec

ATTACKER, TEST_WRITER = "goldgate-attacker", "goldgate-test-writer"
MAX_SUMMARY_LENGTH = 420
RECURRENCE = {"eager": 1, "balanced": 2, "careful": 3}
"""By profile: in how many conversations a task type must appear before it gets a skill of its own."""


class Named(Record):
    kind: str
    name: str

    @property
    def label(self) -> str:
        return f"{self.kind} {self.name}"

    def depends_on(self, other: "Named") -> bool:
        return False


class Skill(Named):
    kind: Literal["skill"] = "skill"
    summary: str
    body: str = ""
    learned: bool = False
    overlays: str = ""
    """The platform skill that it corrects."""
    header: str = ""
    """The rest of its front matter, as YAML."""

    def depends_on(self, other: Named) -> bool:
        """It names the other."""
        text = f"{self.summary}\n{self.body}\n{self.overlays}"
        return not isinstance(other, Memory) and bool(re.search(rf"(?<![\w-]){re.escape(other.name)}(?![\w-])", text))


class Memory(Named):
    kind: Literal["memory"] = "memory"
    text: str


class Tool(Named):
    kind: Literal["tool"] = "tool"
    description: str = ""
    writes: bool = True
    parameters: tuple[str, ...] = ()
    gate: GateSpec | None = None
    """What stands for it in a rehearsal."""


class KnowledgeBase(Named):
    kind: Literal["knowledge base"] = "knowledge base"
    description: str = ""
    tool: str = ""
    """Each call to it is a query."""

    def depends_on(self, other: Named) -> bool:
        return other.label == f"tool {self.tool}"


class Alert(Named):
    kind: Literal["alert"] = "alert"
    description: str = ""


Part = Annotated[Skill | Memory | Tool | KnowledgeBase | Alert, Field(discriminator="kind")]
P = TypeVar("P", bound=Named)


class PartEdit(Record):
    """With no `before` it adds a part, and with no `after` it archives one."""

    before: Part | None = None
    after: Part | None = None

    @property
    def label(self) -> str:
        part = self.before or self.after
        return part.label if part else ""


class Case(Record):
    """One question of a battery."""

    task_type: str
    question: str
    expected: GateSpec | None = None
    """Prints what the answer must hold."""
    check: GateSpec | None = None
    """Must pass, with the answer as its artifact."""


class Agent(Record):
    name: str
    instructions: str = ""
    parts: tuple[Part, ...] = ()
    battery: tuple[Case, ...] = ()
    protected: tuple[str, ...] = ()
    platform: tuple[str, ...] = ()
    """Skills that are not the owner's."""
    deliberate: tuple[str, ...] = ()
    """Parts that the owner keeps on purpose."""
    model: str | None = None
    """What the agent itself runs on."""
    judge_model: str | None = None
    context_window: int | None = None
    trajectory_judges: bool = False
    learning: bool = False
    profile: Literal["eager", "balanced", "careful"] = "balanced"
    memory_or_skill: Literal["observe", "enforce"] = "observe"

    def its(self, kind: type[P]) -> list[P]:
        return [part for part in self.parts if isinstance(part, kind)]

    def part(self, label: str) -> Part | None:
        return next((part for part in self.parts if part.label == label), None)

    def edited(self, edits: Iterable[PartEdit]) -> Self:
        parts = {part.label: part for part in self.parts} | {edit.label: edit.after for edit in edits}
        return self.model_copy(update={"parts": tuple(filter(None, parts.values()))})

    def has_changed_under(self, edits: Iterable[PartEdit]) -> bool:
        return any(self.part(edit.label) != edit.before for edit in edits)

    def prompt(self, bodies: bool = False) -> str:
        """A summary in a list of skills reads as a label on a menu. So one that was learned stands as an order."""
        skills = self.its(Skill)
        orders = [
            f"- {skill.summary}" + f" (This prevails over the skill {skill.overlays}.)" * bool(skill.overlays)
            for skill in skills
            if skill.learned
        ]
        menu = [f"## {each.name}\n{each.body}" if bodies else f"- {each.name}: {each.summary}" for each in skills]
        sections = {
            "# Standing orders\nYour owner approved these. Follow each of them whenever it applies.": orders,
            "# What you know": [f"- {memory.text}" for memory in self.its(Memory)],
            "# Skills" + "\nOpen one when the task calls for it." * (not bodies): menu,
        }
        filled = ("\n".join([heading, *lines]) for heading, lines in sections.items() if lines)
        return "\n\n".join([self.instructions, *filled]).strip()


class AgentDeclared(Event):
    author = "console"
    type: Literal["agent-declared"] = "agent-declared"
    agent: Agent


Edit = PartEdit
"""The name under which `PartEdit` was released."""
