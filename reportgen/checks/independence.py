"""Independence: Durbin and Watson (1950), Breusch (1978) and Godfrey (1978), and the intraclass correlation.

Durbin-Watson is always printed. It is judged only when the rows have a time order, since sorting a file changes it.
"""

import numpy as np

from reportgen.checks.base import Judgement, remark, require_residuals, test_row
from reportgen.checks.layers import layer
from reportgen.model.fit import chi_squared_test, f_test
from reportgen.model.study import Study
from reportgen.results import Chart, CheckResult, Finding, Panel, Row
from reportgen.settings import Thresholds

_LAGS_DRAWN = 14


def measure(study: Study) -> CheckResult:
    require_residuals(study)
    metrics: Row = {"durbin_watson": _durbin_watson(study.fit.residuals), "alpha": study.settings.alpha}
    tests = []
    if study.period is not None:
        residuals, order = study.fit.residuals, _time_order(study)
        lagged = np.zeros(len(order))
        lagged[order[1:]] = residuals[order[:-1]] * _same_series(study, order, 1)
        gain, df = study.fit.gain_from_columns(lagged[:, None])
        test = chi_squared_test(gain if study.design.logistic else len(order) * gain / study.fit.deviance, df)
        metrics |= {
            "durbin_watson" if study.roles.time else "durbin_watson_by_time": _durbin_watson(residuals[order]),
            "time": study.roles.time or study.roles.evident_time,
            "time_given": bool(study.roles.time),
            "autocorrelation": _autocorrelation(study, order, 1),
            "breusch_godfrey": test.statistic,
            "breusch_godfrey_p": test.p,
        }
        tests.append(test_row("breusch_godfrey", test))
    if study.group is not None and (sizes := np.bincount(study.group)).max() > 1:
        residuals = study.fit.residuals - study.fit.residuals.mean()
        between = float(np.sum(np.bincount(study.group, residuals) ** 2 / sizes))
        test = f_test(between, len(sizes) - 1, residuals @ residuals - between, len(residuals) - len(sizes))
        typical = (len(residuals) - sizes @ sizes / len(residuals)) / (len(sizes) - 1)
        correlation = max(1 - typical / (test.statistic + typical - 1), 0)
        metrics |= {"group": study.roles.group, "intraclass_correlation": correlation, "group_p": test.p}
        tests.append(test_row("groups", test))
    return CheckResult(metrics=metrics | {"judged": bool(tests)}, tables={"tests": tests})


def _durbin_watson(residuals: np.ndarray) -> float:
    return float(np.sum(np.diff(residuals) ** 2) / (residuals @ residuals))


def _time_order(study: Study) -> np.ndarray:
    """Group by group, then by time. Rows of one time are shuffled, or a file sorted by its target would look serial."""
    assert study.period is not None
    shuffled = np.random.default_rng(study.settings.seed).permutation(len(study.period))
    key = study.period if study.group is None else study.group * (study.period.max() + 1) + study.period
    return shuffled[np.argsort(key[shuffled], kind="stable")]


def _same_series(study: Study, order: np.ndarray, lag: int) -> np.ndarray:
    if study.group is None:
        return np.ones(len(order) - lag, dtype=bool)
    return study.group[order[lag:]] == study.group[order[:-lag]]


def _autocorrelation(study: Study, order: np.ndarray, lag: int) -> float:
    series, paired = study.fit.residuals[order], _same_series(study, order, lag)
    if not paired.any():
        return np.nan
    return float(np.clip(series[lag:] * paired @ series[:-lag] / paired.mean() / (series @ series), -1, 1))


def judge(result: CheckResult, limits: Thresholds) -> Judgement:
    m = result.metrics
    if not m["judged"]:
        yield remark("no-order")
        return
    serial = (
        "time" in m and m["breusch_godfrey_p"] < limits.evidence and abs(m["autocorrelation"]) >= limits.autocorrelation
    )
    clustered = (
        "group" in m and m["group_p"] < limits.evidence and m["intraclass_correlation"] >= limits.intraclass_correlation
    )
    if clustered:
        params = {"correlation": m["intraclass_correlation"]}
        yield Finding("autocorrelation", "warning", [m["group"]], params, "clustered")
    elif serial:
        params = {"correlation": m["autocorrelation"], "time_given": m["time_given"]}
        yield Finding("autocorrelation", "warning", [m["time"]], params)
    else:
        yield remark("slight" if any(row["p"] < m["alpha"] for row in result.tables["tests"]) else "independent")
    yield remark("durbin-watson")


def plot(study: Study, result: CheckResult, findings: list[Finding]) -> dict[str, Chart]:
    if study.period is None:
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
