"""Every event, by its CloudEvents type."""

from goldgate_contracts import (
    agents,
    audits,
    certification,
    checkpoints,
    conversations,
    impact,
    inbox,
    jobs,
    lessons,
    repairs,
    scorecards,
)
from goldgate_contracts.base import EVENTS, Event

_MODULES = agents, audits, certification, checkpoints, conversations, impact, inbox, jobs, lessons, repairs, scorecards
EVENT_TYPES: dict[str, type[Event]] = {
    f"{EVENTS}.{kind.topic()}": kind
    for module in _MODULES
    for kind in vars(module).values()
    if isinstance(kind, type) and issubclass(kind, Event) and not kind.model_fields["type"].is_required()
}
