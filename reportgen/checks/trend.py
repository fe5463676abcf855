"""Spurious regression (Granger and Newbold, 1974): series that drift over time look linked when they are not.

Robust errors don't help (Phillips, 1986). A link is doubted when its predictor is persistent, when one period's change
in it says nothing of the target's, and when either the errors wander (Engle and Granger, 1987) or a straight line in
time explains the link away.
"""

import numpy as np
from scipy import special

from reportgen.checks import needs
from reportgen.checks.base import Check, Judgement, NotApplicable, remark
from reportgen.checks.support.added import with_added
from reportgen.checks.support.layers import layer, points, up
from reportgen.model.solvers.covariance import infer
from reportgen.model.solvers.factorisation import RANK_TOLERANCE, independent_columns, triangle
from reportgen.results import Chart, Finding, Panel
from reportgen.results.facts import SharedTrend
from reportgen.results.measurements.residuals import Trend, TrendedLink
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

_FEWEST_TIMES = 15
_OWN_TIME_SHARE = 0.9  # a few repeated times leave it a series
_MOST_TIMES = 20_000  # the latest
_MOST_LINKS = 20
_MOST_SERIES_IN_TABLES = 6  # MacKinnon's p-values go no further
_POINTS_DRAWN = 400


def measure(study: Study) -> Trend:
    structure, fit, spec, limits = study.structure, study.fit, study.spec, study.settings.thresholds
    if not structure.time or structure.series or len(study.design) < _FEWEST_TIMES:
        raise NotApplicable("no-series")
    if len(np.unique(structure.moment)) < _OWN_TIME_SHARE * len(study.design):
        raise NotApplicable("no-series")
    order = structure.in_time[0][-_MOST_TIMES:]
    numeric = [j for name in spec.numeric_predictors for j in spec.own_columns.get(name, [])[:1] if j in fit.kept]
    persistence = {j: _persistence(study.design.matrix.column(j)[order]) for j in numeric}
    trending = sorted((j for j in numeric if persistence[j] >= limits.trending), key=lambda j: -persistence[j])
    serial, links, unit_root_p, time_p = _persistence(fit.residuals[order]), [], np.nan, np.nan
    if trending:
        change, change_p = _on_changes(study, order)
        steps = np.argsort(structure.in_time[0])[:, None].astype(float)
        beside_time = with_added(study, steps, np.eye(study.spec.width))
        classic = infer(fit, "classic", structure)
        links = [
            TrendedLink(
                name=spec.names[j],
                columns=list(spec.term_at[j].columns),
                persistence=persistence[j],
                estimate=fit.estimates[j],
                classic_p=classic.p[j],
                p=study.inference.p[j],
                change_estimate=change[j],
                change_p=change_p[j],
                detrended_p=beside_time.p[j] if beside_time else np.nan,
            )
            for j in trending[:_MOST_LINKS]
        ]
        time_p = beside_time.own_p if beside_time else np.nan
        if serial >= limits.wandering_errors:
            unit_root_p = _unit_root_p(fit.residuals[order], len(trending) + 1)
    return Trend(
        time=structure.time,
        autocorrelation=serial,
        unit_root_p=unit_root_p,
        time_p=time_p,
        alpha=study.settings.alpha,
        links=links,
    )


def _persistence(series: np.ndarray) -> float:
    return float(np.nan_to_num(np.corrcoef(series[1:], series[:-1])[0, 1]))


def _on_changes(study: Study, order: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Estimates and p-values from the regression of changes on changes. A constant, for drift, comes last."""
    spec = study.spec
    changes = np.diff(study.design.matrix.take(order), axis=0)
    x, y = np.column_stack([changes, np.ones(len(changes))]), np.diff(study.design.y[order])
    if (weights := study.design.response.weights) is not None:  # a change has the variances of both its rows
        roots = (1 / weights[order[1:]] + 1 / weights[order[:-1]]) ** -0.5
        x, y = x * roots[:, None], y * roots
    kept = independent_columns(triangle(x), 1e3 * RANK_TOLERANCE * np.linalg.norm(x, axis=0))
    inverse = np.linalg.pinv(x[:, kept])
    slopes, df = inverse @ y, len(y) - len(kept)
    se = np.linalg.norm(inverse, axis=1) * np.linalg.norm(y - x[:, kept] @ slopes) / np.sqrt(df)
    estimates, p = np.full((2, x.shape[1]), np.nan)
    estimates[kept], p[kept] = slopes, 2 * special.stdtr(df, -np.abs(slopes / se))
    return estimates[:-1] / spec.scale, p[:-1]


def _unit_root_p(residuals: np.ndarray, series: int) -> float:
    """The augmented Dickey-Fuller test of the residuals, with MacKinnon's p-value for so many series."""
    from statsmodels.tsa.adfvalues import mackinnonp
    from statsmodels.tsa.stattools import adfuller

    statistic = adfuller(residuals, maxlag=int(len(residuals) ** (1 / 3)), regression="n", autolag="BIC")[0]
    return float(mackinnonp(statistic, N=min(series, _MOST_SERIES_IN_TABLES)))


def judge(m: Trend, limits: Thresholds) -> Judgement:
    def is_confirmed(link: TrendedLink) -> bool:
        return link.change_p < m.alpha and link.change_estimate * link.estimate > 0

    doubted = sorted(
        (link for link in m.links if link.classic_p < m.alpha and not is_confirmed(link)), key=lambda x: x.p
    )
    explained = [link for link in doubted if link.detrended_p >= m.alpha and m.time_p < limits.evidence]
    wanders = m.autocorrelation >= limits.wandering_errors and not m.unit_root_p < limits.search_evidence
    if links := doubted if wanders else explained:
        p = links[0].change_p if wanders else links[0].detrended_p
        facts = SharedTrend(time=m.time, p=p, reversed=p < m.alpha)
        columns = list(dict.fromkeys(name for link in links for name in link.columns))
        yield Finding(
            "spurious-trend", "critical" if links[0].p < m.alpha else "warning", columns, facts,
            "default" if wanders else "steady",
        )  # fmt: skip
    elif not m.links:
        yield remark("untrended")
    else:
        yield remark("anchored" if doubted else "confirmed")


def plot(study: Study, m: Trend, findings: list[Finding]) -> dict[str, Chart]:
    if not findings:
        return {}
    order, name = study.structure.in_time[0][-_POINTS_DRAWN:], findings[0].columns[0]
    x, y = study.design.matrix.column(study.spec.own_columns[name][0])[order], study.design.y[order]
    x, y = ((values - values.mean()) / values.std() for values in (x, y))
    places = np.arange(len(order)) + 1
    series = [
        layer("line", places, up(y), legend=f"column:{study.spec.target.factor.name}"),
        layer("line", places, up(x), tone="second", legend=f"column:{name}"),
    ]
    changes = [points(np.diff(x), np.diff(y))]
    return {"trend": Chart([Panel("drifting", series, x_scale="integer"), Panel("changes", changes, {"column": name})])}


CHECK = Check(
    record=Trend,
    access=Access.COEFFICIENTS,
    needs=(needs.free_target, needs.residuals),
    measure=measure,
    judge=judge,
    plot=plot,
    yields_to_rows=True,
)
