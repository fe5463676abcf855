"""Linearity: Ramsey's (1969) RESET, and a search of each predictor for a curve that the model lacks.

Each predictor is offered its square, and its square with hinges at the quartiles. What looks significant is tested
again without the most influential row, if that sways the fit, since one stray row is not a curve, and
against the noise where the curve bends, since an uneven spread is not one either. A predictor of a
few whole numbers is also offered a level for each.
"""

from dataclasses import replace
from typing import Literal

import numpy as np

from reportgen.checks import needs
from reportgen.checks.base import Check, Judgement, NotApplicable, remark, row_for
from reportgen.checks.support.curves import (
    confirmed,
    curve_basis,
    curve_columns,
    lead_columns,
    quartile_knots,
    share_taken,
    share_that_matters,
)
from reportgen.checks.support.layers import (
    fixed_rows,
    is_too_coarse_to_scatter,
    layer,
    points,
    shown_rows,
    smooth,
)
from reportgen.model.bins import equal_bins
from reportgen.model.response import ALL_ROWS
from reportgen.model.solvers.significance import Test, chi_squared_test
from reportgen.model.spec.coding import numbers
from reportgen.results import Chart, Finding, Panel
from reportgen.results.charts import ChartParams
from reportgen.results.facts import CurveShare
from reportgen.results.measurements.residuals import Curvature, Linearity
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

# Each shape, with the number of columns of `curve_basis` that it takes.
_SHAPES: dict[Literal["square", "hinges"], int] = {"square": 1, "hinges": 3}
_MOST_CONFIRMED = 12
_WORTH_CONFIRMING = 0.05
_PANELS = 3
_MOST_PANELS = 6
_POINTS_A_PANEL = 600
_MOST_CODES = 30
_MOST_CODES_WITH_GAPS = 12
_ROWS_A_CODE = 4


def measure(study: Study) -> Linearity:
    curvature, (reset, reset_share, reset_confirmed) = _curvature(study), _reset(study)
    if reset is None and not curvature:
        raise NotApplicable("nothing-to-bend")
    return Linearity(
        reset_f=reset.statistic if reset else np.nan,
        reset_p=reset.p if reset else np.nan,
        reset_share=reset_share,
        reset_confirmed_p=reset_confirmed,
        explained_to_unexplained=study.fit.explained / study.fit.deviance,
        fixed_dispersion=study.family.fixed_dispersion,
        alpha=study.settings.alpha,
        curvature=curvature,
        tests=[row_for("reset", reset)] if reset else [],
    )


def _is_worth_confirming(study: Study, p: float, share: float) -> bool:
    fit, limits = study.fit, study.settings.thresholds
    enough = share_that_matters(study.family.fixed_dispersion, fit.explained / fit.deviance, limits)
    return p < max(_WORTH_CONFIRMING, limits.evidence, limits.search_evidence) and share > enough / 2


def _reset(study: Study) -> tuple[Test | None, float, float]:
    """The test of the linear predictor's square and cube, their share, and the p-value once it is confirmed."""
    fit, offset = study.fit, study.design.response.offset
    predicted = fit.linear_predictor if offset is None else fit.linear_predictor - offset
    predicted = predicted - (predicted.mean() if study.spec.intercept else 0)
    size = np.sqrt(np.mean(predicted**2))
    if size <= 1e-9 * study.family.effect_unit(study.design.y):
        return None, np.nan, np.nan
    predicted /= size
    powers = np.array([predicted**2, predicted**2 * predicted]).T
    gain, df = fit.gain_from_columns(fit.weighted(powers))
    test = fit.test_added(gain, df)
    if test is None:
        return None, np.nan, np.nan
    p, share = test.p, share_taken(fit, gain, df)
    if _is_worth_confirming(study, p, share):
        p, share = confirmed(study, powers, p, share)
    return test, share, p


def _curvature(study: Study) -> list[Curvature]:
    """Each numeric predictor's better shape, the clearest first."""
    fit, lead = study.fit, lead_columns(study)
    if not lead:
        return []
    offers, found = _gains(study, list(lead.values())), []
    for k, name in enumerate(lead):
        shapes = [
            Curvature(
                name=name,
                statistic=test.statistic,
                df=test.df,
                p=test.p,
                shape=shape,
                share=share_taken(fit, gains[k], test.df),
                adjusted_p=np.nan,
            )
            for shape, (gains, dfs) in zip(_SHAPES, offers, strict=True)
            if (test := fit.test_added(float(gains[k]), int(dfs[k])))
        ]
        as_levels = _as_levels(study, name)
        found += [as_levels] if as_levels else sorted(shapes, key=lambda row: row.p)[:1]
    found.sort(key=lambda row: (row.p, -row.share))
    tried, table = len(_SHAPES) * len(found), []
    for rank, row in enumerate(found):
        p, share = row.p, row.share
        if rank < _MOST_CONFIRMED and _is_worth_confirming(study, p * tried, share):
            z = study.design.matrix.column(lead[row.name])
            columns = _levels(z) if row.shape == "levels" else curve_columns(study, z)[:, : _SHAPES[row.shape]]
            p, share = confirmed(study, columns, p, share)
        table.append(replace(row, share=share, adjusted_p=min(p * tried, 1)))
    return table


def _levels(values: np.ndarray) -> np.ndarray:
    return (values[:, None] == np.unique(values)[2:]).astype(float)


def _as_levels(study: Study, name: str) -> Curvature | None:
    """For whole numbers that behave as a category: their effects zigzag, and a square falls clearly short of them."""
    fit, column = study.fit, study.design.table.columns[name]
    start = column.values[fixed_rows(len(study.design))]
    if column.kind != "numeric" or len(study.spec.own_columns[name]) > 1 or (start[:_MOST_CODES] % 1).any():
        return None
    if not 2 < len(np.unique(start)) <= min(_MOST_CODES, len(study.design) / _ROWS_A_CODE):
        return None
    codes, level = np.unique(column.values, return_inverse=True)
    if len(codes) > (_MOST_CODES if np.ptp(codes) < len(codes) else _MOST_CODES_WITH_GAPS) or (codes % 1).any():
        return None
    j = study.spec.own_columns[name][0]
    z, weights = study.design.matrix.column(j), fit.weighted(fit.weighted(np.ones(len(level))))
    effects = np.bincount(level, weights * (z * fit.coefficients[j] + fit.working_residuals)) / np.bincount(
        level, weights
    )
    steps = np.diff(effects)
    if np.abs(steps).sum() < study.settings.thresholds.zigzag * np.ptp(effects):
        return None
    gain, df = fit.gain_from_columns(fit.weighted(_levels(z)))
    by_square, df_square = fit.gain_from_columns(fit.weighted(z[:, None] ** 2))
    beyond = (gain - by_square) / (fit.noise_after(gain, df) or 1)
    falls_short = chi_squared_test(beyond, df - df_square).p < study.settings.thresholds.search_evidence
    if not (test := fit.test_added(gain, df)) or not (len(codes) == 3 or (falls_short and by_square < gain / 2)):
        return None
    share = share_taken(fit, gain, df)
    return Curvature(
        name=name, statistic=test.statistic, df=df, p=test.p, shape="levels", share=share, adjusted_p=np.nan
    )


def _gains(study: Study, at: list[int]) -> list[tuple[np.ndarray, np.ndarray]]:
    """For each shape, the fall in deviance and its df when the design's columns `at` are each given it in turn."""
    matrix, fit = study.design.matrix, study.fit
    knots = quartile_knots(matrix.take(fixed_rows(len(matrix)))[:, at])

    def sums(rows: slice, x: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        basis = curve_basis(x.T[at], knots)
        if fit.root_weights is not None:
            basis *= fit.root_weights[rows]
        cross = basis.reshape(3 * len(at), -1) @ fit.weighted(x, rows)
        return basis @ basis.swapaxes(1, 2), cross, basis @ fit.residuals[rows]

    gram, cross, score = matrix.sum(sums, relative_size=0.5)
    cross = (cross @ fit.whitener).reshape(len(at), 3, -1).swapaxes(1, 2)
    return [fit.gain_from(gram[:, :size, :size], cross[..., :size], score[:, :size]) for size in _SHAPES.values()]


def judge(m: Linearity, limits: Thresholds) -> Judgement:
    enough = share_that_matters(m.fixed_dispersion, m.explained_to_unexplained, limits)
    curved = [row for row in m.curvature if row.adjusted_p < limits.search_evidence and row.share >= enough]
    if curved:
        curved.sort(key=lambda row: -row.share)
        columns, facts = [row.name for row in curved], CurveShare(share=curved[0].share)
        dominant = facts.share >= limits.dominant_curve_share
        variant = "codes" if curved[0].shape == "levels" else "default"
        yield Finding("nonlinearity", "critical" if dominant else "warning", columns, facts, variant)
    elif m.reset_confirmed_p < limits.evidence and m.reset_share >= enough:
        yield Finding("nonlinearity", "warning", [], CurveShare(share=m.reset_share), "overall")
    else:
        rejecting = [row.share for row in m.curvature if row.p * len(_SHAPES) * len(m.curvature) < m.alpha]
        rejecting += [m.reset_share] if m.reset_p < m.alpha else []
        if max(rejecting, default=0) >= enough:
            yield remark("weak-evidence", share=max(rejecting))
        elif m.largest_share >= enough:
            yield remark("inconclusive")
        else:
            yield remark("slight" if rejecting else "straight", share=max(rejecting, default=0))


def plot(study: Study, m: Linearity, findings: list[Finding]) -> dict[str, Chart]:
    fit, shown, binned = study.fit, shown_rows(study), is_too_coarse_to_scatter(study)
    if binned:
        charts = {"residuals": Chart([_binned(study)], {"binned": True})}
    else:
        x, y = fit.fitted[shown], fit.residuals[shown]
        overall = Panel("residuals", [layer("hline", y=[0], tone="muted"), points(x, y), *smooth(x, y)])
        charts = {"residuals": Chart([overall], {"binned": False, "shown": len(shown)})}
    curved = [name for finding in findings for name in finding.columns]
    names = list(dict.fromkeys(curved + [row.name for row in m.curvature]))
    if len(study.spec.formula.predictors) > 1 and names:
        drawn = names[: _MOST_PANELS if len(curved) > _PANELS or len(names) <= _MOST_PANELS else _PANELS]
        params = ChartParams(drawn=len(drawn), total=len(names))
        if not binned:
            params["shown"] = min(len(shown), _POINTS_A_PANEL)
        charts["partial"] = Chart([_partial(study, name, binned) for name in drawn], params)
    return charts


def _binned(study: Study) -> Panel:
    """Gelman and Hill's (2007) binned residuals."""
    fitted = study.fit.fitted
    bins = equal_bins(fitted, int(np.clip(np.sqrt(len(fitted)), 4, 40)))
    size = np.bincount(bins)
    middle, residual = np.bincount(bins, fitted) / size, np.bincount(bins, study.design.y - fitted) / size
    margin = 2 * np.sqrt(np.bincount(bins, study.family.variance(fitted))) / size
    layers = [layer("band", middle, low=-margin, high=margin, tone="muted"), layer("hline", y=[0], tone="muted")]
    return Panel("binned", [*layers, points(middle, residual)])


def _partial(study: Study, name: str, binned: bool) -> Panel:
    """The predictor's part of the linear predictor, plus the working residuals."""
    design, fit = study.design, study.fit
    rows = ALL_ROWS if binned else shown_rows(study)[:_POINTS_A_PANEL]
    x = numbers(design.table.columns[name])[rows]
    part = np.sum([design.matrix.column(j)[rows] * fit.coefficients[j] for j in study.spec.own_columns[name]], axis=0)
    if binned:
        bins, weights = equal_bins(x, int(np.clip(len(x) // 30, 4, 24))), study.family.weights(fit.linear_predictor)
        x, part, total = (np.bincount(bins, weights.clip(1e-300) * values) for values in (x, part, np.ones(len(x))))
        x, part = x / total, part / total
        layers = [points(x, part + np.bincount(bins, fit.weighted(fit.residuals)) / np.maximum(total, 0.5))]
    else:
        y = part + fit.working_residuals[rows]
        layers = [points(x, y), *smooth(x, y)]
    order, along = np.argsort(x), np.linspace(x.min(), x.max(), 60)
    line = layer("line", along, np.interp(along, x[order], part[order]), tone="muted")
    return Panel("binned_partial" if binned else "partial", [*layers, line], {"column": name})


CHECK = Check(
    record=Linearity,
    access=Access.COEFFICIENTS,
    needs=(needs.residuals,),
    measure=measure,
    judge=judge,
    plot=plot,
    yields_to_rows=True,
)
