"""Reads the registry of certification gates, rules and souls, and the artifact to certify."""

import os
import re
import tempfile
from pathlib import Path
from string import Template
from typing import Annotated, Any, Literal, Self, TypeVar

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, model_validator

from goldgate.formats.context import LoadContext
from goldgate.formats.fields import os_text
from goldgate.formats.files import read_text, read_toml
from goldgate.formats.rows import InputError
from goldgate_contracts.certification import SECRET_PREFIX, Artifact, GateSpec, Rule, Soul
from goldgate_contracts.tasks import Environment
from goldgate_infra.errors import GoldgateError

MAX_TEXT_MB = 1
"""A larger artifact is treated like a binary one, which rules cannot read."""
T = TypeVar("T")


def _compiles(pattern: str) -> str:
    try:
        re.compile(pattern)
    except re.error as error:
        raise ValueError(f"is no regular expression: {error}") from None
    return pattern


Pattern = Annotated[str, AfterValidator(_compiles)]
Variable = Annotated[str, Field(pattern=r"^[A-Za-z_]\w*$")]


class Table(BaseModel):
    """A TOML table that refuses keys which it does not know."""

    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True, defer_build=True)


class _Gate(Table):
    kind: Literal["subprocess", "static"]
    description: str = ""
    argv: list[str] = []
    pattern: Pattern | None = None
    expect: Pattern | None = None
    env: dict[Variable, str] = {}
    params: dict[Variable, str] = {}
    secrets: list[Annotated[str, Field(pattern=rf"^{SECRET_PREFIX}\w+$")]] = []
    network: bool = False
    timeout: Annotated[float, Field(gt=0, le=86400)] = 60
    rules: list[str] = []
    max_attempts: Annotated[int, Field(ge=1)] | None = None
    files: str | None = None
    python: str | None = None
    dependencies: tuple[str, ...] = ()
    image: str | None = None

    @property
    def variables(self) -> set[str]:
        texts = *self.argv, self.pattern or "", *self.env.values()
        return {word for text in texts for word in Template(text).get_identifiers()}

    @model_validator(mode="after")
    def _fits_its_kind(self) -> Self:
        runs_a_command = bool(self.argv) and self.pattern is None
        matches_a_pattern = self.pattern is not None and not self.argv
        if not (runs_a_command if self.kind == "subprocess" else matches_a_pattern):
            raise ValueError("needs `argv` for the kind subprocess, or `pattern` for the kind static")
        if self.image and (self.files or self.dependencies):
            raise ValueError("has an image, which must hold its files and dependencies")
        return self


class _Rule(Table):
    forbid: Pattern | None = None
    require: Pattern | None = None
    text: str | None = None

    @model_validator(mode="after")
    def _is_one_rule(self) -> Self:
        if sum(map(bool, (self.forbid, self.require, self.text))) != 1:
            raise ValueError("needs exactly one of forbid, require and text")
        return self


class _Soul(Table):
    persona: str
    skills: list[str] = []
    artifact: Annotated[str, Field(pattern=r"^\w[\w.-]*$")] = "draft.txt"


class _Tables(Table):
    gates: dict[str, _Gate] = {}
    rules: dict[str, _Rule] = {}
    souls: dict[str, _Soul] = {}
    agents: dict[str, Any] = {}
    """The same file may declare agents, which `formats.agents` reads."""


class Registry:
    def __init__(self, path: Path, context: LoadContext) -> None:
        self._path = path
        self._context = context
        self._tables = read_toml(path, _Tables)

    def gate(self, name: str, parameters: dict[str, str]) -> GateSpec:
        entry = self._look_up(self._tables.gates, "gate", name)
        secrets = {variable for variable in entry.variables if variable.startswith(SECRET_PREFIX)}
        fillable = entry.variables - secrets - {"artifact"}
        if unlisted := secrets.difference(entry.secrets):
            raise self._gate_error(name, f"uses ${min(unlisted)}, which its `secrets` do not list")
        if missing := fillable.difference(entry.params, parameters):
            raise self._gate_error(name, f"needs --param {min(missing)}=VALUE (for a dollar, write $$)")
        if unknown := parameters.keys() - fillable:
            raise self._gate_error(name, f"has no parameter {min(unknown)}")
        return GateSpec(
            name=name,
            argv=tuple(entry.argv),
            pattern=entry.pattern,
            expect=entry.expect,
            env=entry.env,
            parameters=entry.params | parameters,
            secrets=tuple(entry.secrets),
            network=entry.network,
            seconds=entry.timeout,
            environment=self._environment(entry),
        )

    def required_parameters(self, gate: str) -> list[str]:
        """Return the names of a gate's parameters that have no default."""
        entry = self._look_up(self._tables.gates, "gate", gate)
        return sorted(entry.variables - {"artifact", *entry.params, *entry.secrets})

    def rules(self, gate: str) -> tuple[Rule, ...]:
        return tuple(map(self._rule, self._tables.gates[gate].rules))

    def max_attempts(self, gate: str) -> int | None:
        return self._tables.gates[gate].max_attempts

    def soul(self, name: str) -> Soul:
        entry = self._look_up(self._tables.souls, "soul", name)
        paths = (self._path.parent / skill for skill in entry.skills)
        skills = tuple(read_text(path / "SKILL.md" if path.is_dir() else path) for path in paths)
        return Soul(name=name, persona=entry.persona, skills=skills, artifact=entry.artifact)

    def _rule(self, name: str) -> Rule:
        entry = self._look_up(self._tables.rules, "rule", name)
        return Rule(name=name, forbid=entry.forbid, require=entry.require, text=entry.text)

    def _gate_error(self, gate: str, problem: str) -> InputError:
        return InputError(str(self._path), f"the gate {gate} {problem}")

    def _environment(self, entry: _Gate) -> Environment:
        if entry.image:
            return Environment(image=entry.image, root=None)
        with tempfile.TemporaryDirectory() as empty:
            folder = self._context.pack(self._path.parent / entry.files if entry.files else Path(empty))
        return Environment(folder=folder, root="/gate", python=entry.python, dependencies=entry.dependencies)

    def _look_up(self, table: dict[str, T], noun: str, name: str) -> T:
        if name not in table:
            raise InputError(str(self._path), f"has no {noun} {name!r}. It has: {', '.join(table) or 'none'}")
        return table[name]


def read_artifact(path: Path, context: LoadContext) -> Artifact:
    if not path.exists():
        raise GoldgateError(f"There is no artifact at {path}.")
    path = path.resolve()
    name = os_text(path.name)
    if path.is_file() and path.stat().st_size <= MAX_TEXT_MB * 2**20 and os.access(path, os.R_OK):
        content = path.read_bytes()
        text = content.decode(errors="replace")
        is_text = text.encode() == content and "\0" not in text
        if is_text:
            return Artifact(name=name, text=text)
    return Artifact(name=name, archive=context.pack(path, as_member=name))
