"""A night's rows as a profile, which is how a baseline is kept."""

import statistics
from dataclasses import replace
from datetime import datetime
from typing import Any

import numpy as np

from reportgen.data.table import Table
from reportgen.jobs.coefficients import coefficients_of, meanings_of
from reportgen.jobs.watch.column_readings import column_readings, commonest_values, summarise
from reportgen.jobs.watch.memory import Profile, Reading, key_of
from reportgen.jobs.watch.model_readings import Refit, coefficient_readings, predicted_by, score_readings
from reportgen.model.evident import first_period
from reportgen.model.rows import BLANK
from reportgen.model.spec.coding import numbers
from reportgen.results import AuditRecord
from reportgen.results.storage import as_plain
from reportgen.settings import Settings, options_in

_ROWS_FITTED = 100_000
_ROWS_A_DAY = 30
_FEWEST_DAYS, _MOST_DAYS = 5, 20


def model_options(options: dict[str, Any]) -> dict[str, Any]:
    names = {*options_in("Model"), "by"} - {"errors", "reduced"}
    return {name: as_plain(value) for name, value in options.items() if name in names}


def time_column(table: Table, settings: Settings) -> str | None:
    name = table.column(settings.time).name if settings.time else first_period(table, set())
    return name if name and not table.columns[name].levels else None


def sampled(table: Table) -> Table:
    if len(table) <= _ROWS_FITTED:
        return table
    return table.take(np.sort(np.random.default_rng(0).choice(len(table), _ROWS_FITTED, replace=False)))


def profile_of(rows: Table, audit: AuditRecord, run: str, watched: set[str], settings: Settings) -> Profile:
    """`rows` are all or some of those that the audit read."""
    sample, is_all = sampled(rows), len(rows) == audit.data.rows_read
    refit = Refit(audit.model, sample, settings)
    # A small part of a table hardly sways the model, so its own predictions of that part are nearly honest.
    predictions = (is_all and refit.held_out()) or predicted_by(audit.model, sample, settings)
    piles = commonest_values(sample, watched)
    return Profile(
        run=run,
        started=datetime.fromisoformat(audit.created),
        options=model_options(audit.options),
        rows=len(rows),
        columns=summarise(rows, audit.data.columns, watched),
        model=audit.model,
        meanings=meanings_of(refit.model),
        readings=refit.readings | score_readings(predictions) | _pile_readings(piles),
        commonest={name: value for name, (value, _) in piles.items()},
    )


def _pile_readings(piles: dict[str, tuple[float, Reading]]) -> dict[str, Reading]:
    return {key_of("pile", name): reading for name, (_, reading) in piles.items()}


def profile_from_audit(audit: AuditRecord, run: str) -> Profile:
    """For a run that kept no profile. Its summaries are of the rows that the model used."""
    rows = audit.data.rows_read
    return Profile(
        run=run,
        started=datetime.fromisoformat(audit.created),
        options=model_options(audit.options),
        rows=rows,
        columns=[replace(c, levels={k: n for k, n in c.levels.items() if k != BLANK}) for c in audit.data.columns],
        model=audit.model,
        meanings=meanings_of(audit.model),
        readings=coefficient_readings(coefficients_of(audit), audit.data.rows_used),
        is_whole=False,
    )


def readings_of(profile: Profile, baseline: Profile) -> dict[str, Reading]:
    """Of its columns against the baseline's, and of the model as it was fitted that night."""
    return column_readings(profile.columns, profile.rows, baseline.columns) | profile.readings


def day_to_day(table: Table, whole: Profile, watched: set[str], settings: Settings) -> dict[str, float]:
    """How much each reading differs between the table's own days, beyond sampling. New days will differ as much."""
    if (time := time_column(table, settings)) is None:
        return {}
    times = np.floor(numbers(table.columns[time]))
    days, day = np.unique(times, return_inverse=True)
    day = day // int(np.ceil(_ROWS_A_DAY * len(days) / len(table)))
    if day.max() + 1 < _FEWEST_DAYS:
        return {}

    def readings(rows: Table) -> dict[str, Reading]:
        columns = column_readings(summarise(rows, whole.columns, watched), len(rows), whole.columns)
        columns |= _pile_readings(commonest_values(rows, watched))
        return (
            columns
            | Refit(whole.model, rows, settings).readings
            | score_readings(predicted_by(whole.model, rows, settings))
        )

    chosen = np.random.default_rng(0).permutation(day.max() + 1)[:_MOST_DAYS]
    every, variances = [readings(sampled(table.take(np.flatnonzero(day == each)))) for each in chosen], {}
    for key, usual in readings_of(whole, whole).items():
        if len(found := [each[key] for each in every if key in each]) >= _FEWEST_DAYS:
            seen = statistics.fmean((reading.value - usual.value) ** 2 for reading in found)
            sampling = statistics.fmean(reading.se**2 for reading in found) * (1 + 2 * len(found) ** -0.5)
            variances[key] = max(seen - sampling, 0) / usual.unit**2
    return {key: variance for key, variance in variances.items() if variance}
