"""Influence: leverage, studentised residuals, Cook's (1977) distance and DFBETAS (Belsley, Kuh and Welsch, 1980).

Logistic models use Pregibon's (1981) one-step forms, and refit without the rows that those put near the limit.
A row is influential when it moves a coefficient and also disagrees with the others: far-out rows that agree with the
rest are common with skewed predictors, and only sharpen the fit.
"""

import numpy as np
from scipy import special

from reportgen.checks.base import Judgement, remark, require_residuals
from reportgen.checks.layers import layer, marked, points
from reportgen.model.fit import Fit
from reportgen.model.logistic import LogisticFit
from reportgen.model.study import Study
from reportgen.results import Chart, CheckResult, Finding, Panel, Row
from reportgen.settings import Thresholds

_CANDIDATES = 1000
_ALWAYS_LISTED = 10
_MOST_LISTED = 100
_MOST_REFITTED = 4
_WORTH_REFITTING = 0.35


def measure(study: Study) -> CheckResult:
    require_residuals(study)
    design, fit = study.design, study.fit
    cooks, studentised = fit.cooks_distance, _studentised(fit)
    # No coefficient moves further than DFFITS allows, so only the rows that lead by it need their DFBETAS.
    dffits = np.abs(studentised) * np.sqrt(fit.leverage / np.maximum(1 - fit.leverage, 1e-8))
    rows = np.argpartition(-dffits, min(_CANDIDATES, len(design)) - 1)[:_CANDIDATES]
    rows = rows[np.argsort(-cooks[rows], kind="stable")]
    slopes = fit.kept[design.intercept :] if fit.rank > design.intercept else fit.kept
    unit_se = np.linalg.norm(fit.sensitivity[slopes], axis=1)
    scale = studentised[rows] / np.sqrt(np.maximum(1 - fit.leverage[rows], 1e-8))
    dfbetas = fit.orthonormal(rows) @ fit.sensitivity[slopes].T / unit_se * scale[:, None]

    if isinstance(fit, LogisticFit):
        log_odds = fit.linear_predictor[rows] - fit.residuals[rows] / fit.root_weights[rows] * fit.leverage[rows] / (
            np.maximum(1 - fit.leverage[rows], 1e-8)
        )
        for k in np.flatnonzero(np.abs(dfbetas).max(axis=1) > _WORTH_REFITTING)[:_MOST_REFITTED]:
            without = fit.refit(np.arange(len(design)) != rows[k])
            dfbetas[k] = (fit.estimates - fit.in_data_units(without))[slopes] / unit_se
            log_odds[k] = design.matrix[rows[k]] @ without
        surprise = special.expit((2 * design.y[rows] - 1) * log_odds)
    else:
        surprise = 2 * special.stdtr(fit.df_residual - 1, -np.abs(studentised[rows]))

    largest = np.abs(dfbetas).max(axis=1)
    listed = np.flatnonzero((np.arange(len(rows)) < _ALWAYS_LISTED) | (largest >= study.settings.thresholds.dfbetas))
    table = []
    for k in listed[~fit.pinned[rows[listed]]][:_MOST_LISTED]:
        row, moved = rows[k], np.abs(dfbetas[k]).argmax()
        table.append({
            "name": study.row_label(row), "row": design.table.row_numbers[row],
            "leverage": fit.leverage[row], "studentized": studentised[row], "cooks_distance": cooks[row],
            "dfbetas": dfbetas[k, moved], "coefficient": design.names[slopes[moved]],
            "columns": list(term.columns) if (term := design.term_at.get(int(slopes[moved]))) else [],
            "p": surprise[k], "leverage_rank": np.count_nonzero(fit.leverage >= fit.leverage[row] * (1 - 1e-9)),
        })  # fmt: skip
    metrics = {
        "max_cooks_distance": cooks.max(),
        "max_leverage": fit.leverage.max(),
        "max_abs_studentized": np.abs(studentised).max(),
        "max_abs_dfbetas": largest.max(),
        "pinned": int(fit.pinned.sum()),
        "pinned_rows": [study.row_label(row) for row in np.flatnonzero(fit.pinned)[:_ALWAYS_LISTED]],
        "logistic": design.logistic,
    }
    return CheckResult(metrics=metrics, tables={"rows": table})


def _studentised(fit: Fit) -> np.ndarray:
    """Each residual against the error variance of the other rows, in closed form."""
    if fit.design.logistic:
        return fit.standardised
    return fit.standardised * np.sqrt((fit.df_residual - 1) / np.maximum(fit.df_residual - fit.standardised**2, 1e-12))


def judge(result: CheckResult, limits: Thresholds) -> Judgement:
    m = result.metrics
    movers = sorted(
        (r for r in result.tables["rows"] if abs(r["dfbetas"]) >= limits.dfbetas), key=lambda r: -abs(r["dfbetas"])
    )
    outlying = 2 * special.ndtr(-limits.outlier_t)

    def disagrees(row: Row) -> bool:
        far = row["p"] < outlying if m["logistic"] else abs(row["studentized"]) >= limits.outlier_t
        # With n rows as far out as this one, there were n chances of such a residual.
        return far and row["p"] * row["leverage_rank"] < limits.outlier_evidence

    influential = [row for row in movers if disagrees(row)]
    if rows := influential or movers:
        params = {
            "labels": [row["name"] for row in rows],
            "rows": [row["row"] for row in rows],
            "coefficient": rows[0]["coefficient"],
            "dfbetas": abs(rows[0]["dfbetas"]),
        }
        columns = list(dict.fromkeys(name for row in rows for name in row["columns"]))
        yield Finding(
            "influential-rows",
            "warning" if influential else "info",
            columns,
            params,
            "default" if influential else "agreeing",
        )
    else:
        yield remark("none")
    if m["pinned"]:
        yield remark("pinned")


def plot(study: Study, result: CheckResult, findings: list[Finding]) -> dict[str, Chart]:
    fit, numbers = study.fit, study.design.table.row_numbers
    listed = np.searchsorted(numbers, [row["row"] for row in result.tables["rows"]])
    shown = np.union1d(study.shown, listed).astype(int)
    shown = shown[~fit.pinned[shown]]
    labels = findings[0].params["labels"] if findings else []
    named = np.searchsorted(numbers, findings[0].params["rows"] if findings else []).astype(int)
    leverage = [
        layer("hline", y=[0], tone="muted"),
        points(fit.leverage[shown], fit.standardised[shown]),
        *marked(fit.leverage[named], fit.standardised[named], labels),
    ]
    cooks = [
        points(numbers[shown], fit.cooks_distance[shown]),
        *marked(numbers[named], fit.cooks_distance[named], labels),
    ]
    panels = [Panel("leverage", leverage), Panel("cooks", cooks, x_scale="integer")]
    return {"influence": Chart(panels, {"shown": len(study.shown)})}
