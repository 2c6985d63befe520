"""Draws each model's gap in Pass@1 as a forest plot, in SVG."""

import math
from xml.sax.saxutils import escape

from goldgate.presentation.wording import printable
from goldgate_contracts.impact import ImpactMeasured, ModelGap
from goldgate_contracts.text import shortened

_LABEL_WIDTH = 380
_PLOT_WIDTH = 440
_ROW_HEIGHT = 16
_MARGIN = 30


def forest_plot(impact: ImpactMeasured) -> str:
    pooled = ModelGap(model="Pooled (DerSimonian-Laird)", gap_pp=impact.effect_pp, ci95_pp=impact.ci95_pp)
    rows = [pooled, *sorted(impact.gaps, key=lambda gap: -gap.gap_pp)]
    low = 10 * math.floor(min(0, *(row.ci95_pp[0] for row in rows)) / 10)
    high = 10 * math.ceil(max(1, *(row.ci95_pp[1] for row in rows)) / 10)
    width = _LABEL_WIDTH + _PLOT_WIDTH + _MARGIN
    height = _ROW_HEIGHT * len(rows) + 2 * _MARGIN

    def x(points: float) -> str:
        return f"{_LABEL_WIDTH + _PLOT_WIDTH * (points - low) / (high - low):.1f}"

    shapes = [f'<text x="{_LABEL_WIDTH}" y="12">Pass@1 on flagged tasks minus Pass@1 on others, in points</text>']
    for tick in range(low, high + 1, 10):
        opacity = 0.15 if tick else 0.8
        line = f'<path d="M{x(tick)} {_MARGIN + 4}V{height - 10}" stroke="currentColor" opacity="{opacity}"/>'
        shapes.append(f'{line}<text x="{x(tick)}" y="{_MARGIN}" text-anchor="middle">{tick}</text>')
    for number, row in enumerate(rows, start=1):
        y = _MARGIN + number * _ROW_HEIGHT
        colour = "#c2410c" if row is pooled else "#2f6fde"
        label = escape(shortened(printable(row.model), 56))
        shapes.append(
            f'<text x="{_LABEL_WIDTH - 10}" y="{y + 4}" text-anchor="end">{label}</text>'
            f'<path d="M{x(row.ci95_pp[0])} {y}H{x(row.ci95_pp[1])}" stroke="{colour}"/>'
            f'<circle cx="{x(row.gap_pp)}" cy="{y}" r="{5 if row is pooled else 3}" fill="{colour}"/>'
        )
    return (
        f'<svg xmlns="http://www.w3.org/2000/svg" role="img" aria-label="Forest plot" viewBox="0 0 {width} {height}" '
        f'width="{width}" font-family="sans-serif" font-size="11" fill="currentColor">{"".join(shapes)}</svg>\n'
    )
