"""A chart as a matplotlib figure, as one image file, or as a picture of each panel."""

from functools import cache
from io import BytesIO

from matplotlib.backends.backend_agg import RendererAgg
from matplotlib.figure import Figure
from matplotlib.transforms import Bbox
from PIL import Image

from reportgen.render.figures.panel import draw_panel, headroom
from reportgen.render.figures.style import report_style, undrawable
from reportgen.render.geometry import panel_grid
from reportgen.render.theme import Theme, load_theme
from reportgen.results import Chart, Layer, Panel

PRINT_DPI = 288  # four pixels to the point
_SCREEN_DPI = 144
_PALETTE_SIZE = 96


class _NotebookFigure(Figure):
    """A notebook shows a plain Figure as a picture only after pyplot has been used."""

    def _repr_png_(self) -> bytes:
        file = BytesIO()
        self.savefig(file, format="png")
        return file.getvalue()


def draw(chart: Chart, theme: Theme | None = None) -> Figure:
    """All the panels in one figure, arranged as in the report."""
    theme = theme or load_theme()
    grid = panel_grid(chart)
    top = sum(grid.heights[:: grid.across])
    with report_style(chart, theme):
        figure = _blank_figure(grid.width * grid.across, top, _SCREEN_DPI)
        above = headroom(chart.panels, grid.width)
        for index, (panel, height) in enumerate(zip(chart.panels, grid.heights, strict=True)):
            column = index % grid.across
            top -= height if column == 0 else 0
            draw_panel(figure, panel, Bbox.from_bounds(column * grid.width, top, grid.width, height), above, theme)
    return figure


class FigureRenderer:
    """What a worker does with charts."""

    def __init__(self) -> None:
        # Pictures of one size share a renderer, and with it a pixel buffer and the measurements of their text.
        self._renderer = cache(RendererAgg)

    def warm_up(self) -> None:
        """Draw something small, so that fonts and matplotlib's late imports are loaded before the first real chart."""
        layer = Layer("line", [0, 1], [0, 1], legend="a")
        self.panels(Chart([Panel("", [layer], title="a")]), load_theme())

    def panels(self, chart: Chart, theme: Theme) -> list[bytes]:
        """Each panel as a PNG of its own, so that a page can rearrange them to suit its width."""
        grid = panel_grid(chart)
        pictures = []
        with report_style(chart, theme):
            above = headroom(chart.panels, grid.width)
            for panel, height in zip(chart.panels, grid.heights, strict=True):
                figure = _blank_figure(grid.width, height, PRINT_DPI)
                draw_panel(figure, panel, Bbox.from_bounds(0, 0, grid.width, height), above, theme)
                pictures.append(self._rasterise(figure))
        return pictures

    def png(self, chart: Chart, theme: Theme) -> bytes:
        figure = draw(chart, theme)
        figure.set_dpi(PRINT_DPI)
        with report_style(chart, theme):
            return self._rasterise(figure)

    def svg(self, chart: Chart, theme: Theme) -> bytes:
        file = BytesIO()
        with report_style(chart, theme):
            draw(chart, theme).savefig(file, format="svg", metadata={"Date": None})
        return file.getvalue()

    def missing_glyphs(self, charts: list[Chart]) -> set[str]:
        return {character for chart in charts for character in undrawable(chart)}

    def _rasterise(self, figure: Figure) -> bytes:
        width, height = (round(pixels) for pixels in figure.bbox.size)
        renderer = self._renderer(width, height, PRINT_DPI)
        renderer.clear()
        figure.draw(renderer)
        return _palette_png(Image.frombuffer("RGBX", (width, height), renderer.buffer_rgba(), "raw", "RGBX", 0, 1))


def _blank_figure(width: float, height: float, dpi: int) -> Figure:
    return _NotebookFigure(figsize=(width / 72, height / 72), dpi=dpi)


def _palette_png(pixels: Image.Image) -> bytes:
    """A chart has few colours, so a palette makes its file a third of the size, and quicker to compress."""
    image = pixels.convert("RGB").quantize(_PALETTE_SIZE, Image.Quantize.FASTOCTREE)
    # The background is averaged with its palest neighbours, which would show as a grey box on white paper.
    palette = image.getpalette() or []
    background = 3 * image.crop((0, 0, 1, 1)).tobytes()[0]
    palette[background : background + 3] = [255, 255, 255]
    image.putpalette(palette)
    file = BytesIO()
    image.save(file, "PNG", bits=8, dpi=(PRINT_DPI, PRINT_DPI))
    return file.getvalue()
