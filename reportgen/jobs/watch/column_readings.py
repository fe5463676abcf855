"""What is read of each watched column, from its summary and the baseline's.

Shares are on the arcsine scale, where a difference is Cohen's h and the error depends only on the rows (Cohen 1988,
Statistical Power Analysis, chapter 6). Shape is Kuiper's (1960) distance, which sees a change of spread far sooner
than Kolmogorov-Smirnov.
"""

import math
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from reportgen.data.roles import MOST_CHOSEN_LEVELS, period_rank
from reportgen.data.table import Table
from reportgen.jobs.watch.memory import Reading, key_of
from reportgen.model.summaries import with_distribution
from reportgen.results import ColumnSummary

FEWEST_ROWS = 10
_WATCHED_ROLES = ("target", "predictor", "exposure", "weights", "predictions", "segment")
_IN_USE_ANYWAY = ("segment", "differenced")
_FEWEST_ROWS_FOR_A_PILE = 50
_LEVELS_WATCHED = 40
_KUIPER_SE = 0.62  # over the root of the rows: four of these are as rare for Kuiper's V as for a normal error
_ROUNDING = 1e-9


def is_watched(column: ColumnSummary) -> bool:
    return column.role in _WATCHED_ROLES or (column.reason is not None and column.reason.code in _IN_USE_ANYWAY)


def kind_of(column: ColumnSummary) -> str:
    """Text and categories differ only in how many labels a night happens to have."""
    return "categorical" if column.kind == "text" else column.kind


def summarise(table: Table, roles: list[ColumnSummary], watched: set[str]) -> list[ColumnSummary]:
    """Of every row, complete or not. `roles` are the columns as tonight's audit has them."""

    def summary(audited: ColumnSummary) -> ColumnSummary:
        column = table.columns[audited.name]
        bare = ColumnSummary(column.name, audited.kind, audited.role, int(column.missing.sum()), audited.reason)
        if column.name not in watched or len(table) - bare.missing < 2:
            return bare
        if not column.levels:
            return with_distribution(bare, column)
        counts = np.bincount(column.values[~column.missing])
        commonest = np.argsort(-counts, kind="stable")[: min(MOST_CHOSEN_LEVELS, np.count_nonzero(counts))]
        return replace(bare, levels={column.levels[code]: int(counts[code]) for code in commonest})

    return [summary(audited) for audited in roles if audited.name in table.columns]


def commonest_values(table: Table, names: set[str]) -> dict[str, tuple[float, Reading]]:
    """Of each column of numbers, with its share. A default in place of a blank shows here and hardly anywhere else."""
    found = {}
    for column in (table.columns[name] for name in names if table.columns[name].kind == "numeric"):
        values, counts = np.unique(column.values[~column.missing], return_counts=True)
        if (filled := int(counts.sum())) >= _FEWEST_ROWS_FOR_A_PILE and period_rank(column.name) is None:
            found[column.name] = float(values[counts.argmax()]), Reading(as_angle(counts.max() / filled), filled**-0.5)
    return found


def as_angle(share: float) -> float:
    return 2 * math.asin(math.sqrt(min(max(share, 0), 1)))


def as_share(angle: float) -> float:
    return math.sin(angle / 2) ** 2


def column_readings(columns: list[ColumnSummary], rows: int, usual: list[ColumnSummary]) -> dict[str, Reading]:
    own = {column.name: column for column in columns}
    pairs = [(own[old.name], old) for old in usual if old.name in own and is_watched(old)]
    return dict(reading for new, old in pairs for reading in _readings(new, rows, old)) if rows else {}


def _readings(new: ColumnSummary, rows: int, old: ColumnSummary) -> Iterator[tuple[str, Reading]]:
    name, filled = new.name, rows - new.missing
    yield key_of("blanks", name), Reading(as_angle(new.missing / rows), rows**-0.5)
    # A calendar is meant to move on.
    is_calendar = period_rank(name) is not None and old.role != "target"
    if filled < FEWEST_ROWS or is_calendar:
        return
    if new.levels and old.levels:
        filled = filled if len(new.levels) == MOST_CHOSEN_LEVELS else sum(new.levels.values())
        for level in sorted(old.levels, key=lambda level: -old.levels[level])[:_LEVELS_WATCHED]:
            yield key_of("share", name, level), Reading(as_angle(new.levels.get(level, 0) / filled), filled**-0.5)
        # Levels that came once tell how many rows of the next sample will have an unknown one (Good 1953).
        unknown = sum(n for level, n in new.levels.items() if (n == 1 if new is old else level not in old.levels))
        if len(old.levels) < MOST_CHOSEN_LEVELS:
            yield key_of("new-levels", name), Reading(as_angle(unknown / filled), filled**-0.5)
    elif new.quantiles and old.quantiles and new.mean is not None and old.mean is not None:
        sd, unit = new.sd or 0.0, old.sd or abs(old.mean) or 1.0
        yield key_of("mean", name), Reading(new.mean, sd / math.sqrt(filled), unit)
        # A mere shift is the mean's to tell.
        distances = (distance(old.quantiles, np.subtract(new.quantiles, shift)) for shift in (0, new.mean - old.mean))
        yield key_of("shape", name), Reading(min(distances), _KUIPER_SE / math.sqrt(filled))


def distance(old: list[float], new: np.ndarray) -> float:
    """The least Kuiper's distance that two sets of evenly spaced quantiles allow."""
    # Where one sample's i-th quantile lies under the other's j-th, their distributions are at least i - j steps
    # apart. Unlike interpolation, this holds for tied values too.
    steps = np.subtract.outer(np.linspace(0, 1, len(old)), np.linspace(0, 1, len(new)))
    gaps = np.subtract.outer(old, new)
    apart = np.abs(gaps) > _ROUNDING * np.abs(old)[:, None]
    above, below = steps[apart & (gaps < 0)].max(initial=0), -steps[apart & (gaps > 0)].min(initial=0)
    return round(float(above + below), 6)
