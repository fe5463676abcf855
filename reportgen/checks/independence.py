"""Independence: Durbin and Watson (1950), Breusch (1978) and Godfrey (1978), and the intraclass correlation.

Durbin-Watson is always printed. It is judged only when the rows have a time order, since sorting a file changes it. The
order and the groups are those that the options give, or else those that the table's own columns show.
"""

from dataclasses import replace

import numpy as np
from scipy import linalg, special

from reportgen.checks import needs
from reportgen.checks.base import Check, Judgement, remark, row_for
from reportgen.checks.support.layers import layer, points, shown_rows, up
from reportgen.model.solvers.significance import Test, chi_squared_test, f_test
from reportgen.model.structure import is_unique, ranks
from reportgen.results import Chart, Finding, Panel
from reportgen.results.facts import ErrorCorrelation
from reportgen.results.measurements.residuals import Independence
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

_LAGS_DRAWN = 14
_GROUPS_DRAWN = 40
_FEWEST_TIMES_ABOUT_A_MEAN = 3  # two errors about their own mean are always opposite
_LONG_SERIES = 100
_MOST_SLOPES = 60


def measure(study: Study) -> Independence:
    durbin_watson = _durbin_watson(study.fit.residuals)
    m = Independence(durbin_watson=durbin_watson, alpha=study.settings.alpha, rows=len(study.design), tests=[])
    return _with_groups(_with_time(m, study), study)


def _with_time(m: Independence, study: Study) -> Independence:
    fit, roles, structure = study.fit, study.roles, study.structure
    if structure.period is None:
        return m
    order, series = structure.in_time
    if is_unique(series):
        return m
    lagged = np.zeros(len(order))
    lagged[order[1:]] = fit.residuals[order[:-1]] * (series[1:] == series[:-1])
    gain, df = fit.gain_from_columns(lagged[:, None])
    test = chi_squared_test(fit.lagrange_multiplier(gain), df)
    if roles.time:
        as_given = structure.succession(roles.group, structure.period, study.settings.seed)[0]
        m = replace(m, durbin_watson=_durbin_watson(fit.residuals[as_given]))
    is_as_given = roles.time and structure.series == roles.group and not roles.finer_time
    serial, count, serial_p = _autocorrelation(study, 1), int(series.max()) + 1, None
    if structure.series in study.spec.categories and structure.series in study.spec.own_columns:
        if (times := round(len(order) / count)) < _FEWEST_TIMES_ABOUT_A_MEAN:
            return m
        # Taking out the mean of T errors makes independent ones correlate at -1 / (T - 1) (Wooldridge, 2002).
        pairs = len(order) - count
        beyond_chance = serial + count / pairs
        serial, serial_p = _before_centring(beyond_chance, times), 2 * special.ndtr(-abs(beyond_chance) * pairs**0.5)
    return replace(
        m,
        durbin_watson_by_time=None if is_as_given else _durbin_watson(fit.residuals[order]),
        time=structure.time,
        time_given=bool(roles.time),
        finer_time=roles.finer_time,
        series=structure.series,
        series_count=count if structure.series else None,
        autocorrelation=serial,
        serial_p=serial_p,
        breusch_godfrey=test.statistic,
        breusch_godfrey_p=test.p,
        tests=[row_for("breusch_godfrey", test)],
    )


def _before_centring(beyond_chance: float, times: int) -> float:
    """The ρ of first-order autoregressive errors that show so much correlation about the means of short series."""
    times = min(times, _LONG_SERIES)
    grid, centring = np.linspace(-0.99, 0.99, 67), np.eye(times) - 1 / times
    covariances = (centring @ linalg.toeplitz(rho ** np.arange(times)) @ centring for rho in grid)
    shown = [np.diagonal(each, 1).mean() / np.diagonal(each).mean() + 1 / (times - 1) for each in covariances]
    return float(np.interp(beyond_chance, shown, grid))


def _with_groups(m: Independence, study: Study) -> Independence:
    """The given group, or else the evident one within which errors are most clearly alike."""
    roles, limits, columns = study.roles, study.settings.thresholds, study.design.table.columns
    names = [roles.group] if roles.group else [*roles.evident_groups, *roles.possible_groups]
    if study.structure.time and not roles.group and is_unique(study.structure.moment):
        names = [name for name in names if name not in (study.structure.time, roles.finer_time)]
    groups = {name: ranks(columns[name]) for name in names}
    tested = {
        name: _alike_within(study, group, columns[name].values if name in roles.possible_groups else None)
        for name, group in groups.items()
        if np.bincount(group).max() > 1
    }
    clear = [name for name, (test, _) in tested.items() if test.p * len(tested) < limits.evidence_on(len(study.design))]
    # Numbers whose rows show no likeness were probably no groups, and so prove no independence either.
    if not (candidates := [name for name in tested if name in clear or name not in roles.possible_groups]):
        return m
    effects = {name: _design_effect(study, groups[name], tested[name][1]) for name in clear}

    def merit(name: str) -> tuple[bool, bool, float]:
        test, correlation = tested[name]
        matters = name in clear and _is_alike(correlation, effects[name], limits)
        return matters, matters and groups[name].max() + 1 >= limits.fewest_groups, -np.nan_to_num(test.p, nan=1)

    name = max(candidates, key=merit)
    test, correlation = tested[name]
    return replace(
        m,
        group=name,
        group_given=bool(roles.group),
        groups=int(groups[name].max()) + 1,
        intraclass_correlation=correlation,
        design_effect=effects.get(name),
        group_p=min(test.p * len(tested), 1),
        tests=[*m.tests, row_for("groups", test)],
    )


def _alike_within(study: Study, group: np.ndarray, amounts: np.ndarray | None) -> tuple[Test, float]:
    """One-way ANOVA of the residuals. With groups of typical size k, the correlation is (F - 1) / (F + k - 1).

    Where the codes may be `amounts`, a parabola in them is no evidence of groups: that is only a predictor left out.
    """
    weights = study.design.response.relative_weights
    roots, sizes = np.sqrt(weights), np.bincount(group, weights)
    residuals = study.fit.residuals - roots * np.mean(roots * study.fit.residuals)
    means, df = np.bincount(group, roots * residuals) / sizes, len(sizes) - 1
    between = explained = float(sizes @ means**2)
    if amounts is not None:
        codes = np.bincount(group, weights * np.nan_to_num(amounts)) / sizes
        smooth = np.polynomial.Polynomial.fit(codes, means, 2, w=np.sqrt(sizes))(codes)
        between, df = float(sizes @ (means - smooth) ** 2), df - 2
    test = f_test(between, df, residuals @ residuals - explained, len(residuals) - len(sizes))
    typical = (len(residuals) - sizes @ sizes / len(residuals)) / (len(sizes) - 1)
    return test, max(1 - typical / (test.statistic + typical - 1), 0)


def _design_effect(study: Study, group: np.ndarray, correlation: float) -> float:
    """Moulton's (1986) factor by which a slope's variance is understated, for the slope that suffers most.

    For a standardised column x it is 1 + correlation (Σ over groups of (Σ x)² / n - 1).
    """
    slopes = range(study.spec.first_slope, min(study.spec.width, _MOST_SLOPES))
    weights = study.design.response.relative_weights

    def piling(x: np.ndarray) -> float:
        x = x - np.mean(weights * x)
        return float(np.sum(np.bincount(group, weights * x) ** 2) / max(weights @ x**2, 1e-300))

    return 1 + correlation * (max(piling(study.design.matrix.column(j)) for j in slopes) - 1)


def _is_alike(correlation: float, design_effect: float | None, limits: Thresholds) -> bool:
    return correlation >= limits.intraclass_correlation or (design_effect or 0) >= limits.design_effect


def _durbin_watson(residuals: np.ndarray) -> float:
    """Σ (e[t] - e[t-1])² / Σ e²."""
    return float(np.sum(np.diff(residuals) ** 2) / (residuals @ residuals))


def _autocorrelation(study: Study, lag: int) -> float:
    order, series = study.structure.in_time
    errors, paired = study.fit.residuals[order], series[lag:] == series[:-lag]
    if not paired.any():
        return np.nan
    return float(np.clip(errors[lag:] * paired @ errors[:-lag] / paired.mean() / (errors @ errors), -1, 1))


def judge(m: Independence, limits: Thresholds) -> Judgement:
    if not m.tests:
        yield remark("no-order")
        return
    level = limits.evidence_on(m.rows or int(limits.many_rows))
    within, serial, groups = m.intraclass_correlation or 0.0, m.autocorrelation or 0.0, m.groups or 0
    group_p, serial_p = (1.0 if p is None else p for p in (m.group_p, m.breusch_godfrey_p))
    serial_p = serial_p if m.serial_p is None else m.serial_p
    is_alike, is_serial = _is_alike(within, m.design_effect, limits), abs(serial) >= limits.autocorrelation
    # Errors that drift are alike within any stretch of time, whatever labels it.
    drifts = serial >= limits.persistent_errors and serial_p < level and not m.series
    if m.group and is_alike and group_p < level and not drifts:
        facts = ErrorCorrelation(correlation=within, group_given=m.group_given, groups=groups)
        variant = "clustered" if groups >= limits.fewest_groups else "few-groups"
        yield Finding("autocorrelation", "warning", [m.group], facts, variant)
    elif m.time and is_serial and serial_p < level:
        series = m.series if (m.series_count or 0) >= limits.fewest_groups else None
        facts = ErrorCorrelation(correlation=serial, time_given=m.time_given, series=series)
        yield Finding(
            "autocorrelation", "warning", [m.time], facts, "persistent" if drifts else "panel" if series else "default"
        )
    elif (is_alike and group_p < limits.doubt) or (is_serial and serial_p < limits.doubt):
        yield remark("inconclusive")
    else:
        yield remark("slight" if min(group_p, serial_p) < m.alpha else "independent")
    yield remark("durbin-watson")


def plot(study: Study, m: Independence, findings: list[Finding]) -> dict[str, Chart]:
    if m.group and any(finding.columns == [m.group] for finding in findings):
        return {"groups": _by_group(study, m.group)}
    if m.time is None:
        return {}
    order = study.structure.in_time[0]
    first, lags = order[:400], np.arange(1, max(min(_LAGS_DRAWN, len(order) // 4), 2) + 1)
    series = [
        layer("hline", y=[0], tone="muted"),
        layer("line", np.arange(len(first)) + 1, up(study.fit.standardised[first])),
    ]
    margin = 2 / np.sqrt(len(order))
    correlogram = [
        layer("columns", lags, [_autocorrelation(study, lag) for lag in lags.tolist()]),
        layer("hline", y=[-margin, margin], tone="muted"),
    ]
    panels = [Panel("series", series, x_scale="integer"), Panel("correlogram", correlogram, x_scale="integer")]
    return {"serial": Chart(panels, {"first": len(first), "total": len(order)})}


def _by_group(study: Study, name: str) -> Chart:
    """Groups in the order of their mean residual; of many, some that are evenly spread through that order."""
    group, residuals = ranks(study.design.table.columns[name]), study.fit.standardised
    means = np.bincount(group, residuals) / np.bincount(group)
    drawn = np.argsort(means)[np.unique(np.linspace(0, len(means) - 1, _GROUPS_DRAWN).astype(int))]
    place = np.zeros(len(means))
    place[drawn] = np.arange(len(drawn)) + 1
    shown = shown_rows(study)[place[group[shown_rows(study)]] > 0]
    layers = [
        layer("hline", y=[0], tone="muted"),
        points(place[group[shown]], residuals[shown]),
        layer("line", place[drawn], means[drawn], tone="second"),
    ]
    panel = Panel("by_group", layers, {"column": name}, x_scale="integer")
    return Chart([panel], {"drawn": len(drawn), "total": len(means)})


CHECK = Check(
    record=Independence,
    access=Access.COEFFICIENTS,
    needs=(needs.residuals,),
    measure=measure,
    judge=judge,
    plot=plot,
    yields_to_rows=True,
)
