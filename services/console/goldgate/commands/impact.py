"""`impact`."""

from argparse import Namespace

from goldgate.formats import output
from goldgate.formats.leaderboards import impact_request
from goldgate.log.connection import connect
from goldgate.presentation.forest_plot import forest_plot
from goldgate.presentation.terminal.screen import Screen, counted
from goldgate_contracts.impact import ImpactMeasured, ModelGap
from goldgate_contracts.text import shortened

_ROWS, _WIDTH = 15, 41


async def impact(options: Namespace, screen: Screen) -> int:
    request = impact_request(options.flagged, options.results, options.difficulty)
    for path in options.json, options.svg:
        output.check_writable(path, [options.flagged, options.results, options.difficulty])
    async with connect(options.data_dir) as connection:
        measured = await connection.command(request, ImpactMeasured)
    output.write_json(options.json, measured.model_dump(mode="json", exclude={"type"}))
    if options.svg:
        output.write_text(options.svg, forest_plot(measured))
    headline = f"Pass@1 differs by {measured.effect_pp:+.1f} points on flagged tasks"
    screen.line((f"{headline}: permutation p = {measured.permutation_p:.4f}", "bold"))
    screen.paragraph(
        f"That compares {measured.flagged} flagged of {counted(measured.tasks, 'task')} within levels of difficulty. "
        f"p is how often {measured.permutations:,} random sets of flags gave as large a gap. "
        "It is an association: flagged tasks may be easier in ways that the levels miss."
    )
    _print_forest(screen, measured)
    screen.line()
    screen.paragraph(
        f"{measured.models_positive} of {counted(measured.models, 'model')} do better on flagged tasks "
        f"(sign test p = {measured.sign_test_p:.2g}). The pooled 95% interval is {measured.ci95_pp[0]:+.1f} to "
        f"{measured.ci95_pp[1]:+.1f}, with I² {measured.i_squared:.0%}. Both overstate the certainty, because all the "
        "models share the same tasks. Trust the permutation test."
    )
    return 0


def _print_forest(screen: Screen, measured: ImpactMeasured) -> None:
    ordered = sorted(measured.gaps, key=lambda each: -each.gap_pp)
    shown = [ordered[at] for at in sorted({round(n * (len(ordered) - 1) / (_ROWS - 1)) for n in range(_ROWS)})]
    rows = [*shown, ModelGap(model="pooled", gap_pp=measured.effect_pp, ci95_pp=measured.ci95_pp)]
    low, high = min(0, *(row.ci95_pp[0] for row in rows)), max(1, *(row.ci95_pp[1] for row in rows))
    screen.heading(f"{len(shown)} of the models, from the largest gap to the smallest (--svg plots them all)")
    for row in rows:
        zero, start, end, middle = (
            round((each - low) / (high - low) * (_WIDTH - 1)) for each in (0, *row.ci95_pp, row.gap_pp)
        )
        marks = dict.fromkeys(range(start, end + 1), "─") | {zero: "┼" if start <= zero <= end else "│", middle: "●"}
        plot = "".join(marks.get(at, " ") for at in range(_WIDTH))
        screen.line(f"  {shortened(row.model, 30):>30} ", (plot, "blue"), f" {row.gap_pp:+5.1f}")
