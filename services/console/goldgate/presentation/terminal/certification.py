"""Prints the result of a certification."""

from collections.abc import Mapping
from typing import Any

from goldgate.presentation.terminal.screen import Screen
from goldgate.presentation.wording import counted


def print_certification(screen: Screen, result: Mapping[str, Any], by_soul: bool) -> None:
    status = result["status"]
    trail = result["audit_trail"]
    attempts = counted(trail["self_correction_count"] + 1, "attempt")
    style = "green" if status == "SUCCESS" else "red"
    screen.line((status or "FIX REQUIRED", style), f" after {attempts}: {result['reason']}")
    if status == "SUCCESS" and trail["task_checked"] is False:
        screen.line(("  --task was not checked. Only a model judge can do that: it needs --model, and text.", "yellow"))
    if trail["hedge_warning"]:
        screen.line(("  The draft hedges, so its author may not have checked it.", "yellow"))
    if result.get("webhook"):
        screen.line(f"  Webhook: {result['webhook']}")
    if result["required_fix"]:
        _print_section(screen, "Required fix", result["required_fix"])
    elif trail["gate_log"].strip():
        _print_section(screen, "Gate log", trail["gate_log"].strip())
    if by_soul and result["payload"]:
        _print_section(screen, "Payload", result["payload"])
    if result["required_fix"] and not by_soul:
        screen.heading(f"For the next attempt, add: --continue {result['id']}")


def _print_section(screen: Screen, title: str, text: str) -> None:
    screen.heading(title)
    screen.block(text)
