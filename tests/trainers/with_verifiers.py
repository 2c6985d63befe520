"""Scores two replies with verifiers: by a task, or by the rubric of its earlier versions."""

import asyncio
import json
import sys
from pathlib import Path

import tiny

from goldgate import Reward

reward = Reward("tasks.jsonl")


async def by_task(reply):
    import verifiers.v1 as vf
    from verifiers.v1.trace import AgentInfo, TraceTask

    class CodeTask(vf.Task):
        @vf.reward
        async def passes(self, task, trace):
            return await reward.score_trace(task, trace)

    task = CodeTask(vf.TaskData(id="double", prompt="Write double."))
    about = TraceTask(type="CodeTask", data=task.data)
    trace = vf.Trace(task=about, agent=AgentInfo(config=vf.AgentConfig()), root_reply=reply)
    await task.score(trace)
    return trace.reward


async def by_rubric(reply):
    import verifiers as vf

    state = vf.State(input={"prompt": [vf.UserMessage(content="Write double.")], "info": {"task_id": "double"}})
    state.update(completion=[vf.AssistantMessage(content=reply)], trajectory=[])
    await vf.Rubric(funcs=[reward.score_rollout]).score_rollout(state)
    return state["reward"]


score = {"task": by_task, "rubric": by_rubric}[sys.argv[1]]
Path("result.json").write_text(json.dumps([asyncio.run(score(reply)) for reply in (tiny.RIGHT, tiny.WRONG)]))
