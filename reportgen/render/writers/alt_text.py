"""What a screen reader says for a picture, put together from the figure's own words."""

from reportgen.render.document import Figure
from reportgen.render.printable import one_line
from reportgen.results import Panel


def panel_alt_text(figure: Figure, panel: Panel) -> str:
    axes = " / ".join(label for label in (panel.y_label or ", ".join(panel.rows), panel.x_label) if label)
    return one_line(": ".join(part for part in (panel.title or figure.title, axes) if part))


def figure_alt_text(figure: Figure) -> str:
    return "; ".join(panel_alt_text(figure, panel) for panel in figure.chart.panels)
