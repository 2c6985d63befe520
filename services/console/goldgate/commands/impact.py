"""`impact`."""

from argparse import Namespace

from goldgate.formats import output
from goldgate.formats.leaderboards import impact_request
from goldgate.log.connection import connect
from goldgate.presentation.forest_plot import forest_plot
from goldgate.presentation.terminal.impact import print_impact
from goldgate.presentation.terminal.screen import Screen
from goldgate_contracts.impact import ImpactMeasured


async def impact(options: Namespace, screen: Screen) -> int:
    request = impact_request(options.flagged, options.results, options.difficulty)
    for path in options.json, options.svg:
        output.check_writable(path, [options.flagged, options.results, options.difficulty])
    async with connect(options.data_dir) as connection:
        measured = await connection.command(request, ImpactMeasured)
    output.write_json(options.json, measured.model_dump(mode="json", exclude={"type"}))
    if options.svg:
        output.write_text(options.svg, forest_plot(measured))
    print_impact(screen, measured)
    return 0
