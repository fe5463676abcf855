"""Chart layers from arrays, rounded to what a figure can show."""

from functools import lru_cache
from typing import Any

import numpy as np

from reportgen.results import Layer
from reportgen.results.charts import LayerKind
from reportgen.study import Study

POINTS_SHOWN = 1500
_MARKED = 4
# The places that a dot can take on each axis. In the usual panel, a step is about half of the smallest dot's width.
_STEPS_ACROSS, _STEPS_UP = 160, 100


def shown_rows(study: Study) -> np.ndarray:
    """The seeded sample of rows that scatter plots draw, in random order."""
    return _drawn(len(study.design), study.settings.seed)


def fixed_rows(rows: int) -> np.ndarray:
    """A sample that no seed changes, for whatever a verdict rests on."""
    return _drawn(rows, 0)


@lru_cache(maxsize=16)
def _drawn(rows: int, seed: int) -> np.ndarray:
    drawn = np.random.default_rng(seed).choice(rows, min(rows, POINTS_SHOWN), replace=False)
    drawn.flags.writeable = False
    return drawn


def is_too_coarse_to_scatter(study: Study) -> bool:
    """A target that is mostly 0 or 1 plots as stripes, so its rows are averaged in groups."""
    return study.family.fixed_dispersion and study.design.y.mean() < 1


def rounded(values: Any) -> list[float]:
    values = _finite(values)
    if not values.size:
        return []
    middle = np.abs(values - np.median(values))
    spread = np.quantile(middle, 0.75) or middle.max() or np.abs(values).max() or 1
    return np.round(values, int(np.clip(3 - np.floor(np.log10(spread)), -100, 100))).tolist()


def layer(kind: LayerKind, x: Any = (), y: Any = (), low: Any = (), high: Any = (), **style: Any) -> Layer:
    return Layer(kind, rounded(x), rounded(y), rounded(low), rounded(high), **style)


def points(x: np.ndarray, y: np.ndarray, **style: Any) -> Layer:
    """No finer than the figure shows them, and in an order that tells nothing more."""
    x, y = across(x), up(y)
    order = np.lexsort((y, x))
    return layer("points", x[order], y[order], **style)


def across(values: np.ndarray) -> np.ndarray:
    """Rows' values, as finely as a level axis shows them."""
    return _on_grid(values, _STEPS_ACROSS)


def up(values: np.ndarray) -> np.ndarray:
    """The same for an upright axis."""
    return _on_grid(values, _STEPS_UP)


def _on_grid(values: np.ndarray, steps: int) -> np.ndarray:
    values = _finite(values)
    step = float(f"{np.ptp(values) / steps:.2g}") if values.size else 0
    return np.round(values / step) * step if step else values


def _finite(values: Any) -> np.ndarray:
    return np.clip(np.nan_to_num(np.asarray(values, dtype=float)), -1e100, 1e100)


def curve(x: np.ndarray, y: np.ndarray, **style: Any) -> Layer:
    """A line over an axis that may be logarithmic, whose small values rounding would lose."""
    return Layer("line", [float(f"{value:.5g}") for value in x], rounded(y), **style)


def marked(x: np.ndarray, y: np.ndarray, labels: list[str]) -> list[Layer]:
    """The first few of some points, named."""
    return [layer("points", x[:_MARKED], y[:_MARKED], labels=labels[:_MARKED], tone="alert")] if labels else []


def smooth(x: np.ndarray, y: np.ndarray) -> list[Layer]:
    """Cleveland's LOWESS; nothing where there are too few places to draw it through."""
    from statsmodels.nonparametric.smoothers_lowess import lowess

    places, place, counts = np.unique(x, return_inverse=True, return_counts=True)
    if len(x) < 8 or len(places) < 2:
        return []
    if len(places) <= 12 and len(places) < len(x) / 2:
        return [layer("line", places, np.bincount(place, y) / counts, tone="second")]
    grid = np.unique(np.quantile(x, np.linspace(0.005, 0.995, 32)))
    level = lowess(y, x, frac=0.6 if len(x) < 200 else 0.4, it=0, xvals=grid)
    return [layer("line", grid[np.isfinite(level)], level[np.isfinite(level)], tone="second")]
