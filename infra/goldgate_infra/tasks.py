"""Finds a task by its hash, whether the owner submitted it or a repair drafted it."""

from goldgate_contracts.audits import TaskSubmitted
from goldgate_contracts.repairs import TaskDrafted
from goldgate_contracts.tasks import Task
from goldgate_infra.log import Log


async def task_of(bus: Log, key: str) -> Task:
    submitted = await bus.find(TaskSubmitted, key)
    return submitted.event.task if submitted else (await bus.get(TaskDrafted, key)).event.task
