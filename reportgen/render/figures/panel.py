"""One panel in a given rectangle of a figure. Margins come from measured text, which spares a layout pass."""

import math
from dataclasses import dataclass

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import NullLocator
from matplotlib.transforms import Affine2D, Bbox

from reportgen.render.figures.heatmap import draw_heatmap
from reportgen.render.figures.labels import LONGEST_POINT_LABEL, PointLabel, place_labels, shortened
from reportgen.render.figures.marks import column_width, draw_layer, tone_colour
from reportgen.render.figures.scales import Scale, level_scale, padded_range, upright_scale
from reportgen.render.figures.style import LABEL_SIZE, SMALL_SIZE, TITLE_SIZE
from reportgen.render.fonts import text_width
from reportgen.render.theme import Theme
from reportgen.results import Layer, Panel

_TITLE_HEIGHT = 13
_LEGEND_LINE = 10
_LEGEND_KEY = 3.2 * SMALL_SIZE  # a key, with the gaps on both sides of it
_AXIS_LABEL = 11
_RIGHT_MARGIN = 10
_NAMES_SHARE = 0.38


@dataclass(frozen=True)
class Headroom:
    """The room above the axes. Panels side by side share it, so that their axes line up."""

    title: float
    legend: float


def headroom(panels: list[Panel], width: float) -> Headroom:
    lines = max(math.ceil(len(_legend_texts(panel)) / _legend_columns(panel, width)) for panel in panels)
    return Headroom(_TITLE_HEIGHT * any(panel.title for panel in panels), _LEGEND_LINE * lines)


def draw_panel(figure: Figure, panel: Panel, area: Bbox, above: Headroom, theme: Theme) -> None:
    """`area` is in points from the figure's bottom left corner."""
    heatmap = next((layer for layer in panel.layers if layer.kind == "heatmap"), None)
    bottom = area.y0 + (5 if heatmap else 18) + _AXIS_LABEL * bool(panel.x_label)
    top = area.y1 - above.title - above.legend - 5
    y_scale = _names_scale(panel, area.width) if panel.rows else upright_scale(*_y_range(panel), top - bottom)
    left = area.x0 + y_scale.widest_label + 5 + (_AXIS_LABEL + 2) * bool(panel.y_label)
    frame = Bbox.from_extents(left, bottom, area.x1 - _RIGHT_MARGIN, top)

    points = Affine2D().scale(1 / 72) + figure.dpi_scale_trans
    axes = figure.add_axes(frame.transformed(points - figure.transFigure).bounds)
    axes.set_ylim(y_scale.low, y_scale.high)
    axes.grid(axis="x" if panel.rows else "y")
    if panel.rows:
        _write_names(axes, y_scale, frame)
    else:
        axes.set_yticks(y_scale.ticks, y_scale.labels)
    _write_titles(axes, panel, area, frame)
    if heatmap:
        draw_heatmap(axes, heatmap, panel.rows, frame.width, theme)
        return

    if panel.x_scale == "log":
        axes.set_xscale("log")
        axes.xaxis.set_minor_locator(NullLocator())
    x_scale = level_scale(*_x_range(panel, frame.width), frame.width, panel.x_scale)
    axes.set_xticks(x_scale.ticks, _unless_cut_off(x_scale, frame, panel))
    axes.set_xlim(x_scale.low, x_scale.high)

    keys: dict[str, Artist] = {}
    for layer in panel.layers:
        keys.setdefault(layer.legend, draw_layer(axes, layer, theme))
    if texts := _legend_texts(panel):
        axes.legend(
            [keys[text] for text in texts],
            [shortened(text, area.width - _LEGEND_KEY) for text in texts],
            loc="upper left",
            bbox_to_anchor=(area.x0 + 1, area.y1 - above.title - 1),
            bbox_transform=points,
            ncols=_legend_columns(panel, area.width),
            frameon=False,
            borderpad=0,
            borderaxespad=0,
            handlelength=1.5,
            handletextpad=0.5,
            columnspacing=1.2,
            labelspacing=0.25,
        )
    if labels := [label for layer in panel.layers for label in _point_labels(layer, theme)]:
        marks = [_ink(axes, layer) for layer in panel.layers if layer.kind in ("points", "line") and layer.x]
        place_labels(axes, labels, np.concatenate(marks))


def _ink(axes: Axes, layer: Layer) -> np.ndarray:
    """The pixels that a label had better not cover: each point, or spots all along a line."""
    pixels = axes.transData.transform(np.column_stack([layer.x, layer.y]).astype(float))
    if layer.kind == "points":
        return pixels
    along = np.linspace(0, len(pixels) - 1, 80)
    return np.column_stack([np.interp(along, np.arange(len(pixels)), coordinates) for coordinates in pixels.T])


def _write_names(axes: Axes, names: Scale, frame: Bbox) -> None:
    """As plain text, which is several times quicker than a tick for each."""
    axes.set_yticks([])
    for row, name in zip(names.ticks, names.labels, strict=True):
        axes.text(-3 / frame.width, row, name, ha="right", va="center_baseline", transform=axes.get_yaxis_transform())


def _write_titles(axes: Axes, panel: Panel, area: Bbox, frame: Bbox) -> None:
    """Everything is given its place, or matplotlib would measure every tick label to find one."""
    left, bottom, right, top = (area.extents - np.tile(frame.min, 2)) / np.tile(frame.size, 2)
    title = shortened(panel.title, (area.width - 4) / 1.05, TITLE_SIZE)
    axes.set_title(title, loc="left", x=left + 1 / frame.width, y=top - 9 / frame.height, pad=0)

    x_label = shortened(panel.x_label, area.width - 4, LABEL_SIZE)
    overhang = max(0, text_width(x_label, LABEL_SIZE) / 2 + 2 - (right - 0.5) * frame.width)
    axes.set_xlabel(x_label, va="baseline")
    axes.xaxis.set_label_coords(0.5 - overhang / frame.width, bottom + 7.5 / frame.height)
    y_label = shortened(panel.y_label, frame.y1 - area.y0, LABEL_SIZE)
    overhang = max(0, (text_width(y_label, LABEL_SIZE) - frame.height) / 2 - 3)
    axes.set_ylabel(y_label, va="baseline")
    axes.yaxis.set_label_coords(left + 8 / frame.width, 0.5 - overhang / frame.height)


def _unless_cut_off(scale: Scale, frame: Bbox, panel: Panel) -> list[str]:
    """The tick labels, less the last if it would run off the panel."""
    if not scale.ticks:
        return []
    low, last, high = map(math.log if panel.x_scale == "log" else float, (scale.low, scale.ticks[-1], scale.high))
    room = (high - last) / (high - low) * frame.width + _RIGHT_MARGIN
    return [*scale.labels[:-1], scale.labels[-1] if text_width(scale.labels[-1], SMALL_SIZE) / 2 <= room else ""]


def _names_scale(panel: Panel, width: float) -> Scale:
    names = [shortened(name, width * _NAMES_SHARE) for name in panel.rows]
    return Scale(len(names) - 0.4, -0.6, list(range(len(names))), names)


def _x_range(panel: Panel, width: float) -> tuple[float, float]:
    values: list[float] = []
    for layer in panel.layers:
        values += layer.x
        if layer.kind == "intervals":
            values += layer.low + layer.high
        elif layer.kind == "density":
            values += [x + side * layer.width / 2 for x in layer.x for side in (-1, 1)]
        elif layer.kind == "columns" and layer.x:
            values += [layer.x[0] - column_width(layer) / 2, layer.x[-1] + column_width(layer) / 2]
    log = panel.x_scale == "log"
    has_bars = any(layer.kind == "bars" for layer in panel.layers)
    if log and has_bars:
        # Bars on a log axis are ratios, which grow from one.
        values.append(1)
    low, high = padded_range(values, from_zero=has_bars, log=log)

    end_labels = [layer.labels[0] for layer in panel.layers if layer.kind == "line" and layer.labels]
    room = min(max((text_width(text, SMALL_SIZE) for text in end_labels), default=0), LONGEST_POINT_LABEL, width / 3)
    stretch = room / (width - room)
    return low, (high * (high / low) ** stretch if log else high + (high - low) * stretch)


def _y_range(panel: Panel) -> tuple[float, float]:
    if panel.y_limits and panel.y_limits[0] < panel.y_limits[1]:
        return panel.y_limits[0], panel.y_limits[1]
    values = [value for layer in panel.layers for value in (*layer.y, *layer.low, *layer.high)]
    return padded_range(values, from_zero=any(layer.kind == "columns" for layer in panel.layers))


def _legend_texts(panel: Panel) -> list[str]:
    return list(dict.fromkeys(layer.legend for layer in panel.layers if layer.legend))


def _legend_columns(panel: Panel, width: float) -> int:
    entries = [text_width(text, SMALL_SIZE) + _LEGEND_KEY for text in _legend_texts(panel)]
    for columns in range(len(entries), 1, -1):
        if sum(max(column) for column in np.array_split(entries, columns)) <= width + SMALL_SIZE:
            return columns
    return 1


def _point_labels(layer: Layer, theme: Theme) -> list[PointLabel]:
    if layer.kind not in ("points", "line") or not layer.labels:
        return []
    colour = theme.colours["quiet"] if layer.tone == "muted" else tone_colour(layer, theme)
    spots = (
        zip(layer.x, layer.y, strict=True) if layer.kind == "points" else zip(layer.x[-1:], layer.y[-1:], strict=True)
    )
    return [
        PointLabel(x, y, text, colour)
        for (x, y), text in zip(spots, layer.labels, strict=False)
        if text and np.isfinite(np.array([x, y], dtype=float)).all()
    ]
