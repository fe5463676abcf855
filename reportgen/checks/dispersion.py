"""Dispersion: whether counts vary about their fitted means as much as the family says, and no more.

Pearson's χ² has the χ² distribution only where the means are large. So the evidence comes from Dean's (1992) two score
tests, against a variance of φμ and one of μ + μ²/θ, which also hold for small means.
"""

import numpy as np
from scipy import special

from reportgen.checks import needs
from reportgen.checks.base import Check, Judgement, remark, row_for
from reportgen.checks.support.layers import layer, points
from reportgen.model.bins import equal_bins
from reportgen.model.solvers.significance import chi_squared_test
from reportgen.results import Chart, Finding, Panel
from reportgen.results.facts import ExcessVariance
from reportgen.results.measurements.fit import TestRow
from reportgen.results.measurements.residuals import Dispersion
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

_ROWS_A_GROUP = 8
_MOST_GROUPS = 20


def measure(study: Study) -> Dispersion:
    fit = study.fit
    pearson = chi_squared_test(float(fit.residuals @ fit.residuals), fit.df_residual)
    # Rows that are fitted exactly, or predicted with certainty, can't vary.
    free = ~(fit.pinned | fit.separated_rows)
    y, mean, leverage = fit.response.y[free], fit.fitted[free], fit.leverage[free]
    assumed, slack = study.family.variance(mean), 1 - leverage
    excess, variance, third_moment = study.family.excess_squares(y, mean)
    # Fitting takes up the share h of a row's variance.
    moments = excess + leverage * assumed, slack * variance, slack * third_moment
    tests = [
        _score_test("proportional", 1 / assumed, *moments),
        _score_test("quadratic", (mean / assumed) ** 2, *moments),
    ]
    return Dispersion(
        ratio=pearson.statistic / fit.df_residual,
        weighted_ratio=np.sum((y - mean) ** 2) / (assumed @ slack),
        pearson=pearson.statistic,
        df=fit.df_residual,
        p=min(len(tests) * min(test.p for test in tests), 1),
        p_under=1 - pearson.p,
        alpha=study.settings.alpha,
        tests=[row_for("pearson", pearson), *tests],
    )


def _score_test(name: str, weights: np.ndarray, excess: np.ndarray, second: np.ndarray, third: np.ndarray) -> TestRow:
    """S = Σ w T over its standard deviation, and the chance of a larger one, from each row's T and its moments.

    S is skewed when the rows or the means are few, so its tail is that of the gamma distribution with the same three
    moments.
    """
    variance, third_moment = weights**2 @ second, weights**3 @ third
    z = weights @ excess / np.sqrt(variance)
    shape = 4 * variance**3 / third_moment**2
    return TestRow(name=name, statistic=z, df=None, p=special.gammaincc(shape, max(shape + z * np.sqrt(shape), 0)))


def judge(m: Dispersion, limits: Thresholds) -> Judgement:
    if m.ratio >= limits.dispersion and m.p < limits.search_evidence:
        yield Finding("overdispersion", "warning", [], ExcessVariance(ratio=m.ratio))
    elif m.weighted_ratio >= limits.dispersion and m.p < limits.search_evidence:
        # Many small counts can hide the excess of the few large ones that the estimates rest on.
        yield Finding("overdispersion", "warning", [], ExcessVariance(ratio=m.weighted_ratio), "large-counts")
    elif m.ratio >= limits.dispersion:
        yield Finding("overdispersion", "info", [], ExcessVariance(ratio=m.ratio), "unproven")
        yield remark("inconclusive")
    elif m.ratio * limits.dispersion <= 1 and m.p_under < limits.evidence:
        yield remark("under")
    else:
        yield remark("slight" if m.p < m.alpha else "as-assumed")


def plot(study: Study, m: Dispersion, findings: list[Finding]) -> dict[str, Chart]:
    fit = study.fit
    free = ~fit.pinned
    mean, squares = fit.fitted[free], fit.standardised[free] ** 2
    groups = equal_bins(mean, int(np.clip(len(mean) // _ROWS_A_GROUP, 2, _MOST_GROUPS)))
    middle, ratio = (np.bincount(groups, values) / np.bincount(groups) for values in (mean, squares))
    top = 1.1 * max(ratio.max(), 2)
    layers = [layer("hline", y=[1], tone="muted"), points(middle, ratio)]
    return {"dispersion": Chart([Panel("dispersion", layers, y_limits=[0, top])])}


CHECK = Check(
    record=Dispersion,
    access=Access.COEFFICIENTS,
    needs=(needs.assumed_dispersion, needs.residuals),
    measure=measure,
    judge=judge,
    plot=plot,
)
