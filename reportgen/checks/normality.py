"""Normality of the residuals: Shapiro and Wilk (1965), Jarque and Bera (1980), and D'Agostino and Pearson (1973).

The judgement uses the skew and tails of all but the outermost half per cent on each side: a few stray rows are the
influence check's business. A missed curve makes residuals lopsided, and errors of several sizes mix into heavy tails,
so neither is held against the errors.
"""

from typing import Literal

import numpy as np
from scipy import special

from reportgen.checks import needs
from reportgen.checks.base import Check, Judgement, remark, row_for
from reportgen.checks.support.curves import NO_ROWS, missed_curve
from reportgen.checks.support.layers import layer, points
from reportgen.checks.support.powers import best_power, needs_another_scale
from reportgen.checks.support.spread import local_spread
from reportgen.model.solvers.significance import chi_squared_test
from reportgen.results import Chart, Finding, Panel
from reportgen.results.facts import ResidualShape
from reportgen.results.measurements.fit import TestRow
from reportgen.results.measurements.residuals import Normality
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

_MOST_SHAPIRO_ROWS = 5000  # Royston's approximation of the p-value holds up to here
_FEWEST_OMNIBUS_ROWS = 8
_FEWEST_ROWS_TO_TRIM = 20
_TRIMMED = 0.005
_QUANTILES_DRAWN = 400


def measure(study: Study) -> Normality:
    from scipy import stats

    residuals = np.sort(study.fit.residuals) / np.sqrt(study.fit.dispersion)
    rows = len(residuals)
    skew, kurtosis = _shape(residuals)
    w, shapiro_p = stats.shapiro(residuals)
    shapiro = TestRow(name="shapiro", statistic=w, df=None, p=shapiro_p if rows <= _MOST_SHAPIRO_ROWS else np.nan)
    jarque_bera = chi_squared_test(rows * (skew**2 / 6 + (kurtosis - 3) ** 2 / 24), 2)
    omnibus = chi_squared_test(stats.normaltest(residuals).statistic if rows >= _FEWEST_OMNIBUS_ROWS else np.nan, 2)
    core_skew, core_kurtosis = _core_shape(residuals)
    return Normality(
        **vars(best_power(study)),
        shapiro_w=w,
        shapiro_p=shapiro.p,
        jarque_bera=jarque_bera.statistic,
        jarque_bera_p=jarque_bera.p,
        omnibus=omnibus.statistic,
        omnibus_p=omnibus.p,
        skew=skew,
        kurtosis=kurtosis,
        core_skew=core_skew,
        core_kurtosis=core_kurtosis,
        explained_by=_explanation(study) if _fault(core_skew, core_kurtosis, study.settings.thresholds) else None,
        rows=rows,
        alpha=study.settings.alpha,
        tests=[shapiro, row_for("jarque_bera", jarque_bera), row_for("omnibus", omnibus)],
    )


def _shape(values: np.ndarray) -> tuple[float, float]:
    """Skew m₃ / m₂^1.5 and kurtosis m₄ / m₂², from the central moments."""
    centred = values - values.mean()
    squares = centred**2
    variance = squares.mean()
    return float(squares @ centred / len(values) / variance**1.5), float(squares @ squares / len(values) / variance**2)


def _core_shape(ordered: np.ndarray) -> tuple[float, float]:
    cut = int(np.ceil(_TRIMMED * len(ordered))) if len(ordered) >= _FEWEST_ROWS_TO_TRIM else 0
    return _shape(ordered[cut : len(ordered) - cut])


def _fault(skew: float, kurtosis: float, limits: Thresholds) -> str | None:
    return "skewed" if abs(skew) >= limits.skew else "tails" if kurtosis >= limits.kurtosis else None


def _explanation(study: Study) -> Literal["curve", "uneven"] | None:
    """The other flaw, if any, without which the residuals would be near enough to normal."""
    residuals = study.fit.residuals

    def fault(values: np.ndarray) -> str | None:
        return _fault(*_core_shape(np.sort(values)), study.settings.thresholds)

    if (curve := missed_curve(study, NO_ROWS, residuals)) is not None and not fault(residuals := residuals - curve):
        return "curve"
    if fault(residuals) == "tails" and (spread := local_spread(study)) is not None and not fault(residuals / spread):
        return "uneven"
    return None


def judge(m: Normality, limits: Thresholds) -> Judgement:
    p = m.jarque_bera_p if np.isnan(m.shapiro_p) else m.shapiro_p
    fault = _fault(m.core_skew, m.core_kurtosis, limits)
    is_clear = p < (m.alpha if needs_another_scale(m, limits) else limits.evidence_on(m.rows))
    if is_clear and fault and m.explained_by:
        yield remark("curve" if m.explained_by == "curve" else "uneven")
    elif is_clear and fault:
        facts = ResidualShape(skew=m.skew, kurtosis=m.kurtosis, many_rows=m.rows >= limits.many_rows)
        yield Finding("non-normal", "warning", [], facts, fault)
    elif m.least_p >= m.alpha:
        yield remark("inconclusive" if m.rows < limits.normality_rows else "normal")
    elif fault:
        yield remark("weak-evidence")
    else:
        yield remark("outermost" if _fault(m.skew, m.kurtosis, limits) else "slight")


def plot(study: Study, m: Normality, findings: list[Finding]) -> dict[str, Chart]:
    residuals = np.sort(study.fit.standardised[~study.fit.pinned])
    rows = len(residuals)
    ranks = np.arange(rows)
    if rows > _QUANTILES_DRAWN:
        edge = special.ndtri(0.5 / rows)
        ranks = np.unique((special.ndtr(np.linspace(edge, -edge, _QUANTILES_DRAWN)) * rows).astype(int))
    expected = special.ndtri((ranks + 0.625) / (rows + 0.25))
    # The kth of n uniform values has a beta distribution.
    some = np.unique(np.searchsorted(expected, np.linspace(expected[0], expected[-1], 40)).clip(max=len(ranks) - 1))
    low, high = (special.ndtri(special.betaincinv(ranks[some] + 1, rows - ranks[some], q)) for q in (0.025, 0.975))
    ends = expected[[0, -1]]
    qq = [
        layer("band", expected[some], low=low, high=high, tone="muted"),
        layer("line", ends, ends, tone="second"),
        points(expected, residuals[ranks]),
    ]
    reach = (max(residuals[0], -8), min(residuals[-1], 8))
    counts, edges = np.histogram(residuals, int(np.clip(np.sqrt(rows) * 1.3, 5, 40)), reach)
    grid = np.linspace(min(reach[0], -3), max(reach[1], 3), 80)
    bell = np.exp(-(grid**2) / 2) / np.sqrt(2 * np.pi) * rows * (edges[1] - edges[0])
    histogram = [layer("columns", (edges[1:] + edges[:-1]) / 2, counts), layer("line", grid, bell, tone="second")]
    return {"normality": Chart([Panel("qq", qq), Panel("histogram", histogram)])}


CHECK = Check(
    record=Normality,
    access=Access.COEFFICIENTS,
    needs=(needs.normal_errors, needs.residuals),
    measure=measure,
    judge=judge,
    plot=plot,
    yields_to_rows=True,
)
