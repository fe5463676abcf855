"""Dates that SPSS, Stata and SAS store as numbers, in formats that pyreadstat leaves as they are."""

import re

import numpy as np
import pandas as pd

_SECOND, _DAY = 1_000, 86_400_000  # in milliseconds
_MOST_YEARS = 8_000
_EPOCHS = {"sav": np.datetime64("1582-10-14", "ms")}
_SAS_STEPS = {
    r"DATETIME|DATEAMPM|[BE]8601D[TNZ]|IS8601DT|NLDATM|MDYAMPM": _SECOND,
    r"DATE|DDMMYY|MMDDYY|MMYY|MONYY|YYM|YYQ|WORDDAT|WEEKDAT|JULIAN|[BE]8601DA|IS8601DA|NLDATE": _DAY,
}
_STEPS = {
    "dta": {r"%-?t?d": _DAY, r"%-?t[cC](?![Hh:.MSsAam_]+$)": 1},
    "sav": {r"QYR|MOYR|WKYR|[AEJS]?DATE|YMDHMS": _SECOND},
    "sas7bdat": _SAS_STEPS,
    "xpt": _SAS_STEPS,
}
_STATA_PERIOD = re.compile(r"%-?t([wmqh])")
_PERIODS_A_YEAR = {"w": 52, "m": 12, "q": 4, "h": 2}


def with_dates(series: pd.Series, shown_as: str, kind: str) -> pd.Series:
    """A column of numbers as dates, if its display format is one of dates. A period becomes its first day."""
    period = _STATA_PERIOD.match(shown_as)
    step = next((step for pattern, step in _STEPS[kind].items() if re.match(pattern, shown_as)), None)
    if not (period or step) or pd.api.types.infer_dtype(series) not in ("integer", "floating", "mixed-integer-float"):
        return series
    numbers = series.astype(float).to_numpy()
    known = ~np.isnan(numbers)
    a_year = _PERIODS_A_YEAR[period[1]] if period else 365 * _DAY / (step or 1)
    if (np.abs(numbers[known]) > _MOST_YEARS * a_year).any():
        return series
    dates = np.full(len(numbers), np.datetime64("NaT", "ms"))
    if period:
        dates[known] = _first_days(np.floor(numbers[known]).astype(np.int64), int(a_year))
    else:
        epoch = _EPOCHS.get(kind, np.datetime64("1960-01-01", "ms"))
        dates[known] = epoch + np.rint(numbers[known] * step).astype("timedelta64[ms]")
    return pd.Series(dates, name=series.name)


def _first_days(periods: np.ndarray, a_year: int) -> np.ndarray:
    years, within = np.divmod(periods, a_year)
    january = np.datetime64("1960-01") + (12 * years).astype("timedelta64[M]")
    if a_year == _PERIODS_A_YEAR["w"]:  # Stata's weeks start afresh each 1 January
        return january + (7 * within).astype("timedelta64[D]")
    return january + (within * 12 // a_year).astype("timedelta64[M]")
