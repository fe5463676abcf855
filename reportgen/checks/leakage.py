"""Leakage: a predictor, or a few together, that reproduce the target (Kaufman, Rosset and Perlich, 2012).

A merely strong cause leaves the other predictors their effects. A copy of the target already holds those effects, so
the others, useful without it, fall idle beside it.
"""

import numpy as np

from reportgen.checks.base import Judgement, NotApplicable, remark
from reportgen.model.factorisation import Factorisation
from reportgen.model.fit import f_test
from reportgen.model.scores import auc
from reportgen.model.study import Study
from reportgen.results import CheckResult, Finding, Row
from reportgen.settings import Thresholds

_FEWEST_ROWS = 20
_FEWEST_RARE_OUTCOMES = 15
_A_FEW = 4
# Beside a copy, the others explain less than this share of what is left; without it, more than this of the whole.
_IDLE = 0.2
_EXACT = 1 - 1e-7


def measure(study: Study) -> CheckResult:
    factors = study.centred
    design, rows = factors.design, len(study.design)
    if rows < _FEWEST_ROWS:
        raise NotApplicable("few-rows", rows=_FEWEST_ROWS)
    unit = factors.unit_columns
    by_name = design.own_columns | {t.name: list(span) for t, span in design.spans.items() if len(t.columns) > 1}
    correlation = unit[:, -1] @ unit
    alone = {
        name: _adjusted(correlation[at[0]] ** 2, rows, 1) if len(at) == 1 else _explained(factors, at)
        for name, at in by_name.items()
    }
    name = max(alone, key=alone.__getitem__)
    lead = by_name[name][0]
    metrics: Row = {"column": name, "r2": alone[name], "predictors": len(by_name), "logistic": design.logistic}
    if design.logistic:
        enough = min(design.y.sum(), rows - design.y.sum()) >= _FEWEST_RARE_OUTCOMES
        area = auc(design.y, design.matrix[:, lead])
        metrics["auc"] = max(area, 1 - area) if enough else np.nan
    else:
        x, y = design.matrix[study.shown, lead], design.y[study.shown]
        order = y[np.argsort(x, kind="stable")]
        distinct = len(np.unique(x)) >= _FEWEST_ROWS
        metrics["same_order"] = distinct and bool((np.diff(order) >= 0).all() or (np.diff(order) <= 0).all())
        metrics |= _together(factors, by_name, name, alone[name])
    sources = {term.name: list(term.columns) for term in design.spans if len(term.columns) > 1}
    metrics["columns"] = sources.get(name, [name])
    metrics["few"] = list(dict.fromkeys(c for part in metrics.get("few", []) for c in sources.get(part, [part])))
    return CheckResult(metrics=metrics)


def _adjusted(r2: float, rows: int, columns: int) -> float:
    return 1 - (1 - min(r2, 1)) * (rows - 1) / (rows - 1 - columns) if columns < rows / 2 else 0.0


def _explained(factors: Factorisation, columns: list[int]) -> float:
    unit = factors.unit_columns
    if len(columns) >= len(factors.design) / 2:
        return 0.0
    left = unit[:, -1] - unit[:, columns] @ np.linalg.lstsq(unit[:, columns], unit[:, -1], rcond=1e-11)[0]
    return _adjusted(1 - float(left @ left), len(factors.design), len(columns))


def _together(factors: Factorisation, by_name: dict[str, list[int]], best: str, best_r2: float) -> Row:
    """What the predictors do as a whole, without the best one, and as the few that matter most."""
    rank, rows = len(factors.kept), len(factors.design)
    unexplained = np.sum(factors.reduced[rank:, -1] ** 2) / np.sum(factors.reduced[1:, -1] ** 2)
    whole = _adjusted(1 - unexplained, rows, rank - 1)
    if max(whole, best_r2) < 0.9 or len(by_name) < 2:
        return {}
    others = [j for name, at in by_name.items() if name != best for j in at]
    r2_of_others, df = _explained(factors, others), rows - 1 - len(others)
    unexplained_by_others = (1 - r2_of_others) * df / (rows - 1)
    metrics: Row = {
        "r2_of_others": r2_of_others,
        "p_of_others": f_test(1 - unexplained_by_others, len(others), unexplained_by_others, df).p,
        "left_to_others": 1 - (1 - whole) / max(1 - best_r2, 1e-12),
    }
    if whole > 0.99:
        strength = np.abs(factors.whitener @ factors.reduced[:rank, -1]) / np.linalg.norm(factors.whitener, axis=1)
        ranked = sorted(by_name, key=lambda name: -np.nan_to_num(strength[by_name[name]]).max())
        for size in range(2, min(_A_FEW, len(ranked)) + 1):
            r2 = _explained(factors, [j for name in ranked[:size] for j in by_name[name]])
            metrics |= {"few": ranked[:size], "r2_of_few": r2}
            if 1 - r2 <= 2 * (1 - whole) + 1e-12:
                break
    return metrics


def judge(result: CheckResult, limits: Thresholds) -> Judgement:
    m = result.metrics
    if m["logistic"]:
        single = m["r2"] >= limits.leak_r2_binary or m["auc"] >= limits.leak_auc
    elif m["predictors"] == 1:
        single = m["r2"] >= _EXACT  # a calibration line is meant to fit closely
    else:
        left, without = m.get("left_to_others", 1), m.get("r2_of_others", 0)
        weak_but_real = m.get("p_of_others", 1) < limits.evidence and without > _IDLE / 4 and left < without / 2
        idles_the_rest = left < _IDLE and (without > _IDLE or weak_but_real)
        # Where the others still explain most of what is left, the best column is only the largest cause.
        copies = m["r2"] >= _EXACT or (m["r2"] >= limits.leak_r2 and m.get("left_to_others", 0) < 1 - _IDLE)
        single = copies or m["same_order"] or (m["r2"] >= limits.leak_r2_screening and idles_the_rest)
    if single:
        variant = "binary" if m["logistic"] else "order" if m["r2"] < limits.leak_r2_screening else "default"
        yield Finding("leakage", "critical", m["columns"], {"r2": m["r2"]}, variant)
    elif 1 - m.get("r2_of_few", 0) <= (1 - limits.leak_r2) / 10:
        yield Finding("leakage", "critical", m["few"], {"r2": m["r2_of_few"]}, "together")
    else:
        yield remark("none")
