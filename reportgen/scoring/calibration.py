"""Predictions against outcomes in groups of similar predictions: calibration, lift and the confusion matrix."""

import numpy as np

from reportgen.model.solvers.significance import chi_squared_test
from reportgen.results.measurements.prediction import CalibrationGroup, ConfusionRow
from reportgen.results.measurements.scoring import LiftGroup
from reportgen.scoring.predictions import Predictions


def calibration_groups(p: Predictions) -> list[CalibrationGroup]:
    size = np.bincount(p.tenths)
    observed, predicted = (np.bincount(p.tenths, values) / size for values in (p.y, p.means))
    return [
        CalibrationGroup(name=str(k + 1), rows=size[k], predicted=predicted[k], observed=observed[k])
        for k in range(len(size))
    ]


def miscalibrated_share(p: Predictions) -> tuple[float, float]:
    """The share of the squared error that lies in the groups' mean errors, beyond chance; and its p-value."""
    size = np.bincount(p.tenths)
    mean = np.bincount(p.tenths, p.errors) / size
    own = np.bincount(p.tenths, (p.errors - mean[p.tenths]) ** 2) / np.maximum(size - 1, 1)
    # A small group's own variance is too often too small.
    variance, total = np.maximum(own, np.average(own, weights=size)), p.errors @ p.errors
    if total <= 1e-20 * (p.y @ p.y):
        return 0.0, 1.0
    test = chi_squared_test(float(np.sum(size * mean**2 / np.maximum(variance, 1e-300))) / p.level_widening, len(size))
    return float(max(size @ mean**2 - own.sum(), 0) / total), test.p


def lift_groups(p: Predictions) -> list[LiftGroup]:
    """Tenths of the rows, the likeliest first. Equal predictions stay together, so there may be fewer."""
    edges = np.unique(np.quantile(p.values, np.linspace(0, 1, 11)[1:-1], method="lower"))
    bins = np.searchsorted(edges[edges < p.values.max()], p.values)
    size, events = np.bincount(bins)[::-1], np.bincount(bins, p.y)[::-1]
    rates, captured = events / size, np.cumsum(events) / events.sum()
    return [
        LiftGroup(
            name=str(k + 1),
            rows=size[k],
            events=int(events[k]),
            rate=rate,
            lift=rate / p.y.mean(),
            captured=captured[k],
        )
        for k, rate in enumerate(rates)
    ]


def confusion(p: Predictions) -> list[ConfusionRow]:
    called = p.values > 0.5
    return [
        ConfusionRow(
            name=name,
            as_event=np.sum(called & actual),
            as_other=np.sum(~called & actual),
            right=np.sum(actual & (called == p.y)) / (actual.sum() or np.nan),
        )
        for name, actual in (("event", p.y == 1), ("other", p.y == 0))
    ]
