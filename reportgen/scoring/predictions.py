"""Some rows, their outcomes, and a prediction of each that was made without its outcome."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy import linalg

from reportgen.data.table import Column, Table
from reportgen.model.bins import equal_bins
from reportgen.model.families import Family
from reportgen.model.response import Response
from reportgen.results.measurements.scoring import PredictionForm

_RANKS_AS_CHANCES = 20
_ROWS_A_GROUP = 15


def _share_below(ordered: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Ties count half."""
    return (np.searchsorted(ordered, values, "left") + np.searchsorted(ordered, values, "right")) / (2 * len(ordered))


class Estimate(NamedTuple):
    value: float
    se: float


@dataclass(frozen=True)
class Predictions:
    family: Family
    table: Table
    rows: np.ndarray  # positions in `table`, which is never copied
    response: Response
    values: np.ndarray  # as they were given
    means: np.ndarray  # chances cut off at 0 and 1; for ranks and calls, the event's rate at similar values
    form: PredictionForm
    margins: np.ndarray | None = None  # half the width of each prediction interval
    group: str | None = None  # the column that marks related rows
    # Of a mean error's variance. A model that was fitted to few rows is a little off on any new ones, however alike.
    widening: float = 1

    @classmethod
    def of(
        cls, family: Family, table: Table, response: Response, values: np.ndarray, form: PredictionForm | None = None
    ) -> Self:
        """Of every row of the table."""
        form, means = form or ("chances" if family.two_outcomes else "numbers"), values
        if form == "chances":
            means = np.clip(values, 0, 1)
        elif form in ("ranks", "calls"):
            bins = equal_bins(values, int(np.clip(len(values) // 50, 2, _RANKS_AS_CHANCES)))
            bins = bins if form == "ranks" else np.unique(values, return_inverse=True)[1]
            means = (np.bincount(bins, response.y) / np.bincount(bins))[bins]
        return cls(family, table, np.arange(len(table)), response, values, means, form)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, at: np.ndarray) -> Self:
        return replace(
            self,
            rows=self.rows[at],
            response=self.response.take(at),
            values=self.values[at],
            means=self.means[at],
            margins=None if self.margins is None else self.margins[at],
        )

    def with_means(self, means: np.ndarray) -> Self:
        """Another model's predictions of the same rows."""
        return replace(self, values=means, means=means, margins=None)

    def column(self, name: str) -> Column:
        column = self.table.columns[name]
        return column if len(self) == len(self.table) else column.take(self.rows)

    @property
    def y(self) -> np.ndarray:
        return self.response.y

    @cached_property
    def errors(self) -> np.ndarray:
        """Predicted less observed."""
        return self.means - self.y

    @cached_property
    def even_errors(self) -> np.ndarray:
        return self.response.evened(self.errors)

    @property
    def bias(self) -> Estimate:
        mean = self.response.mean(self.errors)
        return Estimate(mean, self.mean_of(self.response.weighted(self.errors - mean)).se / self.response.mean_weight)

    @cached_property
    def losses(self) -> np.ndarray:
        return self.family.losses(self.response, self.means)

    @cached_property
    def by_outcome(self) -> tuple[np.ndarray, np.ndarray]:
        """The values for the events, and those for the other rows, each in order."""
        return np.sort(self.values[self.y == 1]), np.sort(self.values[self.y == 0])

    @cached_property
    def auc(self) -> Estimate:
        """With the standard error of DeLong, DeLong and Clarke-Pearson (1988)."""
        events, others = self.by_outcome
        if not (events.size and others.size):
            return Estimate(np.nan, np.nan)
        beating, beaten = _share_below(others, events), _share_below(events, others)
        if min(events.size, others.size) < 2:
            return Estimate(float(beating.mean()), np.nan)
        area, variance = float(beating.mean()), beating.var(ddof=1) / events.size + beaten.var(ddof=1) / others.size
        if self._clusters is not None:
            shares = np.where(self.y == 1, _share_below(others, self.values), 1 - _share_below(events, self.values))
            variance *= self.design_effect((shares - area) / np.where(self.y == 1, events.size, others.size))
        return Estimate(area, float(np.sqrt(variance)))

    @cached_property
    def tenths(self) -> np.ndarray:
        """Each row's group of similar predictions: one of ten, or of fewer where rows are few."""
        return equal_bins(self.means, int(np.clip(len(self) // _ROWS_A_GROUP, 2, 10)))

    def mean_of(self, values: np.ndarray) -> Estimate:
        """The mean of one value for each row. Its standard error is clustered where rows are related."""
        mean = float(values.mean())
        deviations = values - mean
        # SciPy's norm doesn't overflow, as the sum of squared losses would.
        se = linalg.norm(deviations, check_finite=False) / np.sqrt((len(values) - 1) * len(values))
        if self._clusters is not None and (count := self._clusters.max() + 1) > 1:
            sums = np.bincount(self._clusters, deviations)
            se = max(se, linalg.norm(sums, check_finite=False) * np.sqrt(count / (count - 1)) / len(values))
        return Estimate(mean, float(se))

    def design_effect(self, values: np.ndarray) -> float:
        """How many times related rows multiply the variance of a mean of these values."""
        if self._clusters is None or not (variance := values.var(ddof=1)):
            return 1.0
        return float(self.mean_of(values).se ** 2 * len(values) / variance)

    @cached_property
    def level_widening(self) -> float:
        """The same for the mean error of any part of the rows, with the model's own error of estimation."""
        return self.widening * self.design_effect(self.errors)

    @property
    def groups(self) -> int | None:
        return None if self._clusters is None else int(self._clusters.max()) + 1

    @property
    def df(self) -> int:
        """Of the standard errors that `mean_of` gives."""
        return max((self.groups or len(self)) - 1, 1)

    @cached_property
    def _clusters(self) -> np.ndarray | None:
        if self.group is None or self.group not in self.table.columns:
            return None
        return np.unique(self.column(self.group).values, return_inverse=True)[1]
