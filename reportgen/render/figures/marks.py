"""One function for each kind of layer. Each returns the artist that stands for the layer in a legend."""

from collections.abc import Callable

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from matplotlib.colors import to_rgba

from reportgen.render.theme import Theme
from reportgen.results import Layer

_TONE_COLOURS = {"main": "accent", "second": "second", "third": "third", "muted": "muted", "alert": "problem"}
# Shapes and dashes keep the tones apart on a black-and-white printer.
_TONE_MARKERS = {"main": "o", "second": "s", "third": "^", "muted": "o", "alert": "D"}
_TONE_DASHES: dict[str, tuple[float, ...]] = {"third": (3.5, 1.8)}
_GUIDE_DASHES = (4, 3)
_FEW_POINTS = 60


def tone_colour(layer: Layer, theme: Theme) -> str:
    return theme.colours[_TONE_COLOURS[layer.tone]]


def draw_layer(axes: Axes, layer: Layer, theme: Theme) -> Artist:
    return _MARKS[layer.kind](axes, layer, tone_colour(layer, theme))


def _points(axes: Axes, layer: Layer, colour: str) -> Artist:
    # Crowds get smaller, fainter dots, so that density shows.
    crowding = np.log10(max(len(layer.x), 1))
    size = float(np.interp(crowding, [1.3, 3.3], [3.8, 1.8]))
    (dots,) = axes.plot(
        layer.x,
        layer.y,
        linestyle="none",
        marker=_TONE_MARKERS[layer.tone],
        markersize={"alert": 3.2, "muted": min(size, 2.6)}.get(layer.tone, size),
        markeredgewidth=0,
        color=colour,
        alpha=1 if len(layer.x) <= _FEW_POINTS else np.interp(crowding, [1.8, 3.3], [0.7, 0.35]),
        zorder=4 if layer.labels or layer.tone == "alert" else 2,
    )
    return dots


def _line(axes: Axes, layer: Layer, colour: str) -> Artist:
    (line,) = axes.plot(
        layer.x,
        layer.y,
        color=colour,
        linewidth=0.8 if layer.tone == "muted" else 1.3,
        dashes=_TONE_DASHES.get(layer.tone, ()),
        marker=_TONE_MARKERS[layer.tone] if layer.marked else "",
        markersize=3.4,
        markeredgewidth=0,
        zorder=2.8 if layer.tone == "muted" else 3,
    )
    return line


def _band(axes: Axes, layer: Layer, colour: str) -> Artist:
    alpha = 0.28 if layer.tone == "muted" else 0.15
    x, low, high = np.asarray([layer.x, layer.low, layer.high], dtype=float)
    return axes.fill_between(x, low, high, color=colour, alpha=alpha, linewidth=0, zorder=1)


def column_width(layer: Layer) -> float:
    return layer.x[1] - layer.x[0] if len(layer.x) > 1 else 1.0


def _columns(axes: Axes, layer: Layer, colour: str) -> Artist:
    half = column_width(layer) / 2
    boxes = [_box(x - half, x + half, 0, y) for x, y in zip(layer.x, layer.y, strict=True)]
    columns = PolyCollection(boxes, facecolor=colour, alpha=0.6, edgecolor="white", linewidth=0.4, zorder=2)
    return axes.add_collection(columns, autolim=False)


def _density(axes: Axes, layer: Layer, colour: str) -> Artist:
    half, most = layer.width / 2, max(layer.counts, default=1)
    boxes = [_box(x - half, x + half, low, high) for x, low, high in zip(layer.x, layer.low, layer.high, strict=True)]
    shades = [to_rgba(colour, 0.08 + 0.62 * count / most) for count in layer.counts]
    cells = PolyCollection(boxes, facecolors=shades, edgecolor="white", linewidth=0.4, zorder=2)
    return axes.add_collection(cells, autolim=False)


def _bars(axes: Axes, layer: Layer, colour: str) -> Artist:
    # An infinite bar runs to the edge, and on a log axis every bar starts there.
    low, high = axes.get_xlim()
    ends = np.clip(np.asarray(layer.x, dtype=float), low, high)
    boxes = [_box(max(low, 0), end, y - 0.3, y + 0.3) for end, y in zip(ends, layer.y, strict=True)]
    return axes.add_collection(PolyCollection(boxes, facecolor=colour, linewidth=0, zorder=2), autolim=False)


def _intervals(axes: Axes, layer: Layer, colour: str) -> Artist:
    low, high = np.clip(np.asarray([layer.low, layer.high], dtype=float), *axes.get_xlim())
    axes.hlines(layer.y, low, high, color=colour, linewidth=1.1, zorder=3)
    marker = _TONE_MARKERS[layer.tone]
    return axes.plot(layer.x, layer.y, marker, color=colour, markersize=4, markeredgewidth=0, zorder=4)[0]


def _guides(axes: Axes, layer: Layer, colour: str) -> Artist:
    # One line, broken between guides, runs from edge to edge of the axes.
    level = layer.kind == "hline"
    at = np.repeat(np.asarray(layer.y if level else layer.x, dtype=float), 3)
    along = np.resize([*(axes.get_xlim() if level else axes.get_ylim()), np.nan], at.size)
    x, y = (along, at) if level else (at, along)
    return axes.plot(x, y, color=colour, linewidth=0.7, dashes=_GUIDE_DASHES, zorder=2.5)[0]


def _box(left: float, right: float, bottom: float, top: float) -> list[tuple[float, float]]:
    return [(left, bottom), (right, bottom), (right, top), (left, top)]


_MARKS: dict[str, Callable[[Axes, Layer, str], Artist]] = {
    "points": _points,
    "line": _line,
    "band": _band,
    "columns": _columns,
    "density": _density,
    "bars": _bars,
    "intervals": _intervals,
    "hline": _guides,
    "vline": _guides,
}
