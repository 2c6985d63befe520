"""Repairs, the inbox and the scorecard."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

from goldgate.operations.curating import Repairs, routine
from goldgate.presentation.terminal.screen import Screen, counted
from goldgate.presentation.terminal.summary import spending
from goldgate_contracts.inbox import Card, CardClosed
from goldgate_contracts.text import shortened

_IN_FULL, _PREVIEW_LINES = 8, 6
_STYLES = {"repaired": "green", "improved": "green", "partial": "yellow", "failed": "red", "worse": "red"}


def print_repairs(screen: Screen, repairs: Repairs) -> None:
    if not repairs.tasks:
        screen.line("There is nothing to repair: none of these tasks has an open card for weak tests.")
        return
    for task in sorted(repairs.tasks, key=lambda task: task.status != "repaired"):
        added = f"{counted(len(task.tests), 'test')}: " * bool(task.tests)
        status = f"  {task.status:<9}", _STYLES.get(task.status, "blue")
        screen.line(status, (task.listing.id, "bold"), f"  {added}{shortened(task.reason, 300)}")
    summary = repairs.as_json()["summary"]
    screen.heading(
        f"{summary['repaired']} of {counted(summary['tasks'], 'task')} can be repaired. Nothing is applied yet."
    )
    for source, what in ("from_witnesses", "from witnesses"), ("from_model", "by the model"):
        drafts = sum((Counter(dict(getattr(task, source))) for task in repairs.tasks), Counter[str]())
        if written := drafts["written"]:
            screen.line(
                f"  {counted(written, 'test')} drafted {what}: {drafts['failed_on_gold']} failed on gold "
                f"(a defect rate of {drafts['failed_on_gold'] / written:.1%}), {drafts['over_strict']} rejected a "
                f"correct solution, {drafts['ineffective']} rejected nothing, {drafts['vetoed']} were vetoed."
            )
    screen.line(f"  {spending(repairs.spent)}")
    screen.heading("Next")
    screen.line("  Read the cards:  ", (screen.command("inbox"), "cyan"))


def print_inbox(screen: Screen, cards: Mapping[str, Card]) -> None:
    if not cards:
        screen.line("The inbox is empty.")
        return
    ordered = sorted(cards.items(), key=lambda each: (each[1].action != "revert", bool(each[1].blockers)))
    for name, card in ordered[:_IN_FULL]:
        print_card(screen, name, card)
    if rest := ordered[_IN_FULL:]:
        screen.heading(f"And {counted(len(rest), 'more card')}, which `show` prints by id")
    for name, card in rest:
        screen.line(
            (f"  {name} ", "dim"),
            (card.subject, "bold"),
            f"  {card.title}",
            (" (blocked)" * bool(card.blockers), "yellow"),
        )
    screen.heading(f"{counted(len(cards), 'card')}, {sum(bool(card.blockers) for card in cards.values())} blocked")
    for name in [name for name, card in ordered if card.change][:1]:
        screen.line("  Apply one:    ", (screen.command("apply", name), "cyan"))
    screen.line("  Dismiss one:  ", (screen.command("dismiss", ordered[0][0]) + " --reason TEXT", "cyan"))
    if ready := routine(dict(cards)):
        screen.line(
            "  Apply all:    ",
            (screen.command("apply --all"), "cyan"),
            f"  ({len(ready)}, and none that takes something away)",
        )


def print_card(screen: Screen, name: str, card: Card, closing: CardClosed | None = None, in_full: bool = False) -> None:
    screen.line()
    screen.line((f"{name} ", "dim"), (card.subject, "bold"), f"  {card.title}")
    screen.paragraph(card.impact)
    if closing:
        screen.line(
            (f"  {closing.state}", "blue"),
            f" by {closing.by}" * bool(closing.by),
            f": {closing.reason}" * bool(closing.reason),
        )
    for blocker in card.blockers:
        screen.line(("  blocked: ", "yellow"), blocker)
    if card.caution:
        screen.line(("  caution: ", "yellow"), card.caution)
    for each in card.rehearsal:
        screen.line((f"  {each.measure}: ", "dim"), f"{each.before} → " * bool(each.before), each.after)
    lines = card.preview.split("\n") if card.preview else []
    for line in lines if in_full else lines[:_PREVIEW_LINES]:
        screen.line(("    + " if card.change else "    ", "dim"), (line if in_full else shortened(line, 160), "green"))
    if len(lines) > _PREVIEW_LINES and not in_full:
        screen.line((f"    … {counted(len(lines) - _PREVIEW_LINES, 'more line')}", "dim"))
    if in_full and card.conversations:
        screen.line(("  conversations: ", "dim"), ", ".join(card.conversations))
    if in_full and card.findings:
        screen.line(("  findings: ", "dim"), " ".join(card.findings))


def print_scorecards(screen: Screen, scorecards: Sequence[Mapping[str, Any]]) -> None:
    for each in scorecards:
        outcome = f"  {each['outcome'].replace('_', ' '):<15}", _STYLES.get(each["outcome"], "blue")
        reason = each["reason"] or f"next looked at on {(each['due'] or 'a later day')[:11].removesuffix('T')}"
        figures = "".join(f"; {m['measure']}: {m['before']} → {m['after']}" for m in each["measured"])
        samples = f" ({counted(each['samples'], 'sample')})" * bool(each["measured"])
        screen.line(
            outcome,
            (f"{each['card']} ", "dim"),
            (each["about"], "bold"),
            f"  {each['action']}: {reason}{figures}{samples}",
        )
    tally = Counter(each["outcome"].replace("_", " ") for each in scorecards)
    screen.heading(", ".join(f"{count} {outcome}" for outcome, count in tally.items()) or "No card has been applied.")
    if any((each["action"], each["outcome"]) == ("teach", "open") for each in scorecards):
        screen.line("  A lesson is measured on later conversations, once `agents score` has had a model judge them.")
    if tally["worse"]:
        screen.line("  Nothing is reverted. The card to do so is in:  ", (screen.command("inbox"), "cyan"))
