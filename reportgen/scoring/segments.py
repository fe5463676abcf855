"""The segments of the rows where predictions are worst.

Each level of a category, and each fifth of a number, is set against all the other rows: for larger errors, for
errors that lean one way, and for outcomes that don't follow the predictions.
The p-values are Bonferroni's, over every such test.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from reportgen.data.table import Column, spelt
from reportgen.model.bins import equal_bins
from reportgen.model.rows import BLANK
from reportgen.results.measurements.scoring import ErrorSegment, Level
from reportgen.scoring.levels import Means, level_between
from reportgen.scoring.predictions import Predictions

_FEWEST_ROWS = 20
_RANGES = 5
_MOST_VALUES_AS_LEVELS = 12
_ROWS_SCREENED = 30_000
_COLUMNS_KEPT = 4
_LISTED = 8
_COPY = 0.99  # a column that correlates so with the outcomes or the errors was made from them
_TESTS_A_SEGMENT = 3
_LEAST_SPREAD = 0.2  # of the predictions' variance; where they hardly vary, their slope does no harm


def worst_segments(p: Predictions, names: Sequence[str], codes: Sequence[str]) -> tuple[list[ErrorSegment], int]:
    """The worst few, and how many were tried. `codes` are the numeric columns whose values are names.

    Of many rows, a sample picks the columns, and those are then measured on all.
    """
    sample = p
    if len(p) > 2 * _ROWS_SCREENED and len(names) > _COLUMNS_KEPT:
        sample = p.take(np.sort(np.random.default_rng(0).choice(len(p), _ROWS_SCREENED, replace=False)))
    errors = _Errors(sample)
    splits = [split for name in names if (split := _split(errors, name, name in codes))]
    tried = sum(int(split.is_large_enough.sum()) for split in splits)
    splits = sorted(splits, key=lambda split: -split.strength)[: 2 * _COLUMNS_KEPT if sample is p else _COLUMNS_KEPT]
    if sample is not p:
        errors = _Errors(p)
        splits = [again for s in splits if (again := _split(errors, s.column.name, s.column.name in codes))]
    found = [segment for split in splits for segment in split.segments(tried)]
    return sorted(found, key=lambda row: (row.adjusted_p > 0.05, -row.error))[:_LISTED], tried


@dataclass(frozen=True)
class _Errors:
    p: Predictions

    @cached_property
    def sizes(self) -> np.ndarray:
        return np.abs(self.p.even_errors)

    @cached_property
    def recalibrated(self) -> np.ndarray:
        """Less the mean error of similar predictions."""
        p, weights = self.p, self.p.response.relative_weights
        return p.errors - (np.bincount(p.tenths, weights * p.errors) / np.bincount(p.tenths, weights))[p.tenths]

    @cached_property
    def relative_sizes(self) -> np.ndarray:
        """Against those of similar predictions, since large values and even chances are always harder to predict."""
        typical = np.bincount(self.p.tenths, self.sizes) / np.bincount(self.p.tenths)
        return self.sizes / np.maximum(typical, 1e-3 * self.sizes.mean())[self.p.tenths]


def _split(errors: _Errors, name: str, is_code: bool) -> "_Split | None":
    column = errors.p.column(name)
    if column.kind == "date":
        return None
    if column.kind == "numeric" and (is_code or _has_few_values(column)):
        column = column.as_categorical()
    if column.kind != "numeric":
        split = _Split(errors, column, column.values + 1)
    else:
        known, part = ~column.missing, np.zeros(len(column.values), dtype=int)
        if known.sum() < 2 * _FEWEST_ROWS or _is_copy(errors, column):
            return None
        part[known] = 1 + equal_bins(column.values[known], min(_RANGES, known.sum() // _FEWEST_ROWS))
        split = _Split(errors, column, part)
    return split if split.is_large_enough.any() else None


def _has_few_values(column: Column) -> bool:
    some = (column.values[:1000], column.values)  # the first rows settle it for most columns
    return all(len(np.unique(values)) <= _MOST_VALUES_AS_LEVELS for values in some)


def _is_copy(errors: _Errors, column: Column) -> bool:
    rows = np.flatnonzero(~column.missing)[:: max(1, len(column.values) // _ROWS_SCREENED)]
    made = [values[rows] for values in (errors.p.errors, errors.sizes, errors.p.losses / errors.p.losses.mean())]
    return bool((np.abs(np.corrcoef(column.values[rows], made)[0, 1:]) >= _COPY).any())


@dataclass(frozen=True)
class _Split:
    """One column's segments. Arrays have an entry for each, and the first is for blanks."""

    errors: _Errors
    column: Column
    part: np.ndarray  # each row's segment

    @cached_property
    def rows(self) -> np.ndarray:
        return np.bincount(self.part)

    @cached_property
    def is_large_enough(self) -> np.ndarray:
        return (self.rows >= _FEWEST_ROWS) & (len(self.part) - self.rows >= _FEWEST_ROWS)

    def _means(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Within each segment, and over the other rows."""
        sums = np.bincount(self.part, values)
        return sums / self.rows, (sums.sum() - sums) / (len(self.part) - self.rows)

    def _weighted_means(self, values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        if (weights := self.errors.p.response.weights) is None:
            return self._means(values)
        (own, rest), (own_weight, rest_weight) = self._means(weights * values), self._means(weights)
        return own / own_weight, rest / rest_weight

    def _against_the_rest(self, values: np.ndarray, weighted: bool = False) -> tuple[np.ndarray, np.ndarray]:
        """The ratio of the means, and Welch's t. A segment's variance is taken as no less than that of all rows."""
        means, response = self._weighted_means if weighted else self._means, self.errors.p.response
        (own, rest), (own_squares, rest_squares) = means(values), means(values * values)
        overall = response.mean((values - response.mean(values)) ** 2) if weighted else values.var()
        weight = self._means(response.relative_weights)[0] if weighted and response.weights is not None else 1
        variance = np.maximum(own_squares - own**2, overall / weight) / self.rows
        t = (own - rest) / np.sqrt(variance + (rest_squares - rest**2) / (len(self.part) - self.rows))
        return own / rest, np.where(
            self.is_large_enough, np.nan_to_num(t) / np.sqrt(self.errors.p.design_effect(values)), 0
        )

    @cached_property
    def _larger(self) -> tuple[np.ndarray, np.ndarray]:
        """Chances near a half are meant to have large errors, so theirs count only against similar chances."""
        ratio, t = self._against_the_rest(self.errors.sizes)
        return ratio, np.minimum(t, self._excess[1]) if self.errors.p.family.two_outcomes else t

    @cached_property
    def _excess(self) -> tuple[np.ndarray, np.ndarray]:
        return self._against_the_rest(self.errors.relative_sizes)

    @cached_property
    def _leaning(self) -> np.ndarray:
        """Beyond what calibration shows, and only if off: rows that are right also differ from those that are wrong."""
        if self.errors.p.form == "calls":  # they claim no rate
            return np.zeros(len(self.rows))
        own, rest = self._weighted_means(self.errors.p.errors)
        t = [np.abs(self._against_the_rest(each, True)[1]) for each in (self.errors.p.errors, self.errors.recalibrated)]
        return np.where(np.abs(own) >= np.abs(rest) / 2, np.minimum(*t) / np.sqrt(self.errors.p.widening), 0)

    @cached_property
    def _unlinked(self) -> tuple[np.ndarray, np.ndarray]:
        """The slope of outcomes on predictions, as a share of that within the other segments; and t for its fall."""
        p = self.errors.p
        unit = p.means.std() or 1.0  # fourth powers follow, which the target's own units could overflow
        x, y = ((values - self._means(values)[0][self.part]) / unit for values in (p.means, p.y))
        (spread, rest_spread), (product, rest_product) = self._means(x * x), self._means(x * y)
        own, rest = product / spread, rest_product / rest_spread
        pulls = x * (y - (x @ y) / (x @ x) * x)
        noise, rest_noise = self._means(pulls**2)
        variance = noise / spread**2 / self.rows + rest_noise / rest_spread**2 / (len(p) - self.rows)
        t = (np.minimum(rest, 1) - own) / np.sqrt(variance * p.design_effect(pulls) * p.widening)
        counts = self.is_large_enough & (spread >= _LEAST_SPREAD) & (rest > 0) & (p.form != "calls")
        return np.where(counts, own / np.minimum(rest, 1), 1), np.where(counts, np.nan_to_num(t), 0)

    @cached_property
    def _clearest(self) -> np.ndarray:
        return np.maximum.reduce([self._larger[1], self._leaning, self._unlinked[1]])

    @property
    def strength(self) -> float:
        return float(self._clearest.max())

    def segments(self, tried: int) -> Iterator[ErrorSegment]:
        p, tests = self.errors.p, _TESTS_A_SEGMENT * tried
        (ratio, larger), (excess, beyond) = self._larger, self._excess
        observed, squares = self._weighted_means(p.y), self._weighted_means(p.errors**2)
        predicted = self._weighted_means(p.means)
        # Chances that are all off by one factor have their odds off by many, so a segment must be off beyond that too.
        recalibrated = self._weighted_means(p.y + self.errors.recalibrated) if p.family.two_outcomes else None

        def level(means: tuple[np.ndarray, np.ndarray], k: int) -> Level:
            sizes = (self.rows[k], len(p) - self.rows[k])
            own, others = (Means(means[side][k], observed[side][k], sizes[side]) for side in (0, 1))
            leaning_p = min(2 * adjusted(self._leaning[k], k), 1)
            return level_between(own, others, p.family, np.sqrt(squares[1][k]), leaning_p)

        def adjusted(t: float, k: int) -> float:
            return float(min(tests * special.stdtr(self.rows[k] - 1, -t), 1))

        for k in np.argsort(-self._clearest)[: min(_LISTED, self.is_large_enough.sum())]:
            if not self.is_large_enough[k] or self._clearest[k] <= 0:
                continue
            own = level(predicted, k)
            label, low, high = self._bounds(k)
            yield ErrorSegment(
                name=f"{self.column.name}[{label or f'{spelt(low or 0)}, {spelt(high or 0)}'}]",
                column=self.column.name,
                label=label,
                low=low,
                high=high,
                rows=self.rows[k],
                error=squares[0][k] if p.family.two_outcomes else np.sqrt(squares[0][k]),
                error_ratio=ratio[k],
                excess_ratio=excess[k],
                error_p=adjusted(larger[k], k),
                excess_p=adjusted(min(larger[k], beyond[k]), k),
                level=replace(own, size=np.fmin(own.size, level(recalibrated, k).size)) if recalibrated else own,
                link_kept=self._unlinked[0][k],
                link_p=adjusted(self._unlinked[1][k], k),
            )

    def _bounds(self, k: int) -> tuple[str | None, float | None, float | None]:
        if k == 0 or self.column.kind != "numeric":
            return self.column.levels[k - 1] if k else BLANK, None, None
        values = self.column.values[self.part == k]
        return None, values.min(), values.max()
