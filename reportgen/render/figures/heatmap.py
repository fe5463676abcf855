"""A correlation matrix as its lower triangle. Columns are named along the diagonal, so no name is tilted."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LinearSegmentedColormap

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
    _draw_key(axes, colour_map, width, theme)


def _write_values(axes: Axes, triangle: np.ma.MaskedArray, theme: Theme) -> None:
    """Every value of a small matrix, and the strongest of a large one."""
    cells = sorted(zip(*np.nonzero(~np.ma.getmaskarray(triangle)), strict=True), key=lambda at: -abs(triangle[at]))
    if len(cells) > _MOST_VALUES:
        cells = [at for at in cells[:_MOST_VALUES] if abs(triangle[at]) >= _STRONG]
    for row, column in cells:
        value = triangle[row, column]
        text = f"{value:z.2f}".replace("0.", ".").replace("1.00", "1").replace("-", "−")
        colour = "white" if value >= _STRONG - 0.05 else theme.colours["ink"]
        axes.text(column, row, text, ha="center", va="center_baseline", size=_VALUE_SIZE, color=colour)


def _draw_key(axes: Axes, colour_map: LinearSegmentedColormap, width: float, theme: Theme) -> None:
    """A strip in the empty corner above the diagonal."""
    left, right = 1 - 58 / width, 1 - 4 / width
    steps = np.linspace(-1, 1, 9)
    across = axes.get_yaxis_transform()
    axes.pcolormesh(np.linspace(left, right, 10), [-0.45, -0.1], [steps], cmap=colour_map, transform=across)
    for x, text in zip(np.linspace(left + 3 / width, right - 3 / width, 3), ("−1", "0", "1"), strict=True):
        axes.text(
            x, 0.02, text, ha="center", va="top", size=_VALUE_SIZE, color=theme.colours["quiet"], transform=across
        )
