"""Whether there are enough rows, or events, for the coefficients (Harrell, 2015; Vittinghoff and McCulloch, 2007)."""

from reportgen.checks.base import Judgement, remark
from reportgen.model.study import Study
from reportgen.results import CheckResult, Finding, Row
from reportgen.settings import Thresholds

# Under this share, accuracy flatters a model that always guesses the commoner outcome.
_UNEVEN = 0.2


def measure(study: Study) -> CheckResult:
    design, fit = study.design, study.fit
    rows, coefficients = len(design), len(fit.columns)
    metrics: Row = {
        "rows": rows,
        "coefficients": coefficients,
        "df_residual": fit.df_residual,
        "rows_per_coefficient": rows / coefficients,
    }
    if design.logistic:
        rarer = int(min(design.y.sum(), rows - design.y.sum()))
        slopes = max(coefficients - design.intercept, 1)
        metrics |= {
            "rarer": rarer,
            "rarer_share": rarer / rows,
            "slopes": slopes,
            "events_per_coefficient": rarer / slopes,
        }
    return CheckResult(metrics=metrics)


def judge(result: CheckResult, limits: Thresholds) -> Judgement:
    m = result.metrics
    events = m.get("events_per_coefficient")
    if m["df_residual"] == 0:
        yield Finding("too-few-rows", "critical", params=m, variant="saturated")
    elif m["df_residual"] < limits.residual_df or m["rows_per_coefficient"] < limits.rows_per_coefficient:
        yield Finding("too-few-rows", "critical" if m["df_residual"] < 3 else "warning", params=m)
    elif events is not None and events < limits.events_per_coefficient:
        yield Finding("too-few-rows", "warning", params=m, variant="events")
    elif (events or m["rows_per_coefficient"]) < limits.ample_rows_per_coefficient:
        yield Finding("too-few-rows", "info", params=m, variant="modest" if events is None else "modest-events")
    else:
        yield remark("ample" if events is None else "ample-events")
    if events is not None and m["rarer_share"] < _UNEVEN:
        yield Finding("imbalance", "warning" if m["rarer_share"] < limits.rare_share else "info", params=m)
