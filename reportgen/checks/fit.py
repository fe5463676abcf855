"""The fit itself: coefficients, their tests and intervals, and whether the fit is too good to be true.

Likelihoods and information criteria count parameters as statsmodels does, without the error variance.
"""

from dataclasses import replace

import numpy as np

from reportgen.checks.base import Check, Judgement, remark
from reportgen.checks.support.layers import is_too_coarse_to_scatter, layer, points, shown_rows
from reportgen.data.table import Column
from reportgen.errors import ReportgenError
from reportgen.model.bins import equal_bins
from reportgen.model.solvers.covariance import infer, withheld
from reportgen.model.solvers.fit import Fit
from reportgen.results import Chart, Finding, Panel
from reportgen.results.charts import ChartParams
from reportgen.results.facts import SeparatedRows
from reportgen.results.measurements.fit import Coefficient, FitSummary
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

_COEFFICIENTS_DRAWN = 16


def measure(study: Study) -> FitSummary:
    fit, rows = study.fit, len(study.design)
    goodness = study.family.goodness(fit)
    summary = FitSummary(
        **vars(goodness),
        aic=2 * fit.rank - 2 * goodness.log_likelihood,
        bic=np.log(rows) * fit.rank - 2 * goodness.log_likelihood,
        rows=rows,
        columns=study.spec.width,
        rank=fit.rank,
        df_residual=fit.df_residual,
        perfect=fit.perfect,
        saturated=fit.saturated,
        converged=fit.converged,
        errors=study.settings.errors,
        alpha=study.settings.alpha,
        coefficients=_coefficients(study),
    )
    if not fit.diverging.any():
        return summary
    return replace(
        summary,
        separated_rows=int(fit.separated_rows.sum()),
        separating=_separating(fit),
        separation_by_chance=fit.chance_of_separation,
        separates="outcomes" if study.family.two_outcomes else "zeros",
    )


def _separating(fit: Fit) -> list[str]:
    """The predictors behind a separation: those that do it alone, or else the weightiest of those that diverge."""
    columns = np.flatnonzero(fit.diverging)
    if fit.separated_rows.all():
        is_event = fit.response.y > 0
        sides = ((values[is_event], values[~is_event]) for values in map(fit.design.matrix.column, columns.tolist()))
        clean = np.array([events.min() > others.max() or others.min() > events.max() for events, others in sides])
        weight = np.abs(fit.coefficients[columns])
        chosen = clean if clean.any() else weight >= 0.25 * weight.max()
        columns = columns[chosen][np.argsort(-weight[chosen])]
    return list(dict.fromkeys(name for j in columns for name in fit.spec.term_at[int(j)].columns))


def _estimates(fit: Fit) -> np.ndarray:
    """In the data's units, with NaN for an aliased column."""
    spec = fit.spec
    estimate = np.where(np.isin(np.arange(spec.width), fit.columns), fit.estimates, np.nan)
    if fit.perfect and not (fit.diverging.any() or fit.saturated):
        # In an exact fit, a coefficient that moves no prediction is a zero blurred by rounding.
        reach = np.abs(estimate) * np.hypot(spec.scale, spec.centre)
        estimate[reach < 1e-13 * np.nanmax(reach)] = 0
    return estimate


def _coefficients(study: Study) -> list[Coefficient]:
    spec, fit, inference = study.spec, study.fit, study.inference
    estimate, untested = _estimates(fit), withheld(fit, study.settings.thresholds)
    se = robust_se = np.full(spec.width, np.nan)
    if not untested.all():
        se, robust_se = (np.where(untested, np.nan, i.se) for i in (inference, infer(fit, "hc3", study.structure)))
    margin = inference.critical_value(study.settings.alpha) * se
    sd = spec.scale
    if not spec.intercept:  # the scale is then about zero
        sd = sd * np.array([study.design.matrix.column(j).std() for j in range(spec.width)])
    beta = estimate * sd / study.family.effect_unit(study.design.y)
    beta[: spec.first_slope] = np.nan
    statistic, low, high = estimate / se, estimate - margin, estimate + margin
    p, in_use = inference.p_values(statistic), set(fit.columns.tolist())
    rows = [
        Coefficient(
            name=name, estimate=estimate[j], se=se[j], statistic=statistic[j], p=p[j], ci_low=low[j], ci_high=high[j],
            beta=beta[j], robust_se=robust_se[j], aliased=j not in in_use,
        )
        for j, name in enumerate(spec.names)
    ]  # fmt: skip
    return [row.with_ratio(study.family.effects) for row in rows]


def judge(m: FitSummary, limits: Thresholds) -> Judgement:
    if not m.converged:
        yield Finding("not-converged", "critical")
    elif m.separating is not None:
        yield from _separation(m, m.separating, limits)
    elif m.perfect:
        yield Finding("perfect-fit", "critical", variant="saturated" if m.saturated else "default")
        yield remark("minimum-norm" if m.saturated and m.columns > m.rank else "exact")
    if m.centred is False:
        yield remark("uncentred")


def _separation(m: FitSummary, columns: list[str], limits: Thresholds) -> Judgement:
    by_chance = not m.perfect and (m.separation_by_chance or 0) > limits.separation_by_chance
    if m.separates == "zeros":
        variant = "few-zeros" if by_chance else "zeros"
    elif m.saturated:
        variant, columns = "saturated", []
    else:
        variant = "small" if by_chance else "complete" if m.perfect else "quasi"
    rows = SeparatedRows(count=m.separated_rows)
    yield Finding("separation", "info" if by_chance else "critical", columns, rows, variant)
    yield remark("penalised-few" if by_chance else "penalised")


def plot(study: Study, m: FitSummary, findings: list[Finding]) -> dict[str, Chart]:
    panels = [_one_predictor(study) or _observed(study), _intervals(m.coefficients, study)]
    params: ChartParams = {} if is_too_coarse_to_scatter(study) else {"shown": len(shown_rows(study))}
    return {"fit": Chart([panel for panel in panels if panel], params)}


def _one_predictor(study: Study) -> Panel | None:
    table, response = study.design.table, study.design.response
    [name, *others] = study.spec.formula.predictors
    if others or study.spec.categories or table.columns[name].kind != "numeric":
        return None
    x = table.columns[name].values
    grid = np.linspace(x.min(), x.max(), 200)
    between = replace(table, columns={name: Column(name, "numeric", grid)}, row_numbers=np.arange(len(grid)))
    try:
        line = study.family.link.mean(study.spec.encode(between) @ study.model.estimates.coefficients)
    except ReportgenError:  # the formula is undefined somewhere between the observed values
        return None
    curve = layer("line", grid, line, tone="second")
    if is_too_coarse_to_scatter(study):
        bins = equal_bins(x, int(np.clip(len(x) // 20, 4, 20)))
        rates = np.bincount(bins, response.y) / np.bincount(bins, response.at_rate(1))
        return Panel("binned_curve", [points(np.bincount(bins, x) / np.bincount(bins), rates), curve], {"column": name})
    y, shown = response.per_exposure, shown_rows(study)
    reach = np.ptp(y)
    limits = [y.min() - 0.3 * reach, y.max() + 0.3 * reach] if np.ptp(line) > 2 * reach else []
    return Panel("curve", [points(x[shown], y[shown]), curve], {"column": name}, y_limits=limits)


def _observed(study: Study) -> Panel:
    y, fitted = study.design.y, study.fit.fitted
    if study.family.two_outcomes:
        edges = np.linspace(0, 1, 21)
        counts = [np.histogram(fitted[y == value], edges)[0] for value in (1, 0)]
        lines = [
            layer("line", edges[1:] - 0.025, rows, tone=tone, legend=legend, marked=True)
            for rows, tone, legend in zip(counts, ("main", "second"), ("event", "other"), strict=True)
        ]
        return Panel("outcomes", lines)
    if is_too_coarse_to_scatter(study):
        bins = equal_bins(fitted, int(np.clip(len(y) // 20, 4, 20)))
        fitted, y = (np.bincount(bins, values) / np.bincount(bins) for values in (fitted, y))
        name, shown = "binned_observed", np.arange(len(y))
    else:
        name, shown = "observed", shown_rows(study)
    ends = [fitted.min(), fitted.max()]
    return Panel(name, [points(fitted[shown], y[shown]), layer("line", ends, ends, tone="second")])


def _intervals(table: list[Coefficient], study: Study) -> Panel | None:
    every = table[study.spec.first_slope :]
    slopes = [row for row in every if np.isfinite(row.beta) and row.estimate]
    if len(every) < 2 or not slopes:
        return None
    drawn = sorted(slopes, key=lambda row: -abs(row.beta))[:_COEFFICIENTS_DRAWN]
    beta = np.array([row.beta for row in drawn])
    margin = np.nan_to_num([abs((row.ci_high - row.estimate) * row.beta / row.estimate) for row in drawn])
    layers = [
        layer("vline", [0], tone="muted"),
        layer("intervals", beta, range(len(drawn)), beta - margin, beta + margin),
    ]
    params = ChartParams(drawn=len(drawn), total=len(slopes), tested=bool(margin.any()))
    return Panel("coefficients", layers, params, [row.name for row in drawn])


CHECK = Check(record=FitSummary, access=Access.COEFFICIENTS, measure=measure, judge=judge, plot=plot)
