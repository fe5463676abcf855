"""Charts as data. A check says what to plot; the catalogue supplies the words; one module draws."""

from dataclasses import dataclass, field
from typing import Literal

from typing_extensions import TypedDict  # pydantic can't check typing's before Python 3.12

Tone = Literal["main", "second", "third", "muted", "alert"]
Scale = Literal["linear", "log", "integer"]
LayerKind = Literal["points", "line", "band", "columns", "bars", "intervals", "hline", "vline", "heatmap", "density"]


class ChartParams(TypedDict, total=False):
    """What the words of a chart, or of one panel, may need."""

    column: str
    other: str  # a second column
    shown: int  # the rows that are plotted as points
    drawn: int  # the terms that are drawn, of the `total`
    first: int  # the rows of a series that are drawn, of the `total`
    limit: int
    total: int
    binned: bool
    clipped: bool
    tested: bool


@dataclass(frozen=True)
class Layer:
    """One set of marks. What each kind reads:

    points     x, y; `labels`, if given, are written beside the points
    line       x, y; `marked` adds a dot at each point; one label, if given, is written at the line's end
    band       x, low, high
    columns    x (centres, evenly spaced), y: upright touching bars, as in a histogram
    bars       x (lengths), y (positions in the panel's `rows`): level bars
    intervals  x, low, high, y (positions in the panel's `rows`): a dot with a level whisker
    hline      y: dashed guides;  vline: the same for x
    density    x (centres), `width`, low, high: cells, shaded by their `counts`
    heatmap    x holds a square matrix of values from -1 to 1, row after row, named by the panel's `rows`
    """

    kind: LayerKind
    x: list[float] = field(default_factory=list)
    y: list[float] = field(default_factory=list)
    low: list[float] = field(default_factory=list)
    high: list[float] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    tone: Tone = "main"
    marked: bool = False
    legend: str = ""  # a catalogue key in an audit, its wording in a document
    width: float = 0
    counts: list[int] = field(default_factory=list)


@dataclass(frozen=True)
class Panel:
    """One pair of axes. `name` finds its wording, which fills in the title and labels for a document."""

    name: str
    layers: list[Layer]
    params: ChartParams = field(default_factory=ChartParams)
    rows: list[str] = field(default_factory=list)  # names down the y axis, top first
    x_scale: Scale = "linear"
    y_limits: list[float] = field(default_factory=list)  # [low, high], when the data would stretch the axis too far
    title: str = ""
    x_label: str = ""
    y_label: str = ""


@dataclass(frozen=True)
class Chart:
    """One numbered figure: one to six panels."""

    panels: list[Panel]
    params: ChartParams = field(default_factory=ChartParams)
