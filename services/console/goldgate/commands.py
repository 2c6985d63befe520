"""What each command does."""

import asyncio
import json
import os
import secrets
import sys
from argparse import Namespace
from pathlib import Path
from typing import TYPE_CHECKING

from rich.console import Console as Terminal

from goldgate import auditing
from goldgate.connection import Console, connect, is_local
from goldgate.formats.context import Context
from goldgate.formats.loading import load_tasks
from goldgate.formats.rollouts import load_pass_rates, load_rollouts
from goldgate.terminal import findings, summary
from goldgate.terminal.screen import Screen, counted
from goldgate_contracts.audits import Reproduced, ReproductionRequested
from goldgate_contracts.jobs import sandbox_for
from goldgate_contracts.reports import Finding, HarnessFinding, TaskReport
from goldgate_infra.errors import GoldgateError
from goldgate_infra.prerequisites import find_programs

if TYPE_CHECKING:
    from goldgate.history import Subject

DEMO_TASKS = Path(__file__).with_name("demo.json")


def run(options: Namespace) -> int:
    same_log = ("--data-dir", str(options.named_data_dir)) if options.named_data_dir else ()
    screen = Screen(Terminal(highlight=False), same_log)
    command = {"audit": audit, "demo": demo, "show": show, "reproduce": reproduce}[options.command]
    try:
        return asyncio.run(command(options, screen))
    except GoldgateError as error:
        Screen(Terminal(stderr=True, highlight=False)).block(f"goldgate: {error}", indent="")
        return 1


async def audit(options: Namespace, screen: Screen) -> int:
    context = Context.of(options.environments, options.allow_network)
    tasks = load_tasks(options.paths, context, options.only or ())
    rollouts, others = load_rollouts(options.rollouts, tasks) if options.rollouts else ({}, 0)
    rates = load_pass_rates(options.pass_rates, tasks) if options.pass_rates else {}
    material = auditing.Material(tasks, context.archives, rollouts, rates, options.cheat_sample)
    if options.json:
        inputs = [*options.paths, options.environments, options.rollouts, options.pass_rates]
        _check_writable(options.json, list(filter(None, inputs)))
    if is_local():
        sandboxes = {sandbox_for(task, options.sandbox) for task in tasks.values()}
        find_programs("nats-server", *sandboxes & {"bwrap"})
    if others:
        print(f"Left out: {counted(others, 'rollout')} for tasks that are not in this audit.", file=sys.stderr)
    name = ", ".join(os.fsencode(path.absolute().name).decode(errors="replace") for path in options.paths)
    async with connect(options.data_dir) as console:
        with summary.progress(len(tasks)) as advance:
            settings = {"sandbox": options.sandbox, "seed": options.seed, "fresh": options.fresh}
            report = await auditing.audit(console, material, advance, name=name, **settings)
    if options.json:
        _write(options.json, json.dumps(report.as_json(), indent=1, ensure_ascii=False) + "\n")
    summary.print_summary(screen, report, tasks)
    return report.check(options.check_harness) if options.check or options.check_harness else 0


async def demo(options: Namespace, screen: Screen) -> int:
    options.paths = [DEMO_TASKS]
    return await audit(options, screen)


async def show(options: Namespace, screen: Screen) -> int:
    _require_log(options.data_dir)
    async with connect(options.data_dir) as console:
        _print(screen, await _look_up(console, options.id))
    return 0


async def reproduce(options: Namespace, screen: Screen) -> int:
    _require_log(options.data_dir)
    async with connect(options.data_dir) as console:
        subject = await _look_up(console, options.id)
        finding = subject.about
        if isinstance(finding, TaskReport):
            if not finding.findings:
                raise GoldgateError(f"Task {finding.id} has no finding. It is {finding.verdict}: {finding.reason}.")
            finding = finding.findings[0]
        _print(screen, subject._replace(about=finding))
        witness = finding.witness if isinstance(finding, Finding) else None
        request = ReproductionRequested(
            task_hash=subject.task_hash,
            sandbox=subject.audit.sandbox,
            solution=finding.solution,
            witness=witness,
            leak=finding.kind == "leak",
        )
        published = await console.bus.publish(request, secrets.token_hex(32))
        rerun = await console.outcome(Reproduced, published.key)
    return 0 if findings.print_reproduction(screen, finding, rerun) else 1


async def _look_up(console: Console, name: str) -> "Subject":
    from goldgate.history import History  # SQL takes half a second to import, which an audit need not pay.

    return await (await History.open(console)).look_up(os.fsencode(name).decode(errors="replace"))


def _print(screen: Screen, subject: "Subject") -> None:
    match subject.about:
        case TaskReport():
            findings.print_task(screen, subject.task, subject.about)
        case Finding():
            screen.line("Task ", (subject.task_id, "bold"))
            findings.print_finding(screen, subject.task, subject.about)
        case HarnessFinding():
            findings.print_harness_finding(screen, subject.task, subject.about)


def _require_log(data_dir: Path) -> None:
    if is_local() and not (data_dir / "log").is_dir():
        raise GoldgateError(f"There is no log in {data_dir}. Run an audit first, or name its --data-dir.")


def _check_writable(output: Path, inputs: list[Path]) -> None:
    """Before the audit, so that nobody waits for a report that cannot be saved."""
    if output.exists() and any(map(output.samefile, inputs)):
        raise GoldgateError(f"{output} is an input, and the report would replace it.")
    if output.is_dir() or not os.access(output if output.exists() else output.parent, os.W_OK):
        raise GoldgateError(f"Cannot write {output}: name a file in a folder that exists and that you can write to.")


def _write(path: Path, text: str) -> None:
    try:
        path.write_text(text, encoding="utf-8")
    except OSError as error:
        raise GoldgateError(
            f"Cannot write {path}: {error.strerror}. The audit is in the log, and repeats free."
        ) from None
