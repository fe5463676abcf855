"""Charts, drawn with matplotlib."""

from reportgen.render.figures.pictures import draw

__all__ = ["draw"]
