"""The fit itself: coefficients, their tests and intervals, and whether the fit is too good to be true.

Likelihoods and information criteria count parameters as statsmodels does, without the error variance.
"""

from dataclasses import replace

import numpy as np

from reportgen.checks.base import Judgement, remark
from reportgen.checks.layers import equal_bins, layer, points
from reportgen.data.table import Column
from reportgen.errors import ReportgenError
from reportgen.model import covariance
from reportgen.model.linear import LinearFit
from reportgen.model.logistic import LogisticFit
from reportgen.model.scores import auc
from reportgen.model.study import Study
from reportgen.results import Chart, CheckResult, Finding, Panel, Row
from reportgen.settings import Thresholds

_COEFFICIENTS_DRAWN = 16


def measure(study: Study) -> CheckResult:
    fit, rows = study.fit, len(study.design)
    metrics = _logistic_metrics(fit, study) if isinstance(fit, LogisticFit) else _linear_metrics(study)
    likelihood = metrics["log_likelihood"]
    metrics |= {
        "aic": 2 * fit.rank - 2 * likelihood,
        "bic": np.log(rows) * fit.rank - 2 * likelihood,
        "rows": rows,
        "columns": len(study.design.names),
        "rank": fit.rank,
        "df_residual": fit.df_residual,
        "perfect": fit.perfect,
        "saturated": fit.saturated,
        "errors": study.settings.errors,
        "alpha": study.settings.alpha,
    }
    return CheckResult(metrics=metrics, tables={"coefficients": _coefficients(study, _withheld(study, metrics))})


def _linear_metrics(study: Study) -> Row:
    fit, rows = study.fit, len(study.design)
    assert isinstance(fit, LinearFit)
    unexplained = fit.deviance / fit.null_deviance
    return {
        "r2": fit.explained / fit.null_deviance,
        "adj_r2": 1 - unexplained * (rows - study.design.intercept) / (fit.df_residual or np.nan),
        "residual_sd": np.sqrt(fit.dispersion),
        "log_likelihood": np.nan if fit.perfect else -rows / 2 * (np.log(2 * np.pi * fit.deviance / rows) + 1),
        "centred": study.design.intercept,
    }


def _logistic_metrics(fit: LogisticFit, study: Study) -> Row:
    design, rows = study.design, len(study.design)
    metrics = {
        "deviance": fit.deviance,
        "null_deviance": fit.null_deviance,
        "log_likelihood": -fit.deviance / 2,
        "pseudo_r2": 1 - fit.deviance / fit.null_deviance,
        "nagelkerke_r2": np.expm1((fit.deviance - fit.null_deviance) / rows) / np.expm1(-fit.null_deviance / rows),
        "auc": auc(design.y, fit.fitted),
        "events": int(design.y.sum()),
        "separated_rows": int(fit.separated_rows.sum()),
    }
    if fit.diverging.any():
        outcomes, rate = design.y[fit.separated_rows], design.y.mean()
        chance = rate ** outcomes.sum() * (1 - rate) ** (1 - outcomes).sum()
        metrics |= {"separation_by_chance": chance, "separating": _separating(fit)}
    return metrics


def _separating(fit: LogisticFit) -> list[str]:
    """The predictors behind a separation: those that do it alone, or else the weightiest of those that diverge."""
    design = fit.design
    columns = np.flatnonzero(fit.diverging)
    if fit.perfect:
        events, others = (design.matrix[design.y == value][:, columns] for value in (1, 0))
        weight = np.abs(fit.coefficients[columns])
        clean = (events.min(axis=0) > others.max(axis=0)) | (others.min(axis=0) > events.max(axis=0))
        chosen = clean if clean.any() else weight >= 0.25 * weight.max()
        columns = columns[chosen][np.argsort(-weight[chosen])]
    return list(dict.fromkeys(name for j in columns for name in design.term_at[int(j)].columns))


def _withheld(study: Study, metrics: Row) -> np.ndarray:
    """Marks the coefficients whose tests would mean nothing."""
    fit, everything = study.fit, np.ones(len(study.design.names), dtype=bool)
    if fit.saturated or fit.perfect:
        return everything
    if isinstance(fit, LogisticFit) and fit.diverging.any():
        by_chance = metrics["separation_by_chance"] > study.settings.thresholds.separation_by_chance
        return fit.diverging if by_chance else everything
    return ~everything


def _coefficients(study: Study, withheld: np.ndarray) -> list[Row]:
    design, fit, inference = study.design, study.fit, study.inference
    aliased = ~np.isin(np.arange(len(design.names)), fit.columns)
    estimate = np.where(aliased, np.nan, fit.estimates)
    if fit.perfect and not design.logistic and not fit.saturated:
        # In an exact fit, a coefficient that moves no prediction is a zero blurred by rounding.
        reach = np.abs(estimate) * np.hypot(design.scale, design.centre)
        estimate[reach < 1e-13 * np.nanmax(reach)] = 0
    missing = np.full(len(estimate), np.nan)
    se = np.where(withheld, np.nan, missing if withheld.all() else inference.se)
    margin = inference.critical_value(study.settings.alpha) * se
    spread = design.scale if design.intercept else design.scale * design.matrix.std(axis=0)
    standardising = spread / (1 if design.logistic else design.y.std())
    columns = {
        "estimate": estimate,
        "se": se,
        "statistic": estimate / se,
        "p": inference.p_values(estimate / se),
        "ci_low": estimate - margin,
        "ci_high": estimate + margin,
        "beta": np.where(np.arange(len(se)) < design.intercept, np.nan, estimate * standardising),
        "robust_se": np.where(withheld, np.nan, missing if withheld.all() else covariance.hc3(fit).se),
    }
    if design.logistic:
        ratios = {"odds_ratio": "estimate", "odds_ratio_low": "ci_low", "odds_ratio_high": "ci_high"}
        columns |= {ratio: np.exp(columns[source]) for ratio, source in ratios.items()}
    values = {key: column.tolist() for key, column in columns.items()}
    return [
        {"name": name, **{key: column[j] for key, column in values.items()}, "aliased": bool(aliased[j])}
        for j, name in enumerate(design.names)
    ]


def judge(result: CheckResult, limits: Thresholds) -> Judgement:
    metrics = result.metrics
    if "separating" in metrics:
        by_chance = not metrics["perfect"] and metrics["separation_by_chance"] > limits.separation_by_chance
        variant = "saturated" if metrics["saturated"] else "complete" if metrics["perfect"] else "quasi"
        variant = "small" if by_chance else variant
        columns = [] if metrics["saturated"] else metrics["separating"]
        yield Finding(
            "separation", "info" if by_chance else "critical", columns, {"count": metrics["separated_rows"]}, variant
        )
        yield remark("penalised-few" if by_chance else "penalised")
    elif metrics["perfect"]:
        yield Finding("perfect-fit", "critical", variant="saturated" if metrics["saturated"] else "default")
        yield remark("minimum-norm" if metrics["saturated"] and metrics["columns"] > metrics["rank"] else "exact")
    if metrics.get("centred") is False:
        yield remark("uncentred")


def plot(study: Study, result: CheckResult, findings: list[Finding]) -> dict[str, Chart]:
    panels = [_one_predictor(study) or _observed(study), _intervals(result.tables["coefficients"], study)]
    return {
        "fit": Chart([panel for panel in panels if panel], {} if study.design.logistic else {"shown": len(study.shown)})
    }


def _one_predictor(study: Study) -> Panel | None:
    design, fit = study.design, study.fit
    [name, *others] = design.formula.predictors
    if others or design.categories or design.table.columns[name].kind != "numeric":
        return None
    x = design.table.columns[name].values
    grid = np.linspace(x.min(), x.max(), 200)
    between = replace(design.table, columns={name: Column(name, "numeric", grid)}, row_numbers=np.arange(len(grid)))
    try:
        line = fit.predict(design.encode(between), fit.coefficients)
    except ReportgenError:  # the formula is undefined somewhere between the observed values
        return None
    if not design.logistic:
        reach = np.ptp(design.y)
        limits = [design.y.min() - 0.3 * reach, design.y.max() + 0.3 * reach] if np.ptp(line) > 2 * reach else []
        layers = [points(x[study.shown], design.y[study.shown]), layer("line", grid, line, tone="second")]
        return Panel("curve", layers, {"column": name}, y_limits=limits)
    bins = equal_bins(x, int(np.clip(len(x) // 20, 4, 20)))
    means = [np.bincount(bins, values) / np.bincount(bins) for values in (x, design.y)]
    return Panel("probability", [points(*means), layer("line", grid, line, tone="second")], {"column": name})


def _observed(study: Study) -> Panel:
    y, fitted = study.design.y, study.fit.fitted
    if not study.design.logistic:
        ends = [fitted.min(), fitted.max()]
        return Panel(
            "observed", [points(fitted[study.shown], y[study.shown]), layer("line", ends, ends, tone="second")]
        )
    edges = np.linspace(0, 1, 21)
    lines = [
        layer(
            "line", edges[1:] - 0.025, np.histogram(fitted[y == value], edges)[0], tone=tone, legend=legend, marked=True
        )
        for value, tone, legend in ((1, "main", "event"), (0, "second", "other"))
    ]
    return Panel("outcomes", lines)


def _intervals(table: list[Row], study: Study) -> Panel | None:
    slopes = [row for row in table[study.design.intercept :] if np.isfinite(row["beta"]) and row["estimate"]]
    if len(study.design.names) - study.design.intercept < 2 or not slopes:
        return None
    drawn = sorted(slopes, key=lambda row: -abs(row["beta"]))[:_COEFFICIENTS_DRAWN]
    beta = np.array([row["beta"] for row in drawn])
    margin = np.nan_to_num([abs((row["ci_high"] - row["estimate"]) * row["beta"] / row["estimate"]) for row in drawn])
    layers = [
        layer("vline", [0], tone="muted"),
        layer("intervals", beta, range(len(drawn)), beta - margin, beta + margin),
    ]
    return Panel(
        "coefficients",
        layers,
        {"drawn": len(drawn), "total": len(slopes), "tested": bool(margin.any())},
        [row["name"] for row in drawn],
    )
