"""Equal variance: Koenker's (1981) form of the Breusch-Pagan test, White's (1980) test, and how far the spread varies.

The judgement comes from `support.spread`, which says where the spread changes.
"""

from dataclasses import replace
from typing import Literal

import numpy as np

from reportgen.checks import needs
from reportgen.checks.base import Check, Judgement, remark, row_for
from reportgen.checks.support.curves import standardised_fit
from reportgen.checks.support.layers import points, shown_rows, smooth
from reportgen.checks.support.powers import best_power, needs_another_scale
from reportgen.checks.support.spread import along_the_fit, is_uneven, strongest_driver
from reportgen.model.response import Response
from reportgen.model.solvers.factorisation import RANK_TOLERANCE, Factorisation, independent_columns, triangle
from reportgen.model.solvers.significance import Test, chi_squared_test
from reportgen.results import Chart, Finding, Panel
from reportgen.results.facts import UnevenSpread
from reportgen.results.measurements.residuals import Variance
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

_MOST_WHITE_WORK = 1e9  # rows times columns squared
_NO_WHITE: tuple[Literal["fitted"], Test] = ("fitted", Test(np.nan, 0, np.nan))


def measure(study: Study) -> Variance:
    factors, rows = _unweighted(study), len(study.design)
    squares = study.fit.residuals**2 / study.fit.deviance  # as shares, since they are squared again
    squares -= squares.mean()
    explained = np.sum((factors.design.matrix.cross(squares) @ factors.whitener) ** 2)
    total = max(float(squares @ squares), 1e-20 / rows)
    breusch_pagan = chi_squared_test(rows * explained / total, len(factors.kept) - 1)
    form, white = _white(study, squares / np.sqrt(total)) if study.is_reported else _NO_WHITE
    driver, power = strongest_driver(study), best_power(study)
    # With Box and Cox's test behind it, the place where a wrong scale shows needs no allowance for a search.
    if needs_another_scale(power, limits := study.settings.thresholds) and not is_uneven(
        driver.p, driver.ratio, limits
    ):
        level = along_the_fit(study)
        if level.p < study.settings.alpha and level.ratio >= limits.spread_ratio:
            driver = replace(level, p=min(level.p, power.box_cox_p or 0))
    return Variance(
        **vars(power),
        breusch_pagan=breusch_pagan.statistic,
        breusch_pagan_p=breusch_pagan.p,
        white=white.statistic,
        white_p=white.p,
        white_form=form,
        spread_ratio=driver.ratio,
        spread_p=driver.p,
        straightened=driver.straightened,
        driver=driver.name,
        driver_columns=driver.columns,
        alpha=study.settings.alpha,
        tests=[row_for("breusch_pagan", breusch_pagan), row_for(f"white_{form}", white)],
    )


def _unweighted(study: Study) -> Factorisation:
    """The weighted residuals are meant to be of one size, so their squares are regressed without weights."""
    factors = study.centred
    if study.design.response.weights is None:
        return factors
    return study.once(
        "unweighted", lambda: replace(factors, design=replace(factors.design, response=Response(study.design.y)))
    )


def _white(study: Study, unit_squares: np.ndarray) -> tuple[Literal["full", "fitted"], Test]:
    """n R² of the squared residuals on every product of two columns, or of 1 and the fitted values if that is too many.

    `unit_squares`, of shape (n,), is centred and has length 1.
    """
    factors, rows = _unweighted(study), len(unit_squares)
    width = len(factors.kept) * (len(factors.kept) + 1) // 2
    full = width <= rows / 2 and rows * width**2 <= _MOST_WHITE_WORK
    fitted = standardised_fit(study)
    left, right = np.triu_indices(len(factors.kept) if full else 2)

    def factor(block: slice, x: np.ndarray) -> np.ndarray:
        columns = x.T[factors.kept] if full else np.array([np.ones(len(x)), fitted[block]])
        return triangle(np.vstack([columns[left] * columns[right], unit_squares[block]]).T)

    r = triangle(np.vstack(factors.design.matrix.map(factor, relative_size=4)))
    kept = independent_columns(r[:, :-1], np.full(len(left), 100 * RANK_TOLERANCE * np.sqrt(rows)))
    explained = np.sum(triangle(r[:, np.r_[kept, -1]])[: len(kept), -1] ** 2)
    return "full" if full else "fitted", chi_squared_test(rows * explained, len(kept) - 1)


def judge(m: Variance, limits: Thresholds) -> Judgement:
    if is_uneven(m.spread_p, m.spread_ratio, limits):
        facts = UnevenSpread(ratio=m.spread_ratio, driver=m.driver)
        yield Finding("heteroscedasticity", "warning", m.driver_columns, facts)
    elif m.straightened:
        yield remark("curve")
    elif np.isnan(m.spread_ratio):
        yield remark("unmeasured")
    elif m.spread_ratio >= limits.spread_ratio and min(m.spread_p, m.breusch_pagan_p, m.white_p) < m.alpha:
        yield remark("weak-evidence")
    elif m.spread_ratio >= limits.spread_ratio:
        yield remark("inconclusive")
    elif m.breusch_pagan_p < m.alpha or m.white_p < m.alpha:
        yield remark("slight")
    else:
        yield remark("even")


def plot(study: Study, m: Variance, findings: list[Finding]) -> dict[str, Chart]:
    shown = shown_rows(study)
    x, y = study.fit.fitted[shown], np.sqrt(np.abs(study.fit.standardised[shown]))
    return {"spread": Chart([Panel("scale_location", [points(x, y), *smooth(x, y)])], {"shown": len(x)})}


CHECK = Check(
    record=Variance,
    access=Access.COEFFICIENTS,
    needs=(needs.normal_errors, needs.residuals),
    measure=measure,
    judge=judge,
    plot=plot,
    yields_to_rows=True,
)
