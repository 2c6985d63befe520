"""`audit` and `demo`."""

import os
import sys
from argparse import Namespace
from collections.abc import Mapping

from goldgate.commands import model_settings
from goldgate.formats import output
from goldgate.formats.context import LoadContext
from goldgate.formats.loading import DEMO_TASKS, inputs_of, load_tasks, places_of
from goldgate.formats.rollouts import load_pass_rates, load_rollouts
from goldgate.log.connection import connect, is_local
from goldgate.log.entity_versions import head_of
from goldgate.operations import auditing
from goldgate.presentation import markdown as sharing
from goldgate.presentation.terminal import summary
from goldgate.presentation.terminal.progress import progress
from goldgate.presentation.terminal.screen import Screen, counted
from goldgate_contracts.jobs import sandbox_for
from goldgate_contracts.models import ModelSettings
from goldgate_contracts.tasks import Task
from goldgate_infra.estimates import estimate
from goldgate_infra.prerequisites import find_programs


async def audit(options: Namespace, screen: Screen) -> int:
    context, models = LoadContext.of(options.environments, options.allow_network), model_settings(options)
    tasks = load_tasks(options.paths, context, options.only)
    rollouts, others = load_rollouts(options.rollouts, tasks) if options.rollouts else ({}, 0)
    rates = load_pass_rates(options.pass_rates, tasks) if options.pass_rates else {}
    material = auditing.AuditInput(tasks, context.archives, rollouts, rates, options.cheat_sample)
    for path in options.json, options.html, options.markdown, options.sarif:
        output.check_writable(path, [*options.paths, options.environments, options.rollouts, options.pass_rates])
    if options.dry_run:
        return _dry_run(tasks, models, options, screen)
    if is_local():
        sandboxes = {sandbox_for(task, options.sandbox) for task in tasks.values()}
        find_programs("nats-server", *sandboxes & {"bwrap"})
    if others:
        print(f"Left out: {counted(others, 'rollout')} for tasks that are not in this audit.", file=sys.stderr)
    name = ", ".join(os.fsencode(path.absolute().name).decode(errors="replace") for path in options.paths)
    settings = {"name": name, "inputs": inputs_of(options.paths), "models": models}
    settings |= {"sandbox": options.sandbox, "seed": options.seed, "fresh": options.fresh}
    async with connect(options.data_dir) as connection:
        with progress("Auditing", len(tasks), "hackable") as advance:
            report = await auditing.audit(connection, material, lambda task: advance(task.hackable), **settings)
        behind = [
            task for task in report.tasks if await head_of(connection.bus, f"task:{task.id}", task.hash) != task.hash
        ]
    _write_reports(report, tasks, options)
    summary.print_summary(screen, report, tasks)
    if behind:
        screen.line()
        screen.line(
            f"This audit is of the file as it is. It lacks the applied repairs of {counted(len(behind), 'task')}."
        )
        screen.line("They are not exported to it:  ", (screen.command("export", "FILE"), "cyan"))
    return report.check(options.check_harness) if options.check or options.check_harness else 0


async def demo(options: Namespace, screen: Screen) -> int:
    options.paths = [DEMO_TASKS]
    return await audit(options, screen)


def _write_reports(report: auditing.Report, tasks: Mapping[str, Task], options: Namespace) -> None:
    output.write_json(options.json, report.as_json())
    if options.markdown:
        output.write_text(options.markdown, sharing.markdown(report, tasks))
    if options.sarif:
        output.write_json(options.sarif, sharing.sarif(report, places_of(options.paths)))
    if options.html:
        from goldgate.presentation.html import standalone_page  # Slow to import.

        output.write_text(options.html, standalone_page(report, tasks))


def _dry_run(tasks: Mapping[str, Task], models: ModelSettings | None, options: Namespace, screen: Screen) -> int:
    least, most = estimate(tasks.values(), models)
    output.write_json(options.json, {"tasks": len(tasks), "least": least._asdict(), "most": most._asdict()})
    screen.line(f"{counted(len(tasks), 'task')}, and {models.model if models else 'no model'}. Nothing was run.")
    for case, cost in ("the first round proves every task", least), ("every candidate of every round passes", most):
        tokens = f"about {cost.input_tokens:,} tokens in and {cost.output_tokens:,} out"
        screen.line(f"  If {case}: {counted(cost.model_calls, 'call')}, {tokens}.")
    screen.line("  What the log already holds is free, and cached input is cheaper. --budget sets a limit.")
    return 0
