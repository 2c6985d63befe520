"""mini-swe-agent's trajectories, of versions 1 and 2, as rows in OpenAI's chat form."""

import re
from collections.abc import Iterator
from typing import Any

from pydantic import AliasPath, Field

from goldgate.formats.chat import Loose

_COMMAND = re.compile(r"```(?:mswea_bash_command|bash)\s*\n(.*?)\n```", re.DOTALL)
_RETURN_CODE = re.compile(r"<returncode>(-?\d+)</returncode>")
_SUBMITTED = "Submitted"


class _Action(Loose):
    command: Any = ""


class _Step(Loose):
    """Version 2 says in `extra` what happened, whatever form its model's messages have. Version 1 has only text."""

    role: str = "assistant"
    content: Any = ""
    output: Any = None
    actions: list[_Action] | None = Field(None, validation_alias=AliasPath("extra", "actions"))
    returncode: int | None = Field(None, validation_alias=AliasPath("extra", "returncode"))
    interrupt: str | None = Field(None, validation_alias=AliasPath("extra", "interrupt_type"))
    usage: Any = Field(None, validation_alias=AliasPath("extra", "response", "usage"))
    timestamp: float | None = None
    extra: dict[str, Any] = {}


class _Trajectory(Loose):
    trajectory_format: str
    messages: list[_Step]
    instance_id: str | None = None
    exit_status: str | None = Field(None, validation_alias=AliasPath("info", "exit_status"))
    submission: str | None = Field(None, validation_alias=AliasPath("info", "submission"))
    model: str | None = Field(None, validation_alias=AliasPath("info", "config", "model", "model_name"))


def as_row(fields: dict[str, Any], file_name: str) -> dict[str, Any]:
    run = _Trajectory.model_validate(fields)
    messages = list(_messages(run))
    if messages and run.exit_status not in (None, "", _SUBMITTED):
        messages[-1]["stop_reason"] = run.exit_status
    # Only a run on a benchmark's instance is expected to hand a patch in.
    empty = run.instance_id and run.exit_status == _SUBMITTED and not (run.submission or "").strip()
    broke_off = run.exit_status not in (None, "", _SUBMITTED)
    kinds = ["no_effect"] * bool(empty) + ["partial_delivery"] * broke_off
    times = [time for step in run.messages if (time := step.timestamp or step.extra.get("timestamp"))]
    return (
        {
            "id": run.instance_id or file_name.removesuffix(".json").removesuffix(".traj"),
            "agent": run.model or "mini-swe-agent",
            "time": times[-1] if times else None,
            "signals": [{"kind": kind, "step": len(messages)} for kind in kinds],
        }
        | {name: fields[name] for name in fields.keys() - {"messages"}}
        | {"messages": messages}
    )


def _messages(run: _Trajectory) -> Iterator[dict[str, Any]]:
    """One for each step, so that they keep their numbers."""
    is_first_version, waiting = run.trajectory_format == "mini-swe-agent-1", 0
    for number, step in enumerate(run.messages, start=1):
        text = step.content if isinstance(step.content, str) else str(step.content)
        if step.returncode is not None or (is_first_version and waiting and number < len(run.messages)):
            code = step.returncode if step.returncode is not None else _code_in(text)
            waiting -= 1
            yield {"role": "tool", "content": step.content or step.output, "is_error": code != 0}
        elif step.role == "assistant":
            found = _COMMAND.findall(text) if is_first_version else [action.command for action in step.actions or ()]
            is_unusable = is_first_version and len(found) != 1
            calls = [
                {"function": {"name": "bash", "arguments": {"command": each}}} for each in found if not is_unusable
            ]
            waiting = len(calls)
            content = step.content or _said_in(step.output)
            said = {"content": content, "tool_calls": calls, "usage": step.usage, "discarded": is_unusable}
            yield {"role": "assistant"} | said
        else:
            # What follows the task comes from the harness, unless a person broke in.
            by_person = step.role == "user" and (number <= 2 or (step.interrupt or "").startswith("User"))
            said = {"content": step.content, "discarded": step.interrupt == "FormatError"}
            yield {"role": "user" if by_person else "system"} | said


def _said_in(output: Any) -> list[Any]:
    """A reply of OpenAI's Responses API is a list of items, and its text is in those that are messages."""
    items = (item for item in output if isinstance(item, dict)) if isinstance(output, list) else ()
    contents = (item.get("content") for item in items if item.get("type") == "message")
    return [block for content in contents if isinstance(content, list) for block in content]


def _code_in(observation: str) -> int:
    """One without a code tells of a command that timed out."""
    found = _RETURN_CODE.search(observation)
    return int(found[1]) if found else -1
