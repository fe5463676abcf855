"""Fitting words into a panel: shortening long names, and placing labels beside points."""

from dataclasses import dataclass

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.transforms import Bbox

from reportgen.render.figures.style import SMALL_SIZE
from reportgen.render.fonts import text_width
from reportgen.render.printable import one_line

LONGEST_POINT_LABEL = 64
_DIRECTIONS = ((1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (-1, 1), (1, -1), (-1, -1))
_DISTANCES = (3.5, 11, 20, 30, 42)


@dataclass(frozen=True)
class PointLabel:
    x: float
    y: float
    text: str
    colour: str


def shortened(text: str, room: float, size: float = SMALL_SIZE) -> str:
    """Cut from the middle, since names that begin alike usually differ at the end."""
    text = one_line(text)
    if text_width(text, size) <= room:
        return text
    for kept in range(min(len(text) - 1, int(room / size * 4)), 1, -1):
        tail = max(1, kept * 2 // 5)
        candidate = f"{text[: kept - tail].rstrip()}…{text[-tail:].lstrip()}"
        if text_width(candidate, size) <= room:
            return candidate
    return "…"


def place_labels(axes: Axes, labels: list[PointLabel], marks: np.ndarray) -> None:
    """Put each label inside the axes and clear of the others, as near its point and over as few `marks` as it can."""
    points_per_pixel = 72 / axes.figure.dpi
    frame = Bbox(axes.bbox.get_points() * points_per_pixel)
    marks = marks * points_per_pixel
    anchors = axes.transData.transform([(label.x, label.y) for label in labels]) * points_per_pixel
    taken = [Bbox.from_bounds(x - 2, y - 2, 4, 4) for x, y in anchors]
    leaders, leader_colours = [], []
    for label, (x, y) in zip(labels, anchors, strict=True):
        text = shortened(label.text, LONGEST_POINT_LABEL)
        spot = _best_spot(x, y, text_width(text, SMALL_SIZE), frame, taken, marks) if frame.contains(x, y) else None
        if spot is None:
            continue
        box, distance = spot
        taken.append(box.padded(1))
        corners = box.get_points()
        if distance > _DISTANCES[0]:
            leaders.append(np.array([(x, y), np.clip((x, y), corners[0] - 0.5, corners[1] + 0.5)]))
            leader_colours.append(label.colour)
        centre = axes.transData.inverted().transform(corners.mean(axis=0) / points_per_pixel)
        axes.text(centre[0], centre[1], text, ha="center", va="center_baseline", color=label.colour, zorder=6)
    if leaders:
        ends = axes.transData.inverted().transform(np.concatenate(leaders) / points_per_pixel).reshape(-1, 2, 2)
        axes.add_collection(LineCollection(list(ends), colors=leader_colours, linewidths=0.35, zorder=3), autolim=False)


def _best_spot(
    x: float, y: float, width: float, frame: Bbox, taken: list[Bbox], marks: np.ndarray
) -> tuple[Bbox, float] | None:
    size = np.array([width, SMALL_SIZE])
    distances = np.repeat(_DISTANCES, len(_DIRECTIONS))
    directions = np.tile(_DIRECTIONS, (len(_DISTANCES), 1))
    reach = distances / np.hypot(*directions.T)
    lows = (x, y) + directions * (reach[:, None] + size / 2) - size / 2
    highs = lows + size
    others = np.array([box.get_points() for box in taken])
    collides = ((lows[:, None] < others[:, 1]) & (highs[:, None] > others[:, 0])).all(axis=2).any(axis=1)
    free = ~collides & (lows >= frame.min).all(axis=1) & (highs <= frame.max).all(axis=1)
    if not free.any():
        return None
    across, up = marks.T
    hidden = (
        (across > lows[:, :1] - 1) & (across < highs[:, :1] + 1) & (up > lows[:, 1:] - 1) & (up < highs[:, 1:] + 1)
    ).sum(axis=1)
    best = int(np.where(free, distances + 8 * np.sqrt(hidden), np.inf).argmin())
    return Bbox([lows[best], highs[best]]), float(distances[best])
