"""`doctor`."""

from argparse import Namespace

from goldgate.commands.parser import build_parser
from goldgate.formats import output
from goldgate.operations import self_check
from goldgate.presentation.terminal.screen import Screen

_STYLES = {"PASS": "green", "NOT_VERIFIABLE": "yellow"}


async def doctor(options: Namespace, screen: Screen) -> int:
    def print_dimension(dimension: self_check.Dimension) -> None:
        state = f"{dimension.state:<15}", _STYLES.get(dimension.state, "red")
        screen.line(state, (f"{dimension.name:<26}", "bold"), " ".join(dimension.detail.split()))

    dimensions = await self_check.examine(options.data_dir, build_parser().names, print_dimension)
    verdict, share = self_check.verdict(dimensions)
    listed = [dimension._asdict() for dimension in dimensions]
    output.write_json(options.json, {"verdict": verdict, "score": round(share, 4), "dimensions": listed})
    screen.heading(f"{verdict.capitalize()}: {share:.0%} of the dimensions pass")
    return self_check.EXIT_CODES[verdict]
