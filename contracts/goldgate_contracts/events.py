"""Every event, by its CloudEvents type."""

from goldgate_contracts import audits, certification, checkpoints, impact, inbox, jobs, repairs, scorecards
from goldgate_contracts.base import EVENTS, Event

EVENT_TYPES: dict[str, type[Event]] = {
    f"{EVENTS}.{kind.topic()}": kind
    for module in (audits, certification, checkpoints, impact, inbox, jobs, repairs, scorecards)
    for kind in vars(module).values()
    if isinstance(kind, type) and issubclass(kind, Event) and not kind.model_fields["type"].is_required()
}
