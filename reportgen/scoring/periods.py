"""The score over time."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reportgen.data.table import Column
from reportgen.model.bins import equal_bins
from reportgen.model.spec.coding import numbers
from reportgen.results.measurements.scoring import Period
from reportgen.scoring.metrics import score_of
from reportgen.scoring.predictions import Predictions

_MOST_PERIODS = 12
_ROWS_A_PERIOD = 30
_EVENTS_A_PERIOD = 8


@dataclass(frozen=True)
class Timeline:
    """Predictions in up to twelve periods of about as many rows. Equal times stay together."""

    predictions: Predictions
    column: Column

    @classmethod
    def of(cls, p: Predictions, time: str | None) -> "Timeline | None":
        if time is None or time not in p.table.columns:
            return None
        if (missing := p.column(time).missing).any():
            p = p.take(np.flatnonzero(~missing))
        timeline = cls(p, p.column(time))
        return timeline if len(p) >= 2 * _ROWS_A_PERIOD and timeline.count > 1 else None

    @cached_property
    def _times(self) -> np.ndarray:
        return self.column.values if self.column.levels else numbers(self.column)

    @cached_property
    def _period(self) -> np.ndarray:
        p = self.predictions
        events = p.family.events(p.y)
        count = min(_MOST_PERIODS, len(p) // _ROWS_A_PERIOD, len(p) if events is None else events // _EVENTS_A_PERIOD)
        return equal_bins(self._times, max(count, 1))

    @cached_property
    def count(self) -> int:
        return int(self._period.max()) + 1

    def between(self, first: int, stop: int) -> Predictions:
        return self.predictions.take(np.flatnonzero((self._period >= first) & (self._period < stop)))

    def without(self, period: int) -> Predictions:
        return self.predictions.take(np.flatnonzero(self._period != period))

    @cached_property
    def periods(self) -> list[Period]:
        return [self._row(np.flatnonzero(self._period == k)) for k in range(self.count)]

    def _row(self, at: np.ndarray) -> Period:
        part, times = self.predictions.take(at), self._times[at]
        first, last = (time_label(self.column, at[end]) for end in (times.argmin(), times.argmax()))
        score = score_of(part)
        return Period(
            name=first,
            last=last,
            rows=len(at),
            score=score.value,
            score_se=score.se,
            predicted=part.values.mean(),
            observed=part.y.mean(),
        )


def time_label(column: Column, position: int) -> str:
    """To the day, unless the column spans only a few."""
    if column.kind == "date" and column.values[position] != column.values[position].astype("datetime64[D]"):
        is_long = np.nanmax(column.values) - np.nanmin(column.values) > np.timedelta64(_MOST_PERIODS, "D")
        moment = column.values[[position]].astype("datetime64[D]" if is_long else "datetime64[m]")
        return replace(column, values=moment).label(0)
    return column.label(position)
