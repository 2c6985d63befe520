"""Plays an agent's side of a rehearsal, one reply at a time."""

from goldgate_contracts.jobs import curator as jobs
from goldgate_infra import model


def take_turn(job: jobs.TakeTurn) -> jobs.TurnTaken:
    tools = [
        {
            "name": tool.name,
            "description": tool.description,
            "input_schema": {
                "type": "object",
                "properties": {name: {"type": "string"} for name in tool.parameters},
                "required": list(tool.parameters),
            },
        }
        for tool in job.tools
    ]
    content, call = model.reply(job.model, job.instructions, tools, job.messages)
    return jobs.TurnTaken(content=tuple(content), call=call)
