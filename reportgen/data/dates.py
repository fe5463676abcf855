"""Dates and times of day in their common spellings."""

import re
from datetime import datetime
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

LEAST_SHARE = 0.8  # of cells that must be dates

_SHAPE = re.compile(
    r"(\d{1,4}[-/. ]+\d{1,2}[-/. ]+\d{1,4}|\d{4}[-/]\d\d?$|\d\d?/\d{4}$|\d\d?:\d\d|\d{4} ?년|\d{4}[- ]?Q[1-4]$"
    r"|(\d\d?[- ]?)?(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[-. ,]*\d\d?).{0,30}",
    re.IGNORECASE,
)
_DAY_FIRST = ["%d %m %Y", "%d %m %y"]
_MONTH_FIRST = ["%m %d %Y", "%m %d %y"]
_OTHER_DAYS = ["%Y %m %d", "%d %b %Y", "%d %b %y", "%b %d %Y", "%d%b%Y", "%Y %m", "%m %Y", "%b %Y", "%b %y"]
_CLOCKS = ["%H:%M", "%H:%M:%S", "%H:%M:%S %f", "%I:%M %p", "%I:%M:%S %p", "%p %I:%M", "%p %I:%M:%S"]
_LAYOUTS = [
    *(f"{day} {clock}".strip() for day, clock in product(_MONTH_FIRST + _DAY_FIRST + _OTHER_DAYS, ["", *_CLOCKS])),
    *_CLOCKS,
    "%H %M %S",
]
_RESPELLINGS = [
    (r"(?i)\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]+", r"\1"),
    ("오전", "AM"),
    ("오후", "PM"),
    *((rf"(?i)[- ]?Q{quarter}$", f" {3 * quarter - 2}") for quarter in range(1, 5)),
    (r"[-/.,년월일 ]+", " "),
]


class Dates(NamedTuple):
    values: np.ndarray
    rival: np.ndarray | None = None  # the reading with day and month exchanged, when it fits as well


def looks_like_date(text: str) -> bool:
    return _SHAPE.fullmatch(text.strip()) is not None


def read_dates(texts: list[str], counts: np.ndarray) -> Dates | None:
    """The moment that each distinct text stands for, in UTC if it has an offset; None unless most cells are dates."""
    step = max(1, len(texts) // 20)
    sample = [text for text in texts[::step] if looks_like_date(text)]
    if 2 * len(sample) < len(texts[::step]) or not sample:
        return None
    cells = pd.Series(texts).str.strip()
    if re.match(r"\d{4}-\d\d", sample[0].strip()):
        values = _parsed(cells, "ISO8601")
        if not np.isnat(values).any():
            return Dates(values)
        readings = {"ISO8601": values}
    else:
        readings = {}
    plain, plain_sample = _respelt(cells), _respelt(pd.Series(sample).str.strip())[:: max(1, len(sample) // 3)]
    readings |= {
        layout: _parsed(plain, layout) for layout in _LAYOUTS if any(_fits(text, layout) for text in plain_sample)
    }
    fitted = {layout: counts[~np.isnat(values)].sum() for layout, values in readings.items()}
    if not fitted:
        return None
    best = [layout for layout in fitted if fitted[layout] == max(fitted.values())]
    if "." in sample[0][:3]:  # 01.02.2024 is a European spelling
        best = [layout for layout in best if not layout.startswith("%m %d")] or best
    values = _completed(best[0], readings)
    if counts[~np.isnat(values)].sum() < LEAST_SHARE * counts.sum():
        return None
    exchanged = best[0].replace("%m %d", "%d %m") if best[0].startswith("%m %d") else None
    return _likelier(values, _completed(exchanged, readings)) if exchanged and exchanged in best else Dates(values)


def _respelt(cells: pd.Series) -> pd.Series:
    for pattern, replacement in _RESPELLINGS:
        cells = cells.str.replace(pattern, replacement, regex=True)
    return cells.str.strip()


def _fits(text: str, layout: str) -> bool:
    if text.count(" ") != layout.count(" ") or text.count(":") != layout.count(":"):
        return False
    try:
        datetime.strptime(text, layout)
    except ValueError:
        return False
    return True


def _parsed(cells: pd.Series, layout: str) -> np.ndarray:
    moments = pd.to_datetime(cells, format=layout, errors="coerce", utc=True)
    return moments.dt.tz_localize(None).to_numpy("datetime64[us]", copy=True)


def _completed(layout: str, readings: dict[str, np.ndarray]) -> np.ndarray:
    """One reading, with its gaps filled from those in the same order: midnight is often written with no time."""
    values = readings[layout]
    for other, more in readings.items():
        if other[:5] == layout[:5]:
            values = np.where(np.isnat(values), more, values)
    return values


def _likelier(month_first: np.ndarray, day_first: np.ndarray) -> Dates:
    """Of two possible readings, the one that puts the rows in order, or on the first of each month."""
    if np.array_equal(month_first, day_first, equal_nan=True):
        return Dates(month_first)
    for test in (_on_the_first, _in_order):
        if test(month_first) != test(day_first):
            return Dates(month_first if test(month_first) else day_first)
    return Dates(month_first, day_first)


def _on_the_first(values: np.ndarray) -> bool:
    known = values[~np.isnat(values)]
    return bool((known == known.astype("datetime64[M]")).all())


def _in_order(values: np.ndarray) -> bool:
    steps = np.diff(values[~np.isnat(values)].view(np.int64))
    return bool((steps >= 0).all() or (steps <= 0).all())
