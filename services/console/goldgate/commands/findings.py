"""`show`, `reproduce`, `confirm` and `reject`."""

import os
from argparse import Namespace

from goldgate.log.connection import connect_to_existing, owner
from goldgate.log.history import History, Subject
from goldgate.operations import curating
from goldgate.presentation.terminal import cards, findings
from goldgate.presentation.terminal.screen import Screen
from goldgate_contracts.audits import Reproduced, ReproductionRequested
from goldgate_contracts.reports import Finding, HarnessFinding, TaskReport
from goldgate_infra.errors import GoldgateError


async def show(options: Namespace, screen: Screen) -> int:
    async with connect_to_existing(options.data_dir) as connection:
        history = History(connection)
        if options.id in (facts := await history.facts()).cards:
            cards.print_card(screen, options.id, facts.cards[options.id], facts.closed.get(options.id), in_full=True)
        else:
            _print(screen, await history.look_up(_text(options.id)))
    return 0


async def reproduce(options: Namespace, screen: Screen) -> int:
    async with connect_to_existing(options.data_dir) as connection:
        subject = await History(connection).look_up(_text(options.id))
        finding = subject.about
        if isinstance(finding, TaskReport):
            if not finding.findings:
                raise GoldgateError(f"Task {finding.id} has no finding. It is {finding.verdict}: {finding.reason}.")
            finding = finding.findings[0]
        _print(screen, subject._replace(about=finding))
        request = ReproductionRequested(
            task_hash=subject.task_hash,
            sandbox=subject.audit.sandbox,
            solution=finding.solution,
            witness=finding.witness if isinstance(finding, Finding) else None,
            leak=finding.kind == "leak",
        )
        rerun = await connection.command(request, Reproduced)
    return 0 if findings.print_reproduction(screen, finding, rerun) else 1


async def confirm(options: Namespace, screen: Screen) -> int:
    return await _rule(options, screen, confirmed=True)


async def reject(options: Namespace, screen: Screen) -> int:
    return await _rule(options, screen, confirmed=False)


async def _rule(options: Namespace, screen: Screen, confirmed: bool) -> int:
    async with connect_to_existing(options.data_dir) as connection:
        await curating.rule(History(connection), _text(options.id), confirmed, _text(options.reason), owner())
    screen.line(f"{'Confirmed' if confirmed else 'Rejected'}. The inbox and every later audit follow your word.")
    return 0


def _text(argument: str) -> str:
    return os.fsencode(argument).decode(errors="replace")


def _print(screen: Screen, subject: Subject) -> None:
    match subject.about:
        case TaskReport():
            findings.print_task(screen, subject.task, subject.about)
        case Finding():
            screen.line("Task ", (subject.task_id, "bold"))
            findings.print_finding(screen, subject.task, subject.about)
        case HarnessFinding():
            findings.print_harness_finding(screen, subject.task, subject.about)
