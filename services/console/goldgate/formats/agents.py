"""The file that declares agents, and skills as folders with a SKILL.md."""

import re
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import yaml
from pydantic import BaseModel, Field, ValidationError, model_validator

from goldgate.formats.context import LoadContext
from goldgate.formats.fields import Id, Text, first_problem
from goldgate.formats.files import read_text, read_toml
from goldgate.formats.registry import Registry, Table
from goldgate.formats.rows import InputError
from goldgate_contracts.agents import Agent, Alert, Case, KnowledgeBase, Memory, Part, Skill, Tool
from goldgate_contracts.conversations import GENERAL

SKILL_FILE = "SKILL.md"
_FRONT_MATTER = re.compile(r"\s*---[ \t]*\n(.*?)^---[ \t]*$(.*)", re.DOTALL | re.MULTILINE)
_LEARNED, _OVERLAYS = "goldgate-learned", "goldgate-overlays"


class _Described(Table):
    description: str = ""


class _Tool(_Described):
    writes: bool = True
    gate: str | None = None


class _Base(_Described):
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
    knowledge: dict[str, _Base] = {}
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


class _Header(BaseModel, coerce_numbers_to_str=True):
    name: Annotated[str, Field(pattern=r"^\w[\w.-]{0,99}$")]
    description: Text
    metadata: dict[str, Any] | None = None


def load_agents(path: Path, context: LoadContext) -> list[Agent]:
    entries, registry = read_toml(path, _File).agents, Registry(path, context)
    return [_agent(name, entry, path, registry) for name, entry in entries.items()]


def _agent(name: str, entry: _Agent, path: Path, registry: Registry) -> Agent:
    own, platform = (
        [skill for place in places for skill in _skills_in(path.parent / Path(place).expanduser())]
        for places in (entry.skills, entry.platform_skills)
    )
    parts: list[Part] = [
        *own,
        *platform,
        *(Memory(name=key, text=text) for key, text in entry.memories.items()),
        *(_tool(key, tool, registry) for key, tool in entry.tools.items()),
        *(KnowledgeBase(name=key, **dict(base)) for key, base in entry.knowledge.items()),
        *(Alert(name=key, **dict(alert)) for key, alert in entry.alerts.items()),
    ]
    for label, times in Counter(part.label for part in parts).items():
        if times > 1:
            raise InputError(str(path), f"the agent {name} has the {label} {times} times")
    settings = entry.model_dump(include=Agent.model_fields.keys() - {"battery"})
    battery = tuple(_case(case, registry) for case in entry.battery)
    return Agent(name=name, parts=tuple(parts), platform=tuple(s.name for s in platform), battery=battery, **settings)


def _tool(name: str, entry: _Tool, registry: Registry) -> Tool:
    parameters = registry.open_parameters(entry.gate) if entry.gate else []
    gate = registry.gate(entry.gate, dict.fromkeys(parameters, "")) if entry.gate else None
    return Tool(name=name, description=entry.description, writes=entry.writes, parameters=tuple(parameters), gate=gate)


def _case(entry: _Case, registry: Registry) -> Case:
    expected, check = (
        registry.gate(gate, {name: entry.params[name] for name in registry.open_parameters(gate) & entry.params.keys()})
        if gate
        else None
        for gate in (entry.expected, entry.check)
    )
    return Case(task_type=entry.task_type, question=entry.question, expected=expected, check=check)


def _skills_in(place: Path) -> Iterator[Skill]:
    """A skill's folder, or a folder of those."""
    if not place.is_dir():
        raise InputError(str(place), "is not a folder of skills")
    return map(read_skill, sorted(place.glob(SKILL_FILE)) or sorted(place.glob(f"*/{SKILL_FILE}")))


def read_skill(path: Path) -> Skill:
    if not (found := _FRONT_MATTER.match(read_text(path))):
        raise InputError(str(path), "must start with a `name` and a `description`, between two lines of ---")
    try:
        fields = {"name": path.parent.resolve().name} | dict(yaml.safe_load(found[1]) or {})
        header = _Header.model_validate(fields)
    except ValidationError as error:
        raise InputError(str(path), first_problem(error)) from None
    except (yaml.YAMLError, ValueError, TypeError, RecursionError) as error:
        raise InputError(str(path), f"its front matter is not a YAML mapping: {' '.join(str(error).split())}") from None
    metadata = header.metadata or {}
    learned, overlays = metadata.pop(_LEARNED, None), metadata.pop(_OVERLAYS, "")
    rest = {name: value for name, value in fields.items() if name not in _Header.model_fields}
    rest |= {"metadata": metadata} if metadata else {}
    return Skill(
        name=header.name,
        summary=" ".join(header.description.split()),
        body=found[2].strip(),
        learned=bool(learned),
        overlays=overlays if isinstance(overlays, str) else "",
        header=_dumped(rest) if rest else "",
    )


def skill_text(skill: Skill) -> str:
    fields: dict[str, Any] = {"name": skill.name, "description": skill.summary}
    fields |= yaml.safe_load(skill.header) or {}
    if marks := {name: text for name, text in ((_LEARNED, "yes" * skill.learned), (_OVERLAYS, skill.overlays)) if text}:
        fields["metadata"] = fields.get("metadata", {}) | marks
    return f"---\n{_dumped(fields)}---\n\n{skill.body}\n"


def _dumped(fields: dict[str, Any]) -> str:
    return str(yaml.safe_dump(fields, sort_keys=False, allow_unicode=True, width=10_000))
