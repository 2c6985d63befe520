"""Reads the file that declares agents, and reads and writes skills, which are folders with a SKILL.md."""

import re
from collections import Counter
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import BaseModel, Field, ValidationError, model_validator

from goldgate.formats import output
from goldgate.formats.context import LoadContext
from goldgate.formats.fields import Id, Text, first_problem
from goldgate.formats.files import read_text, read_toml
from goldgate.formats.registry import Registry, Table
from goldgate.formats.rows import InputError
from goldgate_contracts.agents import Agent, Alert, Case, KnowledgeBase, Memory, Part, Skill, Tool
from goldgate_contracts.certification import GateSpec
from goldgate_contracts.conversations import GENERAL
from goldgate_infra.errors import GoldgateError

SKILL_FILE = "SKILL.md"
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_LEARNED = "goldgate-learned"
_OVERLAYS = "goldgate-overlays"


class _Described(Table):
    description: str = ""


class _Tool(_Described):
    writes: bool = True
    gate: str | None = None


class _KnowledgeBase(_Described):
    tool: str = ""


class _Case(Table):
    task_type: str = GENERAL
    question: Annotated[str, Field(min_length=1)]
    expected: str | None = None
    check: str | None = None
    params: dict[str, str] = {}

    @model_validator(mode="after")
    def _can_fail(self) -> Self:
        if not (self.expected or self.check):
            raise ValueError("needs the name of a gate in `expected` or in `check`")
        return self


class _Agent(Table):
    instructions: str = ""
    skills: list[str] = []
    platform_skills: list[str] = []
    protected: list[str] = []
    deliberate: list[str] = []
    tools: dict[str, _Tool] = {}
    memories: dict[str, str] = {}
    knowledge: dict[str, _KnowledgeBase] = {}
    alerts: dict[str, _Described] = {}
    battery: list[_Case] = []
    model: str | None = None
    judge_model: str | None = None
    context_window: Annotated[int, Field(gt=0)] | None = None
    trajectory_judges: bool = False
    learning: bool = False
    profile: Literal["eager", "balanced", "careful"] = "balanced"
    memory_or_skill: Literal["observe", "enforce"] = "observe"


class _File(BaseModel):
    agents: Annotated[dict[Id, _Agent], Field(min_length=1)]


class _FrontMatter(BaseModel, coerce_numbers_to_str=True):
    name: Annotated[str, Field(pattern=r"^\w[\w.-]{0,99}$")]
    description: Text
    metadata: dict[str, Any] | None = None


def load_agents(path: Path, context: LoadContext) -> list[Agent]:
    entries = read_toml(path, _File).agents
    registry = Registry(path, context)
    return [_agent(name, entry, path, registry) for name, entry in entries.items()]


def _agent(name: str, entry: _Agent, path: Path, registry: Registry) -> Agent:
    own_skills = _read_skills(path.parent, entry.skills)
    platform_skills = _read_skills(path.parent, entry.platform_skills)
    parts: list[Part] = [
        *own_skills,
        *platform_skills,
        *(Memory(name=key, text=text) for key, text in entry.memories.items()),
        *(_tool(key, tool, registry) for key, tool in entry.tools.items()),
        *(
            KnowledgeBase(name=key, description=base.description, tool=base.tool)
            for key, base in entry.knowledge.items()
        ),
        *(Alert(name=key, description=alert.description) for key, alert in entry.alerts.items()),
    ]
    for label, times in Counter(part.label for part in parts).items():
        if times > 1:
            raise InputError(str(path), f"the agent {name} has the {label} {times} times")
    return Agent(
        name=name,
        instructions=entry.instructions,
        parts=tuple(parts),
        battery=tuple(_case(case, registry) for case in entry.battery),
        protected=tuple(entry.protected),
        platform=tuple(skill.name for skill in platform_skills),
        deliberate=tuple(entry.deliberate),
        model=entry.model,
        judge_model=entry.judge_model,
        context_window=entry.context_window,
        trajectory_judges=entry.trajectory_judges,
        learning=entry.learning,
        profile=entry.profile,
        memory_or_skill=entry.memory_or_skill,
    )


def _tool(name: str, entry: _Tool, registry: Registry) -> Tool:
    parameters = registry.required_parameters(entry.gate) if entry.gate else []
    gate = registry.gate(entry.gate, dict.fromkeys(parameters, "")) if entry.gate else None
    return Tool(name=name, description=entry.description, writes=entry.writes, parameters=tuple(parameters), gate=gate)


def _case(entry: _Case, registry: Registry) -> Case:
    def gate(name: str | None) -> GateSpec | None:
        if not name:
            return None
        required = registry.required_parameters(name)
        return registry.gate(name, {key: value for key, value in entry.params.items() if key in required})

    return Case(
        task_type=entry.task_type, question=entry.question, expected=gate(entry.expected), check=gate(entry.check)
    )


def _read_skills(base: Path, places: list[str]) -> list[Skill]:
    """Read the skills at each place, which is one skill's folder or a folder of such folders."""
    skills: list[Skill] = []
    for place in places:
        folder = base / Path(place).expanduser()
        if not folder.is_dir():
            raise InputError(str(folder), "is not a folder of skills")
        files = sorted(folder.glob(SKILL_FILE)) or sorted(folder.glob(f"*/{SKILL_FILE}"))
        skills += map(read_skill, files)
    return skills


def read_skill(path: Path) -> Skill:
    found = _FRONT_MATTER.match(read_text(path))
    if not found:
        raise InputError(str(path), "must start with a `name` and a `description`, between two lines of ---")
    try:
        fields = {"name": path.parent.resolve().name} | dict(yaml.safe_load(found[1]) or {})
        header = _FrontMatter.model_validate(fields)
    except ValidationError as error:
        raise InputError(str(path), first_problem(error)) from None
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        raise InputError(str(path), f"its front matter is not a YAML mapping: {' '.join(str(error).split())}") from None
    metadata = header.metadata or {}
    learned = metadata.pop(_LEARNED, None)
    overlays = metadata.pop(_OVERLAYS, "")
    rest = {name: value for name, value in fields.items() if name not in _FrontMatter.model_fields}
    if metadata:
        rest["metadata"] = metadata
    return Skill(
        name=header.name,
        summary=" ".join(header.description.split()),
        body=found[2].strip(),
        learned=bool(learned),
        overlays=overlays if isinstance(overlays, str) else "",
        header=_as_yaml(rest) if rest else "",
    )


def skill_text(skill: Skill) -> str:
    fields: dict[str, Any] = {"name": skill.name, "description": skill.summary}
    fields |= yaml.safe_load(skill.header) or {}
    if skill.learned:
        fields["metadata"] = fields.get("metadata", {}) | {_LEARNED: "yes"}
    if skill.overlays:
        fields["metadata"] = fields.get("metadata", {}) | {_OVERLAYS: skill.overlays}
    return f"---\n{_as_yaml(fields)}---\n\n{skill.body}\n"


def export_agent(agent: Agent, folder: Path) -> None:
    """Write the agent's instructions as AGENTS.md, with its skills beside them."""
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise GoldgateError(f"{folder} would be replaced. Name a new folder, or an empty one.")
    files = {f"skills/{skill.name}/{SKILL_FILE}": skill_text(skill) for skill in agent.its(Skill)}
    files["AGENTS.md"] = f"{agent.prompt()}\n"
    with output.replacing(folder) as draft:
        for name, text in files.items():
            (draft / name).parent.mkdir(parents=True, exist_ok=True)
            (draft / name).write_text(text, encoding="utf-8")


def _as_yaml(fields: dict[str, Any]) -> str:
    return str(yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=10_000))
