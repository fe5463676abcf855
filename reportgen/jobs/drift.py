"""Whether a column's distribution has moved, from the summaries of two runs.

Numbers get Welch's test of the means, sized by Cohen's d, and Kuiper's (1960) test, on the least distance that the
stored quantiles allow; it sees a change of spread far sooner than Kolmogorov-Smirnov.
Categories get Pearson's test of homogeneity, sized by the angle between the square roots of their shares, which for
two levels is Cohen's h (Cohen 1988, Statistical Power Analysis, chapters 2 and 6).
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from reportgen.results import ColumnSummary, DataSummary
from reportgen.results.measurements.runs import ColumnDrift, DriftKind
from reportgen.thresholds import Thresholds

_FEWEST_EXPECTED = 5
_ROUNDING = 1e-12


class _Test(NamedTuple):
    kind: DriftKind
    size: float
    p: float
    # What the reader is told has moved.
    before: float
    after: float
    level: str | None = None


def measure_drift(before: DataSummary, after: DataSummary, limits: Thresholds) -> list[ColumnDrift]:
    """A row for each column that both models use, those that drifted first. `p` allows for the number of tests."""
    earlier = {column.name: column for column in before.columns}
    counts = before.rows_used, after.rows_used
    tested = [
        (column, tests)
        for column in after.columns
        if column.name in earlier and (tests := _tests(earlier[column.name], column, *counts))
    ]
    number = sum(len(tests) for _, tests in tested)

    def judged(column: ColumnSummary, test: _Test) -> ColumnDrift:
        p = min(1.0, test.p * number)
        enough = limits.drift_distance if test.kind == "shape" else limits.drift_shift
        drifted = p < limits.drift_evidence and test.size >= enough
        return ColumnDrift(
            name=column.name,
            role=column.role,
            kind=test.kind,
            size=test.size,
            p=p,
            drifted=drifted,
            level=test.level,
            before=test.before,
            after=test.after,
        )

    # A moved mean is the easier to read, so a column's first test speaks for it unless only another finds drift.
    rows = [max((judged(column, test) for test in tests), key=lambda row: row.drifted) for column, tests in tested]
    return sorted(rows, key=lambda row: (not row.drifted, -row.size))


def _tests(old: ColumnSummary, new: ColumnSummary, old_rows: int, new_rows: int) -> list[_Test]:
    if old.levels and new.levels:
        return [_shares(old.levels, new.levels)]
    if old.quantiles and new.quantiles:
        return [_means(old, new, old_rows, new_rows), _shapes(old, new, old_rows, new_rows)]
    return []


def _means(old: ColumnSummary, new: ColumnSummary, old_rows: int, new_rows: int) -> _Test:
    old_mean, new_mean, old_sd, new_sd = (value or 0.0 for value in (old.mean, new.mean, old.sd, new.sd))
    gap = abs(new_mean - old_mean)
    if gap <= _ROUNDING * abs(old_mean):
        return _Test("mean", 0.0, 1.0, old_mean, new_mean)
    old_error, new_error = old_sd / math.sqrt(old_rows), new_sd / math.sqrt(new_rows)
    if not (error := math.hypot(old_error, new_error)):
        return _Test("mean", math.inf, 0.0, old_mean, new_mean)
    # Welch's own degrees of freedom trust a small sample's spread too far when the data is skewed.
    p = 2 * special.stdtr(min(old_rows, new_rows) - 1, -gap / error)
    pooled = math.sqrt(((old_rows - 1) * old_sd**2 + (new_rows - 1) * new_sd**2) / (old_rows + new_rows - 2))
    # A sample that missed a skewed column's rare large values understates its own error, so both errors must agree.
    pooled_p = 2 * special.stdtr(old_rows + new_rows - 2, -gap / (pooled * math.sqrt(1 / old_rows + 1 / new_rows)))
    return _Test("mean", gap * math.sqrt(2) / math.hypot(old_sd, new_sd), float(max(p, pooled_p)), old_mean, new_mean)


def _shapes(old: ColumnSummary, new: ColumnSummary, old_rows: int, new_rows: int) -> _Test:
    # Where one sample's i-th quantile lies under the other's j-th, their distributions are at least i - j steps
    # apart. Unlike interpolation, this holds for tied values too.
    first, second = np.array(old.quantiles), np.array(new.quantiles)
    steps = np.subtract.outer(np.linspace(0, 1, len(first)), np.linspace(0, 1, len(second)))
    gaps = np.subtract.outer(first, second)
    apart = np.abs(gaps) > _ROUNDING * np.abs(first)[:, None]
    above, below = steps[apart & (gaps < 0)].max(initial=0), -steps[apart & (gaps > 0)].min(initial=0)
    distance = round(float(above + below), 6)
    # The first term of Kuiper's series, which is all that counts in the tail.
    squared = distance**2 * old_rows * new_rows / (old_rows + new_rows)
    p = 2 * (4 * squared - 1) * math.exp(-2 * squared) if squared > 1 else 1.0
    return _Test("shape", distance, float(p), old.sd or 0.0, new.sd or 0.0)


def _shares(old: dict[str, int], new: dict[str, int]) -> _Test:
    levels = list(old | new)
    counts = np.array([[sample.get(level, 0) for level in levels] for sample in (old, new)], dtype=float)
    rows = counts.sum(axis=1, keepdims=True)
    shares = counts / rows
    moved = int(np.argmax(np.round(np.abs(shares[1] - shares[0]), 9) + 1e-10 * (shares[1] > shares[0])))
    shown = float(shares[0, moved]), float(shares[1, moved]), levels[moved]

    rare = counts.sum(axis=0) * rows.min() / rows.sum() < _FEWEST_EXPECTED
    counts = np.column_stack([counts[:, ~rare], counts[:, rare].sum(axis=1)])
    counts = counts[:, counts.any(axis=0)]
    size = 2 * math.acos(min(1.0, np.sqrt(np.prod(counts / rows, axis=0)).sum()))
    expected = rows * counts.sum(axis=0) / rows.sum()
    # Yates's correction keeps the far tail honest where the pooled rare levels are still few.
    statistic = (np.maximum(np.abs(counts - expected) - 0.5, 0) ** 2 / expected).sum()
    p = special.chdtrc(counts.shape[1] - 1, statistic) if counts.shape[1] > 1 else 1.0
    return _Test("shares", size, float(p), *shown)
