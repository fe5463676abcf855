"""Leakage: a predictor, or a few together, that reproduce the target (Kaufman, Rosset and Perlich, 2012).

A merely strong cause leaves the other predictors their effects. A copy of the target already holds those effects, so
the others, useful without it, fall idle beside it.
"""

import itertools
from dataclasses import replace

import numpy as np
from scipy import special

from reportgen.checks import needs
from reportgen.checks.base import Check, Judgement, remark
from reportgen.checks.support.layers import fixed_rows
from reportgen.checks.support.rates import rate_factors
from reportgen.model.solvers.factorisation import Factorisation
from reportgen.model.solvers.significance import f_test
from reportgen.results import Finding
from reportgen.results.facts import Leak
from reportgen.results.measurements.data import Leakage
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

_A_FEW = 4
# Under these, no default threshold could be reached, so the further fits are not worth their time.
_WORTH_THE_OTHERS, _WORTH_A_FEW, _WORTH_RANGES = 0.9, 0.99, 0.1
_MOST_RANGES = 20
_MOST_PARTNERS = 50
_NEIGHBOURS = 10
_GAPPED_SHARE = 0.25  # of the borders of a true cut, in its thin tails


def measure(study: Study) -> Leakage:
    factors, limits, response = rate_factors(study), study.settings.thresholds, study.design.response
    spec = factors.spec
    crossed = [term for term in spec.spans if len(term.columns) > 1]
    by_name = spec.own_columns | {term.name: list(spec.spans[term]) for term in crossed}
    sources = {name: [name] for name in by_name} | {term.name: list(term.columns) for term in crossed}
    alone = _each_alone(factors, by_name)
    if response.exposure is not None:
        # A copy of the counts is a leak too, by as much as it explains of what the exposure leaves.
        left = max(1 - np.nan_to_num(np.corrcoef(response.y, response.exposure)[0, 1]) ** 2, 1e-12)
        of_counts = _each_alone(study.centred, by_name)
        alone = {name: max(r2, 1 - (1 - of_counts[name]) / left) for name, r2 in alone.items()}
    name = max(alone, key=alone.__getitem__)
    m = Leakage(column=name, columns=sources[name], r2=alone[name], predictors=len(by_name), few=[])
    lead = factors.design.matrix.column(by_name[name][0])
    if study.family.two_outcomes:
        area = study.family.score(response, lead)
        enough = (study.family.events(response.y) or 0) >= limits.leak_events
        return replace(m, auc=max(area, 1 - area) if enough else np.nan)
    shown = fixed_rows(len(response))
    same_order = _in_same_order(lead[shown], response.per_exposure[shown], limits)
    m = _with_the_others(replace(m, same_order=same_order), factors, by_name, limits)
    m = _with_ranges(m, study, {name: r2 for name, r2 in alone.items() if name in spec.own_columns})
    return replace(m, few=list(dict.fromkeys(column for part in m.few for column in sources[part])))


def _each_alone(factors: Factorisation, by_name: dict[str, list[int]]) -> dict[str, float]:
    correlation, rows = factors.unit_columns[:, -1] @ factors.unit_columns, len(factors.design)
    return {
        name: _adjusted(correlation[at[0]] ** 2, rows, 1) if len(at) == 1 else _explained(factors, at)
        for name, at in by_name.items()
    }


def _in_same_order(x: np.ndarray, y: np.ndarray, limits: Thresholds) -> bool:
    steps = np.diff(y[np.argsort(x, kind="stable")])
    return len(np.unique(x)) >= limits.leak_ordered_values and bool((steps >= 0).all() or (steps <= 0).all())


def _with_ranges(m: Leakage, study: Study, alone: dict[str, float]) -> Leakage:
    shown, y, widest_gap = fixed_rows(len(study.design)), study.design.y, study.settings.thresholds.leak_gap
    for name in sorted((name for name in alone if alone[name] >= _WORTH_RANGES), key=lambda name: -alone[name]):
        values = study.design.table.columns[name].values
        if _overlap_avoided(values[shown], y[shown], np.inf) and (overlap := _overlap_avoided(values, y, widest_gap)):
            return replace(m, ranged=name, ranged_overlap=overlap, ranged_r2=alone[name])
    return m


def _overlap_avoided(values: np.ndarray, y: np.ndarray, widest_gap: float) -> float:
    """Where each value has a range of y to itself: the rows that normal errors would have carried over the borders.

    A strong cause leaves gaps between its groups, and that is near 0. A cut leaves them shoulder to shoulder.
    """
    levels, level = np.unique(values, return_inverse=True)
    if len(levels) > _MOST_RANGES:
        return 0.0
    groups = sorted((y[level == k] for k in range(len(levels))), key=np.mean)
    overlap, gaps = 0.0, 0
    for lower, upper in itertools.pairwise(groups):
        if lower.max() >= upper.min():
            return 0.0
        beside = (np.unique(lower)[-_NEIGHBOURS - 1 :], np.unique(upper)[: _NEIGHBOURS + 1])
        step = min((np.diff(side).mean() for side in beside if len(side) > 1), default=np.inf)
        if upper.min() - lower.max() > widest_gap * step:
            gaps += 1
            continue
        border = (lower.max() + upper.min()) / 2
        overlap += sum(len(side) * special.ndtr(-abs(side.mean() - border) / side.std()) for side in (lower, upper))
    return float(overlap) if gaps <= _GAPPED_SHARE * (len(groups) - 1) else 0.0


def _adjusted(r2: float, rows: int, columns: int) -> float:
    return 1 - (1 - min(r2, 1)) * (rows - 1) / (rows - 1 - columns) if columns < rows / 2 else 0.0


def _explained(factors: Factorisation, columns: list[int]) -> float:
    """The adjusted R² of the target's least-squares fit on some columns."""
    unit = factors.unit_columns
    if len(columns) >= len(factors.design) / 2:
        return 0.0
    left = unit[:, -1] - unit[:, columns] @ np.linalg.lstsq(unit[:, columns], unit[:, -1], rcond=1e-11)[0]
    return _adjusted(1 - float(left @ left), len(factors.design), len(columns))


def _with_the_others(m: Leakage, factors: Factorisation, by_name: dict[str, list[int]], limits: Thresholds) -> Leakage:
    """What the predictors do as a whole, without the best one, and as the few that matter most."""
    rank, rows = len(factors.kept), len(factors.design)
    unexplained = np.sum(factors.reduced[rank:, -1] ** 2) / np.sum(factors.reduced[1:, -1] ** 2)
    whole = _adjusted(1 - unexplained, rows, rank - 1)
    if max(whole, m.r2) < min(_WORTH_THE_OTHERS, limits.leak_r2_screening, limits.leak_r2) or len(by_name) < 2:
        return m
    others = [j for name, at in by_name.items() if name != m.column for j in at]
    r2_of_others, df = _explained(factors, others), rows - 1 - len(others)
    unexplained_by_others = (1 - r2_of_others) * df / (rows - 1)
    m = replace(
        m,
        r2_of_others=r2_of_others,
        p_of_others=f_test(1 - unexplained_by_others, len(others), unexplained_by_others, df).p,
        left_to_others=1 - (1 - whole) / max(1 - m.r2, 1e-12),
    )
    if whole > min(_WORTH_A_FEW, limits.leak_r2_together):
        strength = np.abs(factors.whitener @ factors.reduced[:rank, -1]) / np.linalg.norm(factors.whitener, axis=1)
        ranked = sorted(by_name, key=lambda name: -np.nan_to_num(strength[by_name[name]]).max())
        for size in range(2, min(_A_FEW, len(ranked)) + 1):
            r2 = _explained(factors, [j for name in ranked[:size] for j in by_name[name]])
            m = replace(m, few=ranked[:size], r2_of_few=r2)
            if 1 - r2 <= 2 * (1 - whole) + 1e-12:
                break
    # Among many aliased or crowded columns, neither the whole fit nor its strongest coefficients show a pair.
    partners = [name for name in by_name if name != m.column][:_MOST_PARTNERS]
    r2, partner = max((_explained(factors, by_name[m.column] + by_name[name]), name) for name in partners)
    is_exact_pair = r2 >= limits.leak_r2_together > (m.r2_of_few or 0)
    return replace(m, few=[m.column, partner], r2_of_few=r2) if is_exact_pair else m


def judge(m: Leakage, limits: Thresholds) -> Judgement:
    if m.auc is not None and (m.r2 >= limits.leak_r2_binary or m.auc >= limits.leak_auc):
        yield Finding("leakage", "critical", m.columns, Leak(r2=m.r2), "binary")
    elif m.auc is None and _copies_the_target(m, limits):
        variant = "order" if m.r2 < limits.leak_r2_screening else "default"
        yield Finding("leakage", "critical", m.columns, Leak(r2=m.r2), variant)
    elif m.r2_of_few is not None and m.r2_of_few >= limits.leak_r2_together:
        yield Finding("leakage", "critical", m.few, Leak(r2=m.r2_of_few), "together")
    elif m.ranged and (m.ranged_overlap or 0) >= limits.leak_overlap:
        yield Finding("leakage", "critical", [m.ranged], Leak(r2=m.ranged_r2 or 0), "ranges")
    else:
        yield remark("none")


def _copies_the_target(m: Leakage, limits: Thresholds) -> bool:
    if m.r2 >= limits.leak_r2_exact:
        return True
    if m.predictors == 1:
        return False  # a calibration line is meant to fit closely
    left, without, idle = m.left_to_others or 0.0, m.r2_of_others or 0.0, limits.leak_idle_share
    significant = m.p_of_others is not None and m.p_of_others < limits.evidence
    weak_but_real = significant and without > limits.leak_weak_share and left < without / 2
    idles_the_rest = left < idle and (without > idle or weak_but_real)
    # Where the others still explain most of what is left, the best column is only the largest cause.
    nearly_exact = m.r2 >= limits.leak_r2 and left < 1 - idle
    return bool(nearly_exact or m.same_order or (m.r2 >= limits.leak_r2_screening and idles_the_rest))


CHECK = Check(
    record=Leakage, access=Access.REFITTING, needs=(needs.rows_to_rank_predictors,), measure=measure, judge=judge
)
