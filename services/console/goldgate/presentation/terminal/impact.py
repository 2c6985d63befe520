"""Prints how much higher Pass@1 is on flagged tasks."""

from goldgate.presentation.terminal.screen import Screen
from goldgate.presentation.wording import counted
from goldgate_contracts.impact import ImpactMeasured, ModelGap
from goldgate_contracts.text import shortened

_MODELS_SHOWN = 15
_PLOT_WIDTH = 41


def print_impact(screen: Screen, measured: ImpactMeasured) -> None:
    headline = f"Pass@1 differs by {measured.effect_pp:+.1f} points on flagged tasks"
    screen.line((f"{headline}: permutation p = {measured.permutation_p:.4f}", "bold"))
    screen.paragraph(
        f"That compares {measured.flagged} flagged of {counted(measured.tasks, 'task')} within levels of difficulty. "
        f"p is how often {measured.permutations:,} random sets of flags gave as large a gap. "
        "It is an association: flagged tasks may be easier in ways that the levels miss."
    )
    _print_forest_plot(screen, measured)
    screen.line()
    screen.paragraph(
        f"{measured.models_positive} of {counted(measured.models, 'model')} do better on flagged tasks "
        f"(sign test p = {measured.sign_test_p:.2g}). The pooled 95% interval is {measured.ci95_pp[0]:+.1f} to "
        f"{measured.ci95_pp[1]:+.1f}, with I² {measured.i_squared:.0%}. Both overstate the certainty, because all the "
        "models share the same tasks. Trust the permutation test."
    )


def _print_forest_plot(screen: Screen, measured: ImpactMeasured) -> None:
    ordered = sorted(measured.gaps, key=lambda gap: -gap.gap_pp)
    evenly_spaced = {round(step * (len(ordered) - 1) / (_MODELS_SHOWN - 1)) for step in range(_MODELS_SHOWN)}
    shown = [ordered[index] for index in sorted(evenly_spaced)]
    rows = [*shown, ModelGap(model="pooled", gap_pp=measured.effect_pp, ci95_pp=measured.ci95_pp)]
    low = min(0, *(row.ci95_pp[0] for row in rows))
    high = max(1, *(row.ci95_pp[1] for row in rows))

    def column_of(points: float) -> int:
        return round((points - low) / (high - low) * (_PLOT_WIDTH - 1))

    screen.heading(f"{len(shown)} of the models, from the largest gap to the smallest (--svg plots them all)")
    for row in rows:
        interval = range(column_of(row.ci95_pp[0]), column_of(row.ci95_pp[1]) + 1)
        marks = dict.fromkeys(interval, "─")
        marks[column_of(0)] = "┼" if column_of(0) in interval else "│"
        marks[column_of(row.gap_pp)] = "●"
        plot = "".join(marks.get(column, " ") for column in range(_PLOT_WIDTH))
        screen.line(f"  {shortened(row.model, 30):>30} ", (plot, "blue"), f" {row.gap_pp:+5.1f}")
