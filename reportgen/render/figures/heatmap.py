"""A correlation matrix as its lower triangle. Columns are named along the diagonal, so no name is tilted."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.transforms import Affine2D, ScaledTranslation

from reportgen.render.figures.labels import shortened
from reportgen.render.figures.style import SMALL_SIZE
from reportgen.render.fonts import text_width
from reportgen.render.theme import Theme
from reportgen.results import Layer

_VALUE_SIZE = 6.5
_WIDEST_CELL = 44
_STRONG = 0.7
_MOST_VALUES = 36


def draw_heatmap(axes: Axes, layer: Layer, names: list[str], width: float, theme: Theme) -> None:
    """`width` is that of the axes, in points."""
    count = len(names)
    matrix = np.asarray(layer.x, dtype=float).reshape(count, count)
    triangle = np.ma.masked_where(np.triu(np.ones_like(matrix, dtype=bool)) | np.isnan(matrix), matrix)
    last_name = min(text_width(names[-1], SMALL_SIZE) + 4, width / 4)
    cell = min(_WIDEST_CELL, (width - last_name) / max(count - 1, 1))
    axes.set_xlim(-0.5, width / cell - 0.5)
    axes.set_xticks([])
    axes.spines["bottom"].set_visible(False)

    stops = [theme.colours["second"], theme.tint("quiet", 0.07), theme.colours["accent"]]
    colour_map = LinearSegmentedColormap.from_list("correlation", stops)
    edges = np.arange(count + 1) - 0.5
    axes.pcolormesh(edges, edges, triangle, cmap=colour_map, vmin=-1, vmax=1, edgecolors="white", linewidth=0.5)
    for index, name in enumerate(names[:-1]):
        label = shortened(name, min(width - index * cell - 3, width / 2))
        axes.text(index - 0.5 + 2 / cell, index, label, va="center_baseline", color=theme.colours["quiet"])
    if cell >= text_width("−.00", _VALUE_SIZE) + 1:
        _write_values(axes, triangle, theme)
    _draw_key(axes, colour_map, theme)


def _write_values(axes: Axes, triangle: np.ma.MaskedArray, theme: Theme) -> None:
    """Every value of a small matrix, and the strong ones of a large matrix unless they too are many."""
    cells = list(zip(*np.nonzero(~np.ma.getmaskarray(triangle)), strict=True))
    if len(cells) > _MOST_VALUES:
        cells = [at for at in cells if abs(triangle[at]) >= _STRONG]
    if len(cells) > _MOST_VALUES:
        return
    for row, column in cells:
        value = triangle[row, column]
        text = f"{value:z.2f}".replace("0.", ".").replace("1.00", "1").replace("-", "−")
        colour = "white" if value >= _STRONG - 0.05 else theme.colours["ink"]
        axes.text(column, row, text, ha="center", va="center_baseline", size=_VALUE_SIZE, color=colour)


def _draw_key(axes: Axes, colour_map: LinearSegmentedColormap, theme: Theme) -> None:
    """A strip in the empty corner above the diagonal, placed in points from that corner."""
    to_corner = ScaledTranslation(1, 1, axes.transAxes)  # type: ignore[arg-type]
    corner = Affine2D().scale(1 / 72) + axes.figure.dpi_scale_trans + to_corner
    axes.pcolormesh(np.linspace(-58, -4, 10), [-6, -2], [np.linspace(-1, 1, 9)], cmap=colour_map, transform=corner)
    for x, text in ((-55, "−1"), (-31, "0"), (-7, "1")):
        axes.text(x, -8, text, ha="center", va="top", size=_VALUE_SIZE, color=theme.colours["quiet"], transform=corner)
