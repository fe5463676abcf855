"""How well a model of two outcomes ranks and how honest its probabilities are, all from out-of-fold predictions.

Calibration compares predicted and observed rates in ten groups, as Hosmer and Lemeshow (1980) do.
"""

import numpy as np

from reportgen.checks import needs
from reportgen.checks.base import Check, Judgement, remark
from reportgen.checks.support.layers import equal_bins, layer
from reportgen.model.solvers.significance import chi_squared_test
from reportgen.results import Chart, Finding, Panel
from reportgen.results.facts import WorstGroup
from reportgen.results.measurements.prediction import CalibrationGroup, Classification, ConfusionRow
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

_GROUPS = 10
_ROWS_A_GROUP = 15


def measure(study: Study) -> Classification:
    y, predicted = study.held_out
    bins = equal_bins(predicted, int(np.clip(len(y) // _ROWS_A_GROUP, 2, _GROUPS)))
    size = np.bincount(bins)
    observed, expected = np.bincount(bins, y) / size, np.bincount(bins, predicted) / size
    # The variance at the midpoint keeps one surprise in a group of near-certain rows from deciding the test.
    middle = np.clip((observed + expected) / 2, 1e-6, 1 - 1e-6)
    noise = middle * (1 - middle) / size
    test = chi_squared_test(float(np.sum((observed - expected) ** 2 / noise)), len(size))
    called = predicted > 0.5
    confusion = [
        ConfusionRow(
            name=name,
            as_event=np.sum(called & actual),
            as_other=np.sum(~called & actual),
            right=np.sum(actual & (called == y)) / (actual.sum() or np.nan),
        )
        for name, actual in (("event", y == 1), ("other", y == 0))
    ]
    return Classification(
        calibration_error=np.sqrt(max(np.average((observed - expected) ** 2 - noise, weights=size), 0)),
        calibration_statistic=test.statistic,
        calibration_p=test.p,
        accuracy=np.mean(called == y),
        majority_rate=max(y.mean(), 1 - y.mean()),
        alpha=study.settings.alpha,
        confusion=confusion,
        calibration=[
            CalibrationGroup(name=str(k + 1), rows=size[k], predicted=expected[k], observed=observed[k])
            for k in range(len(size))
        ],
    )


def judge(m: Classification, limits: Thresholds) -> Judgement:
    if m.calibration_p < limits.evidence and m.calibration_error >= limits.calibration_error:
        worst = max(m.calibration, key=lambda row: abs(row.observed - row.predicted))
        facts = WorstGroup(error=m.calibration_error, predicted=worst.predicted, observed=worst.observed)
        yield Finding("miscalibration", "warning", [], facts)
    else:
        yield remark("slight" if m.rejects else "calibrated")
    yield remark("accuracy")


def plot(study: Study, m: Classification, findings: list[Finding]) -> dict[str, Chart]:
    y, predicted = study.held_out
    cuts = np.r_[
        np.inf, np.unique(np.quantile(predicted[:: max(1, len(y) // 20_000)], np.linspace(0, 1, 200)))[::-1], -1
    ]
    rates = [1 - np.searchsorted(np.sort(predicted[y == v]), cuts) / max(np.sum(y == v), 1) for v in (0, 1)]
    expected, observed, size = np.array([(row.predicted, row.observed, row.rows) for row in m.calibration]).T
    margin, top = 2 * np.sqrt(expected * (1 - expected) / size), min(1.2 * max(*expected, *observed), 1)
    roc = [layer("line", [0, 1], [0, 1], tone="muted"), layer("line", *rates)]
    calibration = [
        layer(
            "band", expected, low=np.maximum(expected - margin, 0), high=np.minimum(expected + margin, 1), tone="muted"
        ),
        layer("line", [0, top], [0, top], tone="muted"),
        layer("line", expected, observed, marked=True),
    ]
    return {"classification": Chart([Panel("roc", roc), Panel("calibration", calibration)])}


CHECK = Check(
    record=Classification,
    access=Access.PREDICTIONS,
    needs=(needs.two_outcomes, needs.a_solution),
    measure=measure,
    judge=judge,
    plot=plot,
)
