"""Axis limits, ticks and tick labels, worked out before drawing so that margins can be fixed."""

import math
from dataclasses import dataclass
from decimal import Decimal

import numpy as np
from matplotlib.ticker import MaxNLocator

from reportgen.render.figures.style import SMALL_SIZE
from reportgen.render.fonts import text_width

_PADDING = 0.05
_LABEL_GAP = 9


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    ticks: list[float]
    labels: list[str]

    @property
    def widest_label(self) -> float:
        return max((text_width(label, SMALL_SIZE) for label in self.labels), default=0)


def padded_range(values: list[float], *, from_zero: bool = False, log: bool = False) -> tuple[float, float]:
    """The range of the drawable values with a little air around it. Bars start from zero with none."""
    array = np.asarray(values, dtype=float)
    array = array[np.isfinite(array)]
    if log:
        array = np.log10(array[array > 0])
    elif from_zero:
        array = np.append(array, 0)
    low, high = (float(array.min()), float(array.max())) if array.size else (0.0, 1.0)
    is_flat = high - low <= 1e-14 * abs(high)
    air = (abs(high) * _PADDING or 1.0) if is_flat else (high - low) * _PADDING
    if log:
        return 10 ** max(low - air, -300), 10 ** min(high + air, 300)
    return (low if from_zero and low == 0 else low - air), high + air


def upright_scale(low: float, high: float, length: float) -> Scale:
    return _linear(low, high, max(2, int(length / 20)), integer=False)


def level_scale(low: float, high: float, length: float, kind: str) -> Scale:
    """The most ticks whose labels fit side by side in `length` points."""
    for intervals in range(max(2, int(length / (20 if kind == "integer" else 30))), 0, -1):
        scale = (
            _logarithmic(low, high, intervals) if kind == "log" else _linear(low, high, intervals, kind == "integer")
        )
        if (scale.widest_label + _LABEL_GAP) * len(scale.ticks) <= length:
            break
    return scale


def _linear(low: float, high: float, intervals: int, integer: bool) -> Scale:
    locator = MaxNLocator(intervals, steps=[1, 2, 5, 10], integer=integer, min_n_ticks=min(3, intervals + 1))
    candidates = [float(tick) for tick in locator.tick_values(low, high)]
    step = Decimal(f"{candidates[1] - candidates[0]:.0e}")
    ticks = [tick for tick in candidates if low <= tick <= high and (not integer or tick.is_integer())]
    exact = [round(Decimal(tick) / step) * step for tick in ticks]
    scientific = step >= 10**6 or step < Decimal("1e-4")
    # Years read better without a separator.
    grouped = max(abs(low), abs(high)) >= 10_000
    return Scale(low, high, ticks, [_label(value, scientific, grouped) for value in exact])


def _logarithmic(low: float, high: float, intervals: int) -> Scale:
    first, last = math.floor(math.log10(low)), math.ceil(math.log10(high))
    stride = math.ceil((last - first) / (intervals + 1)) or 1
    for multiples in ((1, 2, 5), (1, 3), (1,)):
        exact = [
            Decimal(multiple).scaleb(power)
            for power in range(first, last + 1)
            for multiple in multiples
            if power % stride == 0 and low <= multiple * 10.0**power <= high
        ]
        if len(exact) <= intervals + 1:
            break
    if len(exact) < 2:
        return _linear(low, high, intervals, integer=False)
    scientific = exact[-1] >= 10**6 or exact[0] < Decimal("1e-4")
    return Scale(low, high, [float(value) for value in exact], [_label(value, scientific, True) for value in exact])


def _label(value: Decimal, scientific: bool, grouped: bool) -> str:
    if value == 0:
        return "0"
    text = f"{value.normalize():e}".replace("+", "") if scientific else f"{value:{',' if grouped else ''}f}"
    return text.replace("-", "−")
