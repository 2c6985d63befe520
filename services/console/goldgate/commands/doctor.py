"""`doctor`."""

from argparse import Namespace

from goldgate.formats import output
from goldgate.operations import self_check as checks
from goldgate.presentation.terminal.screen import Screen

_STYLES = {"PASS": "green", "NOT_VERIFIABLE": "yellow"}


async def doctor(options: Namespace, screen: Screen) -> int:
    def show(dimension: checks.Dimension) -> None:
        state = f"{dimension.state:<15}", _STYLES.get(dimension.state, "red")
        screen.line(state, (f"{dimension.name:<26}", "bold"), " ".join(dimension.detail.split()))

    dimensions = await checks.examine(options.data_dir, show)
    verdict, share = checks.verdict(dimensions)
    listed = [dimension._asdict() for dimension in dimensions]
    output.write_json(options.json, {"verdict": verdict, "score": round(share, 4), "dimensions": listed})
    screen.heading(f"{verdict.capitalize()}: {share:.0%} of the dimensions pass")
    return checks.VERDICTS.index(verdict)
