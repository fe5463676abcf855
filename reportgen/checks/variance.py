"""Equal variance: Koenker's (1981) form of the Breusch-Pagan test, White's (1980) test, and how far the spread varies.

The judgement comes from `reportgen.checks.spread`, which says where the spread changes.
"""

import numpy as np

from reportgen.checks.base import Judgement, remark, require_linear, require_residuals, test_row
from reportgen.checks.bends import standardised_fit
from reportgen.checks.layers import points, smooth
from reportgen.checks.spread import is_uneven, strongest_driver
from reportgen.model.factorisation import RANK_TOLERANCE, independent_columns, triangle
from reportgen.model.fit import Test, chi_squared_test
from reportgen.model.study import Study
from reportgen.results import Chart, CheckResult, Finding, Panel
from reportgen.settings import Thresholds

_MOST_WHITE_WORK = 1e9  # rows times columns squared


def measure(study: Study) -> CheckResult:
    require_linear(study)
    require_residuals(study)
    factors, rows = study.centred, len(study.design)
    squares = study.fit.residuals**2
    squares -= squares.mean()
    explained = np.sum((squares @ factors.design.matrix @ factors.whitener) ** 2)
    total = max(float(squares @ squares), 1e-20 * study.fit.deviance**2 / rows)
    breusch_pagan = chi_squared_test(rows * explained / total, len(factors.kept) - 1)
    form, white = _white(study, squares / np.sqrt(total))
    driver = strongest_driver(study)
    metrics = {
        "breusch_pagan": breusch_pagan.statistic,
        "breusch_pagan_p": breusch_pagan.p,
        "white": white.statistic,
        "white_p": white.p,
        "white_form": form,
        "spread_ratio": driver.ratio,
        "spread_p": driver.p,
        "straightened": driver.straightened,
        "driver": driver.name,
        "driver_columns": driver.columns,
        "alpha": study.settings.alpha,
    }
    tests = [test_row("breusch_pagan", breusch_pagan), test_row(f"white_{form}", white)]
    return CheckResult(metrics=metrics, tables={"tests": tests})


def _white(study: Study, unit_squares: np.ndarray) -> tuple[str, Test]:
    factors, rows = study.centred, len(unit_squares)
    width = len(factors.kept) * (len(factors.kept) + 1) // 2
    full = width <= rows / 2 and rows * width**2 <= _MOST_WHITE_WORK
    x = factors.design.matrix[:, factors.kept] if full else np.array([np.ones(rows), standardised_fit(study)]).T
    left, right = np.triu_indices(x.shape[1])
    r = triangle(np.vstack([x.T[left] * x.T[right], unit_squares]).T)
    kept = independent_columns(r[:, :-1], np.full(len(left), 100 * RANK_TOLERANCE * np.sqrt(rows)))
    explained = np.sum(triangle(r[:, np.r_[kept, -1]])[: len(kept), -1] ** 2)
    return "full" if full else "fitted", chi_squared_test(rows * explained, len(kept) - 1)


def judge(result: CheckResult, limits: Thresholds) -> Judgement:
    m = result.metrics
    if is_uneven(m["spread_p"], m["spread_ratio"], limits):
        yield Finding(
            "heteroscedasticity", "warning", m["driver_columns"], {"ratio": m["spread_ratio"], "driver": m["driver"]}
        )
    elif m["straightened"]:
        yield remark("curve")
    elif m["breusch_pagan_p"] < m["alpha"] or m["white_p"] < m["alpha"]:
        yield remark("slight" if m["spread_p"] < limits.search_evidence else "weak-evidence")
    else:
        yield remark("even")


def plot(study: Study, result: CheckResult, findings: list[Finding]) -> dict[str, Chart]:
    x, y = study.fit.fitted[study.shown], np.sqrt(np.abs(study.fit.standardised[study.shown]))
    return {"spread": Chart([Panel("scale_location", [points(x, y), *smooth(x, y)])], {"shown": len(x)})}
