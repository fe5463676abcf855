"""Equal variance: Koenker's (1981) form of the Breusch-Pagan test, White's (1980) test, and how far the spread varies.

The judgement comes from Glejser's (1969) test of the absolute residuals against each column and the fitted values,
which stays honest under skewed errors and says where the spread changes.
"""

import numpy as np
from scipy import special

from reportgen.checks.base import Judgement, remark, require_linear, require_residuals, test_row
from reportgen.checks.layers import points, smooth
from reportgen.model.factorisation import RANK_TOLERANCE, independent_columns, triangle
from reportgen.model.fit import Test, chi_squared_test
from reportgen.model.parallel import thread_map
from reportgen.model.study import Study
from reportgen.results import Chart, CheckResult, Finding, Panel, Row
from reportgen.settings import Thresholds

_MOST_WHITE_WORK = 1e9  # rows times columns squared
# Cut-offs, in standard deviations, that keep a few far rows from deciding the test.
_FARTHEST_VALUE = 2.5
_LARGEST_RESIDUAL = 3.5
# A spread that grows both ways from the middle is rarer, so it gets a smaller share of the false-alarm rate.
_BOWL_WEIGHT = 0.2
_FEWEST_ROWS_A_SIDE = 8
_DRIVERS_SIZED = 4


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
    metrics = {
        "breusch_pagan": breusch_pagan.statistic,
        "breusch_pagan_p": breusch_pagan.p,
        "white": white.statistic,
        "white_p": white.p,
        "white_form": form,
        "alpha": study.settings.alpha,
    }
    tests = [test_row("breusch_pagan", breusch_pagan), test_row(f"white_{form}", white)]
    return CheckResult(metrics=metrics | _strongest_driver(study), tables={"tests": tests})


def _white(study: Study, unit_squares: np.ndarray) -> tuple[str, Test]:
    factors, rows = study.centred, len(unit_squares)
    width = len(factors.kept) * (len(factors.kept) + 1) // 2
    full = width <= rows / 2 and rows * width**2 <= _MOST_WHITE_WORK
    x = factors.design.matrix[:, factors.kept] if full else np.array([np.ones(rows), _standardised_fit(study)]).T
    left, right = np.triu_indices(x.shape[1])
    r = triangle(np.vstack([x.T[left] * x.T[right], unit_squares]).T)
    kept = independent_columns(r[:, :-1], np.full(len(left), 100 * RANK_TOLERANCE * np.sqrt(rows)))
    explained = np.sum(triangle(r[:, np.r_[kept, -1]])[: len(kept), -1] ** 2)
    return "full" if full else "fitted", chi_squared_test(rows * explained, len(kept) - 1)


def _standardised_fit(study: Study) -> np.ndarray:
    fitted = study.fit.fitted
    return (fitted - fitted.mean()) / max(fitted.std(), 1e-6 * study.design.y.std())


def _strongest_driver(study: Study) -> Row:
    design, rows = study.centred.design, len(study.design)
    size = np.where(study.fit.pinned, np.nan, np.minimum(np.abs(study.fit.standardised), _LARGEST_RESIDUAL))
    size = np.nan_to_num(size, nan=np.nanmean(size))
    fitted, centred = _standardised_fit(study), (size - size.mean()) / max(size.std(), 1e-9)

    def sums(block: slice) -> np.ndarray:
        values = np.clip(design.matrix[block], -_FARTHEST_VALUE, _FARTHEST_VALUE)
        values[:, 0] = np.clip(fitted[block], -_FARTHEST_VALUE, _FARTHEST_VALUE)  # in the intercept's place
        weights = np.array([centred[block], np.ones(len(values))])
        return np.vstack([weights @ values, weights @ np.abs(values), np.einsum("ij,ij->j", values, values)])

    totals = np.sum(thread_map(sums, design.blocks()), axis=0)
    spread = np.maximum(totals[4] - totals[[1, 3]] ** 2 / rows, 1e-6 * rows)
    correlation = np.clip(totals[[0, 2]] / np.sqrt(spread * rows), -0.999999, 0.999999)
    t = np.abs(correlation) * np.sqrt((rows - 2) / (1 - correlation**2))
    p = 2 * special.stdtr(rows - 2, -t) * len(design.names) / np.array([[1 - _BOWL_WEIGHT], [_BOWL_WEIGHT]])

    found = []
    for bowl, j in zip(*np.unravel_index(np.lexsort((-t.ravel(), p.ravel()))[:_DRIVERS_SIZED], t.shape), strict=True):
        values = design.matrix[:, j] if j else fitted
        ratio = _spread_ratio(np.abs(values) if bowl else values, np.abs(study.fit.standardised), ~study.fit.pinned)
        term = design.term_at.get(int(j))
        found.append(
            {"spread_ratio": ratio, "spread_p": min(p[bowl, j], 1), "driver": design.names[j] if j else None}
            | {"driver_columns": list(term.columns) if term else []}
        )
    convincing = [row for row in found if row["spread_p"] < study.settings.thresholds.search_evidence]
    return max(convincing, key=lambda row: row["spread_ratio"]) if convincing else found[0]


def _spread_ratio(driver: np.ndarray, size: np.ndarray, usable: np.ndarray) -> float:
    """The typical residual in the driver's top fifth against its bottom fifth, or the other way round if larger."""
    low, high = np.quantile(driver[:: max(1, len(driver) // 20_000)], [0.2, 0.8])
    below, above = (driver <= low, driver >= high) if low < high else (driver == low, driver != low)
    sides = [size[side & usable] for side in (below, above)]
    if min(map(len, sides)) < _FEWEST_ROWS_A_SIDE:
        return 1.0
    # Each side's largest residual is left out, so that one stray row is not taken for a wider spread.
    means = sorted((side.sum() - side.max()) / (len(side) - 1) for side in sides)
    return float(means[1] / max(means[0], 1e-3 * means[1], 1e-12))


def judge(result: CheckResult, limits: Thresholds) -> Judgement:
    m = result.metrics
    convincing, large = m["spread_p"] < limits.search_evidence, m["spread_ratio"] >= limits.spread_ratio
    if convincing and large:
        yield Finding(
            "heteroscedasticity", "warning", m["driver_columns"], {"ratio": m["spread_ratio"], "driver": m["driver"]}
        )
    elif m["breusch_pagan_p"] < m["alpha"] or m["white_p"] < m["alpha"]:
        yield remark("weak-evidence" if large or not convincing else "slight")
    else:
        yield remark("even")


def plot(study: Study, result: CheckResult, findings: list[Finding]) -> dict[str, Chart]:
    x, y = study.fit.fitted[study.shown], np.sqrt(np.abs(study.fit.standardised[study.shown]))
    return {"spread": Chart([Panel("scale_location", [points(x, y), *smooth(x, y)])], {"shown": len(x)})}
