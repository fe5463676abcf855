"""The figures of predictions against outcomes."""

import numpy as np

from reportgen.checks.support import unseen
from reportgen.checks.support.layers import POINTS_SHOWN, layer, points, smooth
from reportgen.results import Chart, Panel
from reportgen.results.measurements.scoring import Scoring
from reportgen.scoring.predictions import Predictions
from reportgen.study import Study

_ROC_POINTS = 200


def scoring_charts(study: Study, m: Scoring) -> dict[str, Chart]:
    """A regression's own rows are drawn by the checks of its fit."""
    charts, p = {}, unseen.judged(study)
    if m.form == "numbers" and (m.is_new or not m.own_fit):
        shown = np.random.default_rng(study.settings.seed).choice(len(p), min(len(p), POINTS_SHOWN), replace=False)
        charts["predictions"] = Chart([_observed(p, m, shown), _errors(p, shown)], {"shown": len(shown)})
    elif m.lift and (m.is_new or not m.own_fit):
        charts["ranking"] = Chart([*([roc_panel(p)] if m.form == "ranks" else []), _lift(m), _gains(m)])
    if m.periods and (m.scored != "folds" or study.roles.time or not m.own_fit):
        charts["periods"] = Chart([_score_over_time(m), *([] if m.form == "ranks" else [_level_over_time(m)])])
    return charts


def roc_panel(p: Predictions) -> Panel:
    sample = p.values[:: max(1, len(p) // 20_000)]
    cuts = np.r_[np.inf, np.unique(np.quantile(sample, np.linspace(0, 1, _ROC_POINTS)))[::-1], -np.inf]
    caught, false_alarms = (1 - np.searchsorted(values, cuts) / max(len(values), 1) for values in p.by_outcome)
    return Panel("roc", [layer("line", [0, 1], [0, 1], tone="muted"), layer("line", false_alarms, caught)])


def _observed(p: Predictions, m: Scoring, shown: np.ndarray) -> Panel:
    ends = [p.means[shown].min(), p.means[shown].max()]
    predicted, observed = np.array([(row.predicted, row.observed) for row in m.calibration]).T
    layers = [
        layer("line", ends, ends, tone="muted"),
        points(p.means[shown], p.y[shown]),
        layer("line", predicted, observed, tone="second", marked=True),
    ]
    return Panel("scored", layers)


def _errors(p: Predictions, shown: np.ndarray) -> Panel:
    x, y = p.means[shown], -p.errors[shown]
    return Panel("scored_errors", [layer("hline", y=[0], tone="muted"), points(x, y), *smooth(x, y)])


def _lift(m: Scoring) -> Panel:
    columns = layer("columns", np.arange(len(m.lift)) + 1, [row.lift for row in m.lift])
    return Panel("lift", [columns, layer("hline", y=[1], tone="muted")], x_scale="integer")


def _gains(m: Scoring) -> Panel:
    taken = np.cumsum([0, *(row.rows for row in m.lift)]) / m.rows
    caught = layer("line", taken, [0, *(row.captured for row in m.lift)], marked=True)
    return Panel("gains", [layer("line", [0, 1], [0, 1], tone="muted"), caught])


def _score_over_time(m: Scoring) -> Panel:
    score, se = np.array([(row.score, row.score_se) for row in m.periods]).T
    known, margin = np.flatnonzero(np.isfinite(score)), 2 * np.nan_to_num(se)
    low, high = (np.clip(score + sign * margin, -1, 1)[known] for sign in (-1, 1))
    layers = [
        layer("band", known + 1, low=low, high=high, tone="muted"),
        layer("line", known + 1, np.maximum(score[known], -1), marked=True),
    ]
    if m.shift and np.isfinite(m.shift.expected_score):
        layers.append(layer("hline", y=[max(m.shift.expected_score, -1)], tone="second"))
    return Panel("score_over_time", layers, {"column": str(m.time), "tested": bool(m.shift)}, x_scale="integer")


def _level_over_time(m: Scoring) -> Panel:
    place = np.arange(len(m.periods)) + 1
    layers = [
        layer("line", place, [row.predicted for row in m.periods], tone="second", legend="predicted", marked=True),
        layer("line", place, [row.observed for row in m.periods], legend="observed", marked=True),
    ]
    return Panel("level_over_time", layers, {"column": str(m.time)}, x_scale="integer")
