"""Figures that show no single row. A panel that is not listed here is left out."""

import math
import statistics
from bisect import bisect_left
from collections import Counter
from dataclasses import replace

from reportgen.results.charts import Chart, Layer, Panel

FEWEST_IN_A_CELL = 5
_FEWEST_FOR_GROUPS = 100  # with fewer rows, a panel's groups would have fewer than ten each
_PLACES_ON_A_LINE = 24

_OF_THE_MODEL = {
    "coefficients", "vif", "correlation", "correlogram", "folds", "models", "learning", "tree", "polynomial", "forward",
    "ridge", "lasso", "candidates", "group", "score_over_time", "level_over_time",
}  # fmt: skip
_OF_GROUPS = {"binned", "binned_observed", "binned_partial", "dispersion", "calibration", "roc", "lift", "gains"}
_OF_ROWS = {
    "observed", "curve", "curves", "residuals", "partial", "scale_location", "scored", "scored_errors", "leverage",
    "changes",
}  # fmt: skip


def private_charts(charts: dict[str, Chart], rows: int) -> dict[str, Chart]:
    panels = {name: [each for p in chart.panels if (each := _private(p, rows))] for name, chart in charts.items()}
    return {name: replace(chart, panels=panels[name]) for name, chart in charts.items() if panels[name]}


def _private(panel: Panel, rows: int) -> Panel | None:
    if panel.name in _OF_THE_MODEL or (panel.name in _OF_GROUPS and rows >= _FEWEST_FOR_GROUPS):
        return panel
    if panel.name == "binned_curve" and rows >= _FEWEST_FOR_GROUPS:
        return _around(panel, panel.layers[0])
    if panel.name == "outcomes":
        return replace(panel, layers=list(map(_without_small_counts, panel.layers)))
    if panel.name == "histogram":
        bars = _without_small_counts(panel.layers[0])
        filled = [k for k, count in enumerate(bars.y) if count]
        middle = slice(filled[0], filled[-1] + 1) if filled else slice(0)
        return _around(panel, replace(bars, x=bars.x[middle], y=bars.y[middle]))
    if panel.name in _OF_ROWS:
        return _around(panel, _density(next(layer for layer in panel.layers if layer.kind == "points")))
    return None


def _without_small_counts(layer: Layer) -> Layer:
    return replace(layer, y=[count if count >= FEWEST_IN_A_CELL else 0.0 for count in layer.y])


def _around(panel: Panel, marks: Layer) -> Panel | None:
    """The marks, with the panel's guides and curves. Those would otherwise run out to the most extreme rows."""
    if len(marks.x) < 2:
        return None
    guides = [layer for layer in panel.layers if layer.kind == "hline"]
    lines = [layer for layer in panel.layers if layer.kind == "line" and not layer.marked]
    within = [_between(line, min(marks.x), max(marks.x)) for line in lines]
    return replace(panel, layers=[marks, *guides, *(line for line in within if line.x)], y_limits=[])


def _between(line: Layer, low: float, high: float) -> Layer:
    def height(x: float) -> float:
        k = bisect_left(line.x, x)
        return line.y[k - 1] + (line.y[k] - line.y[k - 1]) * (x - line.x[k - 1]) / (line.x[k] - line.x[k - 1])

    places = (low + (high - low) * k / _PLACES_ON_A_LINE for k in range(_PLACES_ON_A_LINE + 1))
    covered = [x for x in places if line.x and line.x[0] < x < line.x[-1]]
    return replace(line, x=list(map(_tidy, covered)), y=[_tidy(height(x)) for x in covered])


def _density(points: Layer) -> Layer:
    """Counts on a grid of round numbers, whose edges say nothing of any row."""
    cells_across = min(max(math.sqrt(len(points.x) / 10), 2), 12)
    width, height = (_round_step(values, cells_across) for values in (points.x, points.y))
    counts = Counter((round(x / width), round(y / height)) for x, y in zip(points.x, points.y, strict=True))
    cells = sorted(cell for cell, count in counts.items() if count >= FEWEST_IN_A_CELL)
    return Layer(
        "density",
        x=[_tidy(column * width) for column, _ in cells],
        low=[_tidy((row - 0.5) * height) for _, row in cells],
        high=[_tidy((row + 0.5) * height) for _, row in cells],
        width=width,
        counts=[counts[cell] for cell in cells],
    )


def _round_step(values: list[float], cells: float) -> float:
    low, *_, high = statistics.quantiles(values, n=20, method="inclusive") if len(values) > 1 else (0, 0)
    return float(f"{(high - low or abs(high) or 1) / cells:.1g}")


def _tidy(value: float) -> float:
    return float(f"{value:.12g}")
