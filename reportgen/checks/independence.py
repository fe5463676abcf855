"""Independence: Durbin and Watson (1950), Breusch (1978) and Godfrey (1978), and the intraclass correlation.

Durbin-Watson is always printed. It is judged only when the rows have a time order, since sorting a file changes it.
"""

from dataclasses import replace

import numpy as np

from reportgen.checks import needs
from reportgen.checks.base import Check, Judgement, remark, row_for
from reportgen.checks.support.layers import layer
from reportgen.model.solvers.significance import chi_squared_test, f_test
from reportgen.results import Chart, Finding, Panel
from reportgen.results.facts import ErrorCorrelation
from reportgen.results.measurements.residuals import Independence
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

_LAGS_DRAWN = 14


def measure(study: Study) -> Independence:
    m = Independence(durbin_watson=_durbin_watson(study.fit.residuals), alpha=study.settings.alpha, tests=[])
    if study.structure.period is not None:
        m = _with_time(m, study)
    if (group := study.structure.group) is not None and np.bincount(group).max() > 1:
        m = _with_groups(m, study, group)
    return m


def _with_time(m: Independence, study: Study) -> Independence:
    fit, roles, order = study.fit, study.roles, _time_order(study)
    lagged = np.zeros(len(order))
    lagged[order[1:]] = fit.residuals[order[:-1]] * _same_series(study, order, 1)
    gain, df = fit.gain_from_columns(lagged[:, None])
    test, in_order = chi_squared_test(fit.lagrange_multiplier(gain), df), _durbin_watson(fit.residuals[order])
    return replace(
        m,
        durbin_watson=in_order if roles.time else m.durbin_watson,
        durbin_watson_by_time=None if roles.time else in_order,
        time=roles.time or roles.evident_time,
        time_given=bool(roles.time),
        autocorrelation=_autocorrelation(study, order, 1),
        breusch_godfrey=test.statistic,
        breusch_godfrey_p=test.p,
        tests=[*m.tests, row_for("breusch_godfrey", test)],
    )


def _with_groups(m: Independence, study: Study, group: np.ndarray) -> Independence:
    """One-way ANOVA of the residuals. With groups of typical size k, the correlation is (F - 1) / (F + k - 1)."""
    residuals, sizes = study.fit.residuals - study.fit.residuals.mean(), np.bincount(group)
    between = float(np.sum(np.bincount(group, residuals) ** 2 / sizes))
    test = f_test(between, len(sizes) - 1, residuals @ residuals - between, len(residuals) - len(sizes))
    typical = (len(residuals) - sizes @ sizes / len(residuals)) / (len(sizes) - 1)
    return replace(
        m,
        group=study.roles.group,
        intraclass_correlation=max(1 - typical / (test.statistic + typical - 1), 0),
        group_p=test.p,
        tests=[*m.tests, row_for("groups", test)],
    )


def _durbin_watson(residuals: np.ndarray) -> float:
    """Σ (e[t] - e[t-1])² / Σ e²."""
    return float(np.sum(np.diff(residuals) ** 2) / (residuals @ residuals))


def _time_order(study: Study) -> np.ndarray:
    """Group by group, then by time. Rows of one time are shuffled, or a file sorted by its target would look serial."""
    period, group = study.structure.period, study.structure.group
    assert period is not None
    shuffled = np.random.default_rng(study.settings.seed).permutation(len(period))
    key = period if group is None else group * (period.max() + 1) + period
    return shuffled[np.argsort(key[shuffled], kind="stable")]


def _same_series(study: Study, order: np.ndarray, lag: int) -> np.ndarray:
    if (group := study.structure.group) is None:
        return np.ones(len(order) - lag, dtype=bool)
    return group[order[lag:]] == group[order[:-lag]]


def _autocorrelation(study: Study, order: np.ndarray, lag: int) -> float:
    series, paired = study.fit.residuals[order], _same_series(study, order, lag)
    if not paired.any():
        return np.nan
    return float(np.clip(series[lag:] * paired @ series[:-lag] / paired.mean() / (series @ series), -1, 1))


def judge(m: Independence, limits: Thresholds) -> Judgement:
    if not m.tests:
        yield remark("no-order")
        return

    def matters(p: float | None, correlation: float, enough: float) -> bool:
        return p is not None and p < limits.evidence and abs(correlation) >= enough

    within, serial = m.intraclass_correlation or 0.0, m.autocorrelation or 0.0
    if m.group and matters(m.group_p, within, limits.intraclass_correlation):
        yield Finding("autocorrelation", "warning", [m.group], ErrorCorrelation(correlation=within), "clustered")
    elif m.time and matters(m.breusch_godfrey_p, serial, limits.autocorrelation):
        facts = ErrorCorrelation(correlation=serial, time_given=m.time_given)
        yield Finding("autocorrelation", "warning", [m.time], facts)
    else:
        yield remark("slight" if any(row.p < m.alpha for row in m.tests) else "independent")
    yield remark("durbin-watson")


def plot(study: Study, m: Independence, findings: list[Finding]) -> dict[str, Chart]:
    if m.time is None:
        return {}
    order = _time_order(study)
    first, lags = order[:400], np.arange(1, max(min(_LAGS_DRAWN, len(order) // 4), 2) + 1)
    series = [
        layer("hline", y=[0], tone="muted"),
        layer("line", np.arange(len(first)) + 1, study.fit.standardised[first]),
    ]
    margin = 2 / np.sqrt(len(order))
    correlogram = [
        layer("columns", lags, [_autocorrelation(study, order, lag) for lag in lags.tolist()]),
        layer("hline", y=[-margin, margin], tone="muted"),
    ]
    panels = [Panel("series", series, x_scale="integer"), Panel("correlogram", correlogram, x_scale="integer")]
    return {"serial": Chart(panels, {"first": len(first), "total": len(order)})}


CHECK = Check(
    record=Independence, access=Access.COEFFICIENTS, needs=(needs.residuals,), measure=measure, judge=judge, plot=plot
)
