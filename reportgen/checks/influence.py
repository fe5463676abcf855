"""Influence: leverage, studentised residuals, Cook's (1977) distance and DFBETAS (Belsley, Kuh and Welsch, 1980).

Logistic models use Pregibon's (1981) one-step forms, and refit without the rows that those put near the limit.
A row is influential when it moves a coefficient and also disagrees with the others: far-out rows that agree with the
rest are common with skewed predictors, and only sharpen the fit. Nor is a row to blame for lying on a curve that the
others show too, or where all errors are large.
"""

import numpy as np
from scipy import special

from reportgen.checks.base import Judgement, remark, require_residuals
from reportgen.checks.bends import curve_through, lead_columns
from reportgen.checks.layers import layer, marked, points
from reportgen.checks.spread import local_spread
from reportgen.model import newton
from reportgen.model.fit import Fit
from reportgen.model.logistic import LogisticFit
from reportgen.model.study import Study
from reportgen.results import Chart, CheckResult, Finding, Panel
from reportgen.settings import Thresholds

_CANDIDATES = 1000
_ALWAYS_LISTED = 10
_MOST_LISTED = 100
_MOST_REFITTED = 4
_WORTH_REFITTING = 0.35
# With fewer rows than this the test has little power, so its level is eased in proportion.
_AMPLE_ROWS = 200
_CURVES_TRIED = 3
_CURVES_PART = 0.5  # of a row's residual; a curve drawn through the others falls short at its far end
_MOST_ROWS_ON_A_CURVE = 20


def measure(study: Study) -> CheckResult:
    require_residuals(study)
    design, fit, limits = study.design, study.fit, study.settings.thresholds
    cooks, studentised = fit.cooks_distance, _studentised(fit)
    # No coefficient moves further than DFFITS allows, so only the rows that lead by it need their DFBETAS.
    rows = _leading(np.abs(studentised) * np.sqrt(fit.leverage / _slack(fit)))
    rows = rows[np.argsort(-cooks[rows], kind="stable")]
    slopes = _slopes(fit)
    dfbetas = _reach(fit, rows) * studentised[rows, None]
    surprise = _refit_outcomes(fit, rows, dfbetas) if isinstance(fit, LogisticFit) else _tail(fit, studentised[rows])

    largest = np.abs(dfbetas).max(axis=1)
    moving = largest >= limits.dfbetas
    listed = np.flatnonzero((moving | (np.arange(len(rows)) < _ALWAYS_LISTED)) & ~fit.pinned[rows])[:_MOST_LISTED]
    chances = _chances_of_moving(fit, limits) if moving.any() else np.zeros(1)

    def allowing_for_search(p: float) -> float:
        """How many rows chance alone would make both move a coefficient and be this far out of line."""
        return float(np.clip(np.minimum(chances, p).sum(), p, 1))

    level = limits.outlier_evidence * max(_AMPLE_ROWS / len(design), 1)
    suspects = [k for k in listed if moving[k] and allowing_for_search(surprise[k]) < level]
    moved = slopes[np.abs(dfbetas).argmax(axis=1)]
    excuses: dict[int, str] = {}
    if suspects and not design.logistic:
        if (spread := local_spread(study)) is not None:
            evened = _tail(fit, studentised[rows] / np.maximum(spread[rows], 1))
            excuses |= {k: "spread" for k in suspects if allowing_for_search(evened[k]) >= level}
        on_curve = _on_a_curve(study, rows[suspects], moved[suspects])
        excuses |= {k: "curve" for k, lies in zip(suspects, on_curve, strict=True) if lies}

    if design.logistic:
        # Williams's (1987) approximation to the deleted residual, which is R's rstudent.
        squares = newton.row_deviances(fit.linear_predictor, design.y) + fit.leverage * studentised**2
        studentised = np.sign(studentised) * np.sqrt(squares)
    table = []
    for k in listed:
        row, term = rows[k], design.term_at.get(int(moved[k]))
        table.append({
            "name": study.row_label(row), "row": design.table.row_numbers[row],
            "leverage": fit.leverage[row], "studentized": studentised[row], "cooks_distance": cooks[row],
            "dfbetas": dfbetas[k, np.abs(dfbetas[k]).argmax()], "coefficient": design.names[moved[k]],
            "columns": list(term.columns) if term else [],
            "p": surprise[k], "adjusted_p": allowing_for_search(surprise[k]) if moving[k] else np.nan,
            "explained_by": excuses.get(k),
        })  # fmt: skip
    metrics = {
        "max_cooks_distance": cooks.max(),
        "max_leverage": fit.leverage.max(),
        "max_abs_studentized": np.abs(studentised).max(),
        "max_abs_dfbetas": largest.max(),
        "pinned": int(fit.pinned.sum()),
        "pinned_rows": [study.row_label(row) for row in np.flatnonzero(fit.pinned)[:_ALWAYS_LISTED]],
        "logistic": design.logistic,
        "outlier_level": level,
    }
    return CheckResult(metrics=metrics, tables={"rows": table})


def _leading(values: np.ndarray) -> np.ndarray:
    return np.argpartition(-values, min(_CANDIDATES, len(values)) - 1)[:_CANDIDATES]


def _slack(fit: Fit, rows: slice | np.ndarray = slice(None)) -> np.ndarray:
    return np.maximum(1 - fit.leverage[rows], 1e-8)


def _slopes(fit: Fit) -> np.ndarray:
    return fit.kept[fit.design.intercept :] if fit.rank > fit.design.intercept else fit.kept


def _unit_errors(fit: Fit) -> np.ndarray:
    return np.linalg.norm(fit.sensitivity[_slopes(fit)], axis=1)


def _reach(fit: Fit, rows: np.ndarray) -> np.ndarray:
    """Some rows' DFBETAS for each unit of their studentised residual."""
    moves = fit.orthonormal(rows) @ fit.sensitivity[_slopes(fit)].T
    return moves / _unit_errors(fit) / np.sqrt(_slack(fit, rows))[:, None]


def _tail(fit: Fit, studentised: np.ndarray) -> np.ndarray:
    return 2 * special.stdtr(fit.df_residual - 1, -np.abs(studentised))


def _refit_outcomes(fit: LogisticFit, rows: np.ndarray, dfbetas: np.ndarray) -> np.ndarray:
    """Makes the largest `dfbetas` exact, and returns the factor by which each row lowers the best likelihood.

    The outcome's chance under the fit without it would not do: the one event of a small level has none.
    """
    design = fit.design
    deviances = newton.row_deviances(fit.linear_predictor, design.y)
    fall = deviances[rows] + fit.standardised[rows] ** 2 * fit.leverage[rows]
    for k in np.flatnonzero(np.abs(dfbetas).max(axis=1) > _WORTH_REFITTING)[:_MOST_REFITTED]:
        others = np.arange(len(design)) != rows[k]
        without = fit.refit(others)
        dfbetas[k] = (fit.estimates - fit.in_data_units(without))[_slopes(fit)] / _unit_errors(fit)
        fall[k] = deviances.sum() - newton.row_deviances(design.matrix @ without, design.y)[others].sum()
    return np.exp(-np.maximum(fall, 0) / 2)


def _chances_of_moving(fit: Fit, limits: Thresholds) -> np.ndarray:
    """For the rows best placed to do so, the chance of moving a coefficient by the limit when the model is right."""
    rows = _leading(np.where(fit.pinned, 0, fit.leverage / fit.weighted(fit.weighted(np.ones(len(fit.design))))))
    rows = rows[~fit.pinned[rows]]
    reach = np.abs(_reach(fit, rows)).max(axis=1)
    if not fit.design.logistic:
        return _tail(fit, limits.dfbetas / np.maximum(reach, 1e-12))
    rarer = special.expit(-np.abs(fit.linear_predictor[rows]))
    # One step understates the move, so rows that come halfway count.
    return rarer[reach**2 * (1 - rarer) >= (limits.dfbetas / 2) ** 2 * rarer * _slack(fit, rows)]


def _on_a_curve(study: Study, rows: np.ndarray, moved: np.ndarray) -> np.ndarray:
    """Marks the rows whose pull is on a predictor that the other rows show to be curved, and the same way."""
    design, fit = study.design, study.fit
    on_curve = np.zeros(len(rows), dtype=bool)
    numeric = set(lead_columns(study).values())
    if len(rows) > _MOST_ROWS_ON_A_CURVE:
        return on_curve
    residuals = design.y - fit.predict(design.matrix, fit.refit(~np.isin(np.arange(len(design)), rows)))
    for column in [j for j in dict.fromkeys(moved.tolist()) if j in numeric][:_CURVES_TRIED]:
        if (curve := curve_through(study, design.matrix[:, column], rows, residuals)) is not None:
            on_curve |= (moved == column) & (curve[rows] / residuals[rows] >= _CURVES_PART)
    return on_curve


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
    outlying = [row for row in movers if row["adjusted_p"] < m["outlier_level"]]
    influential = [row for row in outlying if not row["explained_by"]]
    if rows := influential or outlying or movers:
        params = {
            "labels": [row["name"] for row in rows],
            "rows": [row["row"] for row in rows],
            "coefficient": rows[0]["coefficient"],
            "dfbetas": abs(rows[0]["dfbetas"]),
        }
        columns = list(dict.fromkeys(name for row in rows for name in row["columns"]))
        variant = "default" if influential else rows[0]["explained_by"] or "agreeing"
        yield Finding("influential-rows", "warning" if influential else "info", columns, params, variant)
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
