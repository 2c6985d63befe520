"""An agent as its owner declares it, and the edits that a card may make to it."""

import re
from collections.abc import Iterable
from typing import Annotated, Literal, Self, TypeVar

from pydantic import Field

from goldgate_contracts.base import Event, Record
from goldgate_contracts.certification import GateSpec

ATTACKER = "goldgate-attacker"
TEST_WRITER = "goldgate-test-writer"
MAX_SUMMARY_LENGTH = 420
RECURRENCE = {"eager": 1, "balanced": 2, "careful": 3}
"""For each profile, in how many conversations a task type must appear before it gets a skill of its own."""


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
    """The name of the platform skill that this one corrects."""
    header: str = ""
    """The rest of the skill file's front matter, as YAML."""

    def depends_on(self, other: Named) -> bool:
        """A skill depends on any part, other than a memory, that its text names."""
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
    """The certification gate that runs in place of the tool in a rehearsal."""


class KnowledgeBase(Named):
    kind: Literal["knowledge base"] = "knowledge base"
    description: str = ""
    tool: str = ""
    """The tool whose calls count as queries to this knowledge base."""

    def depends_on(self, other: Named) -> bool:
        return other.label == f"tool {self.tool}"


class Alert(Named):
    kind: Literal["alert"] = "alert"
    description: str = ""


Part = Annotated[Skill | Memory | Tool | KnowledgeBase | Alert, Field(discriminator="kind")]
P = TypeVar("P", bound=Named)


class PartEdit(Record):
    """A change to one part of an agent. With no `before` it adds the part, and with no `after` it archives it."""

    before: Part | None = None
    after: Part | None = None

    @property
    def label(self) -> str:
        part = self.before or self.after
        return part.label if part else ""


class Case(Record):
    """One question of the battery that an agent answers in a rehearsal."""

    task_type: str
    question: str
    expected: GateSpec | None = None
    """A certification gate that prints what the answer must hold."""
    check: GateSpec | None = None
    """A certification gate that must pass, with the answer as its artifact."""


class Agent(Record):
    name: str
    instructions: str = ""
    parts: tuple[Part, ...] = ()
    battery: tuple[Case, ...] = ()
    protected: tuple[str, ...] = ()
    platform: tuple[str, ...] = ()
    """The skills that the platform provides, which the owner cannot edit."""
    deliberate: tuple[str, ...] = ()
    """The parts that the owner keeps on purpose."""
    model: str | None = None
    """The model that the agent itself runs on."""
    judge_model: str | None = None
    context_window: int | None = None
    trajectory_judges: bool = False
    learning: bool = False
    profile: Literal["eager", "balanced", "careful"] = "balanced"
    memory_or_skill: Literal["observe", "enforce"] = "observe"

    def its(self, kind: type[P]) -> list[P]:
        """Return the agent's parts of one class."""
        return [part for part in self.parts if isinstance(part, kind)]

    def part(self, label: str) -> Part | None:
        return next((part for part in self.parts if part.label == label), None)

    def edited(self, edits: Iterable[PartEdit]) -> Self:
        parts = {part.label: part for part in self.parts} | {edit.label: edit.after for edit in edits}
        return self.model_copy(update={"parts": tuple(filter(None, parts.values()))})

    def has_changed_under(self, edits: Iterable[PartEdit]) -> bool:
        """Return whether any part differs from what it was when the edits were drafted."""
        return any(self.part(edit.label) != edit.before for edit in edits)

    def prompt(self, bodies: bool = False) -> str:
        """Return the agent's system prompt, with the skills' bodies if asked.

        A model treats a list of skills as optional, so each learned skill is also given as a standing order.
        """
        skills = self.its(Skill)
        orders = [_standing_order(skill) for skill in skills if skill.learned]
        if bodies:
            skills_heading = "# Skills"
            skill_entries = [f"## {skill.name}\n{skill.body}" for skill in skills]
        else:
            skills_heading = "# Skills\nOpen one when the task calls for it."
            skill_entries = [f"- {skill.name}: {skill.summary}" for skill in skills]
        sections = {
            "# Standing orders\nYour owner approved these. Follow each of them whenever it applies.": orders,
            "# What you know": [f"- {memory.text}" for memory in self.its(Memory)],
            skills_heading: skill_entries,
        }
        filled = ("\n".join([heading, *lines]) for heading, lines in sections.items() if lines)
        return "\n\n".join([self.instructions, *filled]).strip()


def _standing_order(skill: Skill) -> str:
    if skill.overlays:
        return f"- {skill.summary} (This prevails over the skill {skill.overlays}.)"
    return f"- {skill.summary}"


class AgentDeclared(Event):
    author = "console"
    type: Literal["agent-declared"] = "agent-declared"
    agent: Agent


Edit = PartEdit
"""The name under which `PartEdit` was released."""
