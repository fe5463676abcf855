import math
import warnings
from io import BytesIO
from itertools import combinations
from xml.etree import ElementTree

import pytest
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text
from PIL import Image

from reportgen.render.figures import draw
from reportgen.render.figures.labels import shortened
from reportgen.render.figures.pictures import FigureRenderer
from reportgen.render.figures.scales import level_scale
from reportgen.render.geometry import panel_grid
from reportgen.render.theme import load_theme
from reportgen.results import Chart, Layer, Panel
from tests.render.sample import HOSTILE_NAMES, NAMES, charts


def drawn(*panels):
    figure = draw(Chart(list(panels)))
    FigureCanvasAgg(figure).draw()
    return figure


@pytest.mark.parametrize("panels", charts(HOSTILE_NAMES, "등분산성")[:6])
def test_no_text_leaves_the_figure_or_overprints_other_text(panels):
    figure = drawn(*panels)
    texts = [text for text in figure.findobj(Text) if text.get_visible() and text.get_text()]
    boxes = [(text.get_text(), text.get_window_extent().padded(-1)) for text in texts]
    assert boxes
    assert [text for text, box in boxes if figure.bbox.count_contains(box.corners()) < 4] == []
    assert [(a, b) for (a, first), (b, second) in combinations(boxes, 2) if first.overlaps(second)] == []


def test_labels_of_coincident_points_in_a_corner_stay_inside_and_apart():
    labels = [f"row {number}" for number in range(5)]
    (axes,) = drawn(Panel("", [Layer("points", [0], [0]), Layer("points", [1] * 5, [1] * 5, labels=labels)])).axes
    boxes = [text.get_window_extent().padded(-1) for text in axes.texts]
    assert [text.get_text() for text in axes.texts] == labels
    assert all(axes.bbox.count_contains(box.corners()) == 4 for box in boxes)
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))


def test_a_legend_sits_above_the_data_and_keeps_awkward_names():
    names = ["_hidden", "$x^{2$", "a rather long name for one of the lines in a panel"]
    (axes,) = drawn(Panel("", [Layer("line", [0, 1], [0, 1], legend=name) for name in names])).axes
    assert [text.get_text() for text in axes.get_legend().get_texts()] == names
    assert axes.get_legend().get_window_extent().y0 >= axes.bbox.y1


def test_hangul_and_minus_survive_a_later_save(caplog):
    figure = draw(Chart([Panel("", [Layer("points", [-2, 1], [-1, 1])], title="무게 − β", x_label="잔차")]))
    with warnings.catch_warnings(action="error"):
        figure.savefig(BytesIO(), format="png")
    assert caplog.records == []
    assert "−2.0" in [label.get_text() for label in figure.axes[0].get_xticklabels()]


def test_only_characters_in_no_font_are_reported():
    chart = Chart([Panel("", [], title="무게 β \U00016fe4\n")])
    assert FigureRenderer().missing_glyphs([chart]) == {"\U00016fe4"}


@pytest.mark.parametrize(
    "panel",
    [
        Panel("", []),
        Panel("", [Layer("points"), Layer("line"), Layer("columns"), Layer("band"), Layer("hline")]),
        Panel("", [Layer("points", [3, 3], [0, 0], labels=["a", "b"])], x_scale="integer"),
        Panel("", [Layer("points", [2e15, 2e15 + 400], [1e-300, 3e-300])]),
        Panel("", [Layer("line", [0, 1, 2], [math.nan, 1, math.inf], labels=["end"])], x_scale="log"),
        Panel("", [Layer("points", [0, 1], [0, 99], labels=["in", "out"])], y_limits=[-1, 1]),
        Panel("", [Layer("bars", [math.inf, 1e15], [0, 1])], rows=["a", "b"], x_scale="log"),
        Panel("", [Layer("intervals", [1], [0], [-math.inf], [math.nan])], rows=["a"]),
        Panel(
            "",
            [
                Layer("band", [0, 1], low=[None, 0], high=[1, 2]),
                Layer("points", [0, None], [None, 1], labels=["a", "b"]),
            ],
        ),
        Panel("", [Layer("heatmap", [1])], rows=["a"]),
        Panel("", [Layer("heatmap", [1, math.nan, math.nan, 1])], rows=["a", "b"]),
    ],
)
def test_degenerate_data_is_drawn_at_the_planned_size_on_white(panel):
    chart = Chart([panel])
    with warnings.catch_warnings(action="error"):
        (png,) = FigureRenderer().panels(chart, load_theme())
    image, grid = Image.open(BytesIO(png)).convert("RGB"), panel_grid(chart)
    assert image.size == (4 * grid.width, 4 * grid.heights[0])
    assert image.getpixel((0, 0)) == (255, 255, 255)


@pytest.mark.parametrize(
    ("low", "high", "kind", "labels"),
    [
        (-0.21, 0.21, "linear", ["−0.2", "−0.1", "0", "0.1", "0.2"]),
        (1989, 2021, "linear", ["1990", "2000", "2010", "2020"]),
        (0, 65_000, "linear", ["0", "20,000", "40,000", "60,000"]),
        (0, 3.1e9, "linear", ["0", "1e9", "2e9", "3e9"]),
        (0.9, 3.1, "integer", ["1", "2", "3"]),
        (0.9, 22, "log", ["1", "2", "5", "10", "20"]),
    ],
)
def test_tick_labels(low, high, kind, labels):
    assert level_scale(low, high, 160, kind).labels == labels


def test_long_names_keep_both_ends():
    assert shortened(NAMES[3], 100).startswith("distance")
    assert shortened(NAMES[3], 100).endswith("flies")
    assert shortened("rooms", 100) == "rooms"


def test_svg_is_valid_and_repeatable():
    chart = Chart(charts(HOSTILE_NAMES, "a\x00b")[1])
    svg = FigureRenderer().svg(chart, load_theme())
    assert ElementTree.fromstring(svg).tag.endswith("svg")
    assert FigureRenderer().svg(chart, load_theme()) == svg
