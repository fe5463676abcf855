"""Whether a column's new values are its old ones in another unit."""

import math
from typing import NamedTuple

import numpy as np

from reportgen.jobs.watch.column_readings import distance
from reportgen.results import ColumnSummary

_LEAST_FACTOR = 1.5
_LEAST_FACTOR_ABOUT_ZERO = 5  # there, a smaller one is as likely a wider spread
_FEWEST_VALUES = 6
_NEAR = 0.06
# One of the first is so many of the second.
_CONVERSIONS = (
    ("kg", "lb", 2.20462), ("mi", "km", 1.60934), ("in", "cm", 2.54), ("m", "ft", 3.28084), ("gal", "L", 3.78541),
    ("m/s", "km/h", 3.6), ("in", "mm", 25.4), ("oz", "g", 28.3495),
)  # fmt: skip
_ROUND_FACTORS = (10, 12, 24, 60, 100, 1_000, 3_600, 10_000, 1_000_000)


class Conversion(NamedTuple):
    factor: float
    units: list[str] | None = None  # from and to


def conversion(old: ColumnSummary, new: ColumnSummary, rows: int) -> Conversion | None:
    """The level and the spread have moved by one factor, and the shape has stayed. `rows` is the smaller sample's."""
    if not (old.quantiles and new.quantiles and len(set(old.quantiles)) >= _FEWEST_VALUES):
        return None
    before, after = np.array(old.quantiles), np.array(new.quantiles)
    inner = slice(1, -1)
    spread, factor = after[inner].std() / before[inner].std(), np.abs(after[inner]).sum() / np.abs(before[inner]).sum()
    if not (spread > 0 and np.isfinite(spread)):
        return None

    def fits(restored: np.ndarray) -> bool:
        return distance(old.quantiles, restored) <= 0.1 + 2 / math.sqrt(rows)

    if abs(math.log(spread / 1.8)) < 0.2 and fits((after - 32) / 1.8):
        return Conversion(1.8, ["°C", "°F"])
    if abs(math.log(spread * 1.8)) < 0.2 and fits(after * 1.8 + 32):
        return Conversion(1 / 1.8, ["°F", "°C"])
    least = _LEAST_FACTOR_ABOUT_ZERO if before[2] < 0 < before[-3] else _LEAST_FACTOR
    is_scaled = abs(math.log(factor)) >= math.log(least) and abs(math.log(spread / factor)) < abs(math.log(factor)) / 3
    return _likeliest(float(factor)) if is_scaled and fits(after / factor) else None


def _likeliest(factor: float) -> Conversion:
    known = [Conversion(times, [one, other]) for one, other, times in _CONVERSIONS]
    known += [Conversion(times) for times in _ROUND_FACTORS]
    known += [Conversion(1 / each.factor, each.units and each.units[::-1]) for each in known]
    nearest = min(known, key=lambda each: abs(math.log(each.factor / factor)))
    tolerance = _NEAR if nearest.units else 2 * _NEAR
    return nearest if abs(math.log(nearest.factor / factor)) < tolerance else Conversion(factor)
