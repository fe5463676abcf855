"""Whether the target is a measurement that is free to vary: not piled up at a limit, and no count, share or rating.

Least squares on such a target is often harmless, so only a harm that is seen raises a warning.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from reportgen.checks import needs
from reportgen.checks.base import Check, Judgement, remark
from reportgen.checks.support.layers import layer
from reportgen.checks.support.spread import along_the_fit, is_uneven
from reportgen.model.solvers.significance import chi_squared_test
from reportgen.results import Chart, Finding, Panel
from reportgen.results.facts import Misfit, Pile
from reportgen.results.measurements.data import TargetKind, TargetRange
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

_LONGEST_SCALE = 11
_SMALL_COUNT = 10  # a median
_LEAST_SMALL_COUNT = 1
_RARE_TOP = 0.03  # counts trail off, where a scale's last point is well used
_FEWEST_NEIGHBOURS = 3
_FEWEST_ROWS = 20
_MOST_CLASSES = 7
_BARS = 40


def measure(study: Study) -> TargetRange:
    values, counts = np.unique(study.design.y, return_counts=True)
    near = max(_FEWEST_NEIGHBOURS, len(values) // 4)
    ends = [(counts[0], counts[1 : near + 1].max(), values[0]), (counts[-1], counts[-near - 1 : -1].max(), values[-1])]
    piled, neighbours, value = max(ends, key=lambda end: end[0] / end[1])
    m = TargetRange(
        kind=_kind(values, counts) if study.spec.target.factor.form == "plain" else "measurement",
        rows=len(study.design),
        lowest=values[0],
        highest=values[-1],
        pile_value=value,
        pile_rows=piled,
        pile_neighbour_rows=neighbours,
    )
    return m if m.kind == "measurement" else _with_harms(m, study, values, counts)


def _kind(values: np.ndarray, counts: np.ndarray) -> TargetKind:
    whole, low, high = not (values % 1).any(), values[0], values[-1]
    if len(values) == 2:
        return "binary"
    if low < 0 or counts.sum() < _FEWEST_ROWS:
        return "measurement"
    if not whole:
        return "proportion" if high <= 1 else "measurement"
    trails_off = counts[-1] <= max(_RARE_TOP * counts.sum(), 1) < counts[0]
    if low <= 1 and high < _LONGEST_SCALE and not (trails_off and low == 0):
        return "rating"
    median = values[np.searchsorted(np.cumsum(counts), counts.sum() / 2)]
    return "counts" if low <= _LEAST_SMALL_COUNT and median <= _SMALL_COUNT else "measurement"


def _with_harms(m: TargetRange, study: Study, values: np.ndarray, counts: np.ndarray) -> TargetRange:
    fitted = study.fit.fitted
    low, high = {"counts": (0, np.inf), "proportion": (0, 1)}.get(m.kind, (m.lowest, m.highest))
    # A prediction that is barely past the end is as good as one at it.
    slack = study.settings.thresholds.impossible_margin * study.design.y.std()
    spread = along_the_fit(study)
    m = replace(
        m,
        impossible_share=np.mean((fitted < low - slack) | (fitted > high + slack)),
        end_share=max(counts[values == low].sum(), counts[values == high].sum()) / m.rows,
        spread_ratio=spread.ratio,
        spread_p=spread.p,
    )
    return _with_order(m, study, values) if m.kind == "rating" and len(values) <= _MOST_CLASSES else m


def _with_order(m: TargetRange, study: Study, values: np.ndarray) -> TargetRange:
    """What the predictors say of the classes beyond their codes: the canonical correlations of other contrasts."""
    fit, y, slopes = study.fit, study.design.y, study.fit.rank - study.spec.first_slope
    contrasts = np.linalg.qr(fit.weighted(np.column_stack([np.ones(len(y)), y, y[:, None] == values[1:-1]])))[0][:, 2:]
    squares = np.linalg.svd(fit.project(contrasts), compute_uv=False) ** 2
    test = chi_squared_test(len(y) * float(squares.sum()), slopes * contrasts.shape[1])
    return replace(m, unordered_share=max(squares[0] - test.df / len(y), 0), unordered_p=test.p)


def _is_piled(m: TargetRange, limits: Thresholds) -> bool:
    """The rows at the end are set against those of the commonest value near it, as two Poisson counts."""
    by_chance = special.bdtrc(m.pile_rows - 1, m.pile_rows + m.pile_neighbour_rows, 0.5)
    is_large = m.pile_rows >= max(
        limits.pile_rows, limits.pile_share * m.rows, limits.pile_ratio * m.pile_neighbour_rows
    )
    return bool(is_large and (by_chance < limits.search_evidence or m.pile_neighbour_rows == 1))


def _harms(m: TargetRange, limits: Thresholds) -> Misfit | None:
    impossible, at_end = m.impossible_share or 0, m.end_share or 0
    is_impossible = impossible >= limits.impossible_share and impossible * m.rows > 1
    is_crowded = m.kind != "binary" and at_end >= limits.end_share
    is_spread = m.kind == "counts" and is_uneven(m.spread_p or 0, m.spread_ratio or 0, limits)
    if not (is_impossible or is_crowded or is_spread):
        return None
    return Misfit(
        lowest=m.lowest,
        highest=m.highest,
        impossible_share=impossible if is_impossible else None,
        end_share=at_end if is_crowded else None,
        spread_ratio=m.spread_ratio if is_spread else None,
    )


def judge(m: TargetRange, limits: Thresholds) -> Judgement:
    findings = []
    # Where one class holds most rows, a true order already bends the others' chances.
    is_unordered = (m.unordered_share or 0) >= limits.unordered_share and (m.end_share or 0) < limits.end_share
    if is_unordered and (m.unordered_p or 0) < limits.evidence:
        findings.append(Finding("wrong-family", "warning", [], Misfit(lowest=m.lowest, highest=m.highest), "classes"))
    elif harms := _harms(m, limits):
        findings.append(Finding("wrong-family", "warning", [], harms, m.kind))
    if m.kind in ("measurement", "proportion") and _is_piled(m, limits):
        pile = Pile(value=m.pile_value, count=m.pile_rows, share=m.pile_rows / m.rows)
        findings.append(
            Finding("censored-target", "warning", [], pile, "cap" if m.pile_value == m.highest else "floor")
        )
    yield from findings
    if not findings:
        yield remark("free" if m.kind == "measurement" else "harmless")


def plot(study: Study, m: TargetRange, findings: list[Finding]) -> dict[str, Chart]:
    if not findings:
        return {}
    y = study.design.y
    whole = m.kind in ("counts", "rating") and m.highest - m.lowest < _BARS
    counts, edges = np.histogram(y, np.arange(m.lowest - 0.5, m.highest + 1) if whole else _BARS)
    layers = [layer("columns", (edges[1:] + edges[:-1]) / 2, counts)]
    layers += [layer("vline", [m.pile_value], tone="alert") for f in findings if isinstance(f.params, Pile)]
    return {"target": Chart([Panel("target", layers, x_scale="integer" if whole else "linear")])}


CHECK = Check(
    record=TargetRange,
    access=Access.COEFFICIENTS,
    needs=(needs.free_target, needs.residuals),
    measure=measure,
    judge=judge,
    plot=plot,
)
