"""`repair`, `inbox`, `apply`, `dismiss`, `revert` and `scorecard`."""

from argparse import Namespace

from goldgate.commands import model_settings
from goldgate.formats import output
from goldgate.log.connection import connect_to_existing, owner
from goldgate.log.history import History
from goldgate.operations import curating
from goldgate.presentation.terminal import cards
from goldgate.presentation.terminal.progress import progress
from goldgate.presentation.terminal.screen import Screen, counted
from goldgate_infra.errors import GoldgateError


async def repair(options: Namespace, screen: Screen) -> int:
    output.check_writable(options.json)
    settings = {"iterations": options.iterations, "attacks": options.attacks, "models": model_settings(options)}
    async with connect_to_existing(options.data_dir) as connection:
        history = History(connection)
        request = await curating.repair_request(history, options.audit, options.only, **settings)
        with progress("Repairing", len(request.targets), "repaired") as advance:
            repairs = await curating.repair(history, request, lambda task: advance(task.status == "repaired"))
    output.write_json(options.json, repairs.as_json())
    cards.print_repairs(screen, repairs)
    return 0


async def inbox(options: Namespace, screen: Screen) -> int:
    async with connect_to_existing(options.data_dir) as connection:
        facts = await curating.refreshed(History(connection))
    output.write_json(options.json, curating.cards_as_json(facts))
    cards.print_inbox(screen, facts.open_cards)
    return 0


async def apply(options: Namespace, screen: Screen) -> int:
    if bool(options.cards) == options.all:
        raise GoldgateError("Name the cards to apply, or give --all.")
    return await _decide(options, screen, "apply", "Applied")


async def dismiss(options: Namespace, screen: Screen) -> int:
    return await _decide(options, screen, "dismiss", "Dismissed")


async def revert(options: Namespace, screen: Screen) -> int:
    return await _decide(options, screen, "revert", "Reverted")


async def _decide(options: Namespace, screen: Screen, decision: str, done: str) -> int:
    async with connect_to_existing(options.data_dir) as connection:
        history = History(connection)
        names = options.cards or curating.routine((await curating.refreshed(history)).open_cards)
        reason = getattr(options, "reason", "")
        refusals = await curating.decide(history, decision=decision, cards=names, reason=reason, by=owner())
        facts = await history.facts()
    for name, refusal in refusals.items():
        screen.line(("Refused ", "red"), f"{name}: {refusal}.")
    decided, left = counted(len({*names} - {*refusals}), "card"), counted(len(facts.open_cards), "card")
    screen.line(f"{done} {decided}. The inbox holds {left}.")
    changed = [facts.cards[name] for name in names if name not in refusals and decision != "dismiss"]
    exports = (
        screen.command("agents skills", card.subject) + " --export DIR"
        if card.detail
        else screen.command("export FILE")
        for card in changed
    )
    for command in dict.fromkeys(exports):
        screen.line("No file of yours has changed. Write the result:  ", (command, "cyan"))
    return int(bool(refusals))


async def scorecard(options: Namespace, screen: Screen) -> int:
    async with connect_to_existing(options.data_dir) as connection:
        scorecards = await curating.scorecards(History(connection))
    output.write_json(options.json, {"scorecards": scorecards})
    cards.print_scorecards(screen, scorecards)
    return 0
