"""What a screen reader says for a picture, put together from the figure's own words."""

from reportgen.render.document import Figure
from reportgen.render.printable import abridged, one_line
from reportgen.results import Panel


def panel_alt_text(figure: Figure, panel: Panel) -> str:
    up = abridged(panel.y_label) or ", ".join(map(abridged, panel.rows))
    axes = " / ".join(label for label in (up, abridged(panel.x_label)) if label)
    return one_line(": ".join(part for part in (abridged(panel.title or figure.title), axes) if part))


def figure_alt_text(figure: Figure) -> str:
    return "; ".join(panel_alt_text(figure, panel) for panel in figure.chart.panels)
