"""Confounding: a column that the model leaves out, and that would reverse one of its effects.

Each unused column is added in turn. A twin of a predictor is not counted, since it merely shares that predictor's
effect, and nor is a leak, which explains the target away.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from reportgen.checks import leakage, needs
from reportgen.checks.base import Check, Judgement, NotApplicable, findings_of, measurement_of, remark
from reportgen.checks.support.added import with_added
from reportgen.checks.support.layers import fixed_rows
from reportgen.data.roles import choose_predictors
from reportgen.data.table import Column
from reportgen.model.solvers.fit import NotConverged
from reportgen.model.spec.coding import numbers
from reportgen.model.spec.terms import Factor, Term
from reportgen.model.structure import ranks
from reportgen.results import Finding
from reportgen.results.facts import Confounder
from reportgen.results.measurements.residuals import Adjustment, Confounding
from reportgen.study import Access, Study
from reportgen.thresholds import Thresholds

_MOST_TRIED = 200
_MOST_LEVELS = 60
_ROWS_A_LEVEL = 4
_MOST_BLANK = 0.25
_MOST_REFITTED = 4
_WIDEST_TERM = 6  # among the coefficients of many levels, some always change sign
_MOST_ROWS_SCREENED = 100_000
_SCREENING_MARGIN = 0.2  # of a coefficient, since the screen is rough


def _unused(study: Study) -> list[str]:
    """Those that could be predictors. Time has the trend check to itself."""
    table, spec, roles = study.design.table, study.spec, study.roles
    # The weights are not among these: size is the usual weight, and a common confounder.
    reserved = (spec.target.exposure, roles.id, study.structure.time, study.settings.by)
    taken = {*spec.formula.target.columns, *spec.formula.predictors, *filter(None, reserved)}
    if not (free := [name for name in table.columns if name not in taken]):
        return []
    chosen = choose_predictors(table, spec.formula.target.columns[0], taken, _groups(study))
    gappy = {name for name, reason in chosen.excluded.items() if reason.code == "too-many-blanks"}
    usable = [name for name in free if name in gappy or name not in chosen.excluded]
    return [name for name in usable if table.columns[name].missing.mean() <= _MOST_BLANK]


def term_for(study: Study, name: str) -> Term:
    """How an unused column would enter the model."""
    is_code = study.design.table.columns[name].kind == "numeric" and is_label(study, name)
    return Term((Factor.category(name) if is_code else Factor.of(name),))


def is_label(study: Study, name: str) -> bool:
    return study.design.table.columns[name].kind != "numeric" or name in _groups(study)


def _groups(study: Study) -> set[str]:
    return {*study.roles.evident_groups, *filter(None, [study.roles.group])}


def _as_columns(study: Study, column: Column) -> np.ndarray | None:
    """Roughly, for screening: a blank is a level, or the mean."""
    if not is_label(study, column.name):
        return np.where(column.missing, np.nanmean(column.values), column.values)[:, None]
    codes = ranks(column)
    fits = codes.max() < min(_MOST_LEVELS, len(codes) / _ROWS_A_LEVEL)
    return (codes[:, None] == np.arange(1, codes.max() + 1)).astype(float) if fits and codes.any() else None


@dataclass(frozen=True)
class _Effect:
    """A coefficient, or the average slope of a predictor that enters as a curve: a weighted sum of coefficients."""

    name: str
    weights: np.ndarray  # (p,)
    averaged: bool = False


def _readable(study: Study) -> Iterator[_Effect]:
    """Of the predictors that are in no interaction."""
    spec, unit = study.spec, np.eye(study.spec.width)
    for term, span in spec.spans.items():
        uses = [other for other in spec.spans if not set(other.columns).isdisjoint(term.columns)]
        if uses == [term] and term.factors[0].form != "poly":
            yield from (_Effect(spec.names[j], unit[j]) for j in span if len(span) <= _WIDEST_TERM)
        elif term is uses[0] and all(len(other.columns) == 1 for other in uses):
            if (name := term.columns[0]) in spec.categories:
                continue
            x, at = numbers(study.design.table.columns[name]), spec.own_columns[name]
            slopes = [study.design.matrix.column(j) @ (x - x.mean()) * spec.scale[j] / x.var() / len(x) for j in at]
            yield _Effect(name, slopes @ unit[at], averaged=True)


def _tested(study: Study, effects: list[_Effect]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Estimates, standard errors and p-values. The model may have further columns, after those of the effects."""
    weights = np.zeros((len(effects), study.spec.width))
    weights[:, : len(effects[0].weights)] = [effect.weights for effect in effects]
    estimates, se = weights @ study.fit.estimates, study.inference.se_of(weights)
    se[(weights != 0) @ (np.isnan(study.inference.se) | study.fit.diverging)] = np.nan
    return estimates, se, study.inference.p_values(estimates / se)


def measure(study: Study) -> Confounding:
    if study.has_changes:
        raise NotApplicable("of-changes")
    if not (unused := _unused(study)):
        raise NotApplicable("every-column-used")
    if not (effects := list(_readable(study))):
        raise NotApplicable("nothing-to-reverse")
    sample, limits, alpha = _rows_to_screen(study), study.settings.thresholds, study.settings.alpha
    tried, weights, screened = min(len(unused), _MOST_TRIED), np.array([each.weights for each in effects]), []
    estimates, p = weights @ sample.fit.estimates, _tested(study, effects)[2]
    for name in unused[:_MOST_TRIED]:
        columns = _as_columns(sample, sample.design.table.columns[name])
        if columns is not None and (added := with_added(sample, columns, weights)) and added.own_p < alpha:
            # Labels that nearly tell a predictor are still no twin of it, if its effect shows clearly within them.
            is_told_apart = (added.inflation < limits.vif) | (is_label(study, name) & (added.p < alpha))
            is_uncovered = (p >= alpha) & (added.p * tried * len(effects) < limits.evidence)
            at = np.flatnonzero(is_told_apart & ((p < alpha) | (is_uncovered & (added.estimates * estimates < 0))))
            kept = min(added.estimates[at] / estimates[at], default=1)
            if kept < 1 - limits.weakened_share + _SCREENING_MARGIN:
                screened.append((kept, name, [effects[k] for k in at]))

    def precedence(kept: float, name: str) -> tuple[bool, float]:
        """Of the columns that reverse an effect, a label comes first, since it is seldom a result of the target."""
        return not (kept < 0 and is_label(study, name)), kept

    screened.sort(key=lambda entry: precedence(*entry[:2]))
    refitted = (_adjusted(study, name, moved, tried) for _, name, moved in screened[:_MOST_REFITTED])
    return Confounding(
        alpha=alpha,
        tried=tried,
        untried=len(unused) - tried,
        columns=sorted(filter(None, refitted), key=lambda row: precedence(row.kept_share, row.name)),
    )


def _rows_to_screen(study: Study) -> Study:
    """The same ones under any seed."""
    if len(study.design) <= _MOST_ROWS_SCREENED:
        return study
    rows = np.sort(np.random.default_rng(0).choice(len(study.design), _MOST_ROWS_SCREENED, replace=False))
    return Study(study.design.take(rows), study.settings, study.roles, given_folds=study.folds.take(rows))


def _adjusted(study: Study, name: str, effects: list[_Effect], tried: int) -> Adjustment | None:
    """Both models on the rows that have the column."""
    blanks = np.flatnonzero(study.design.table.columns[name].missing)
    before = study.without(blanks) if blanks.size else study
    after = before.variant(replace(study.spec.formula, terms=(*study.spec.formula.terms, term_for(study, name))))
    # Nothing is left of a predictor that is the same throughout each level of the column.
    effects = [each for each in effects if not any(j in after.factors.entangled for j in np.flatnonzero(each.weights))]
    try:
        if not effects or not after.fit.converged or after.fit.perfect or _is_leak(after, name):
            return None
    except NotConverged:
        return None
    (old, old_se, old_p), (new, _, new_p) = _tested(before, effects), _tested(after, effects)
    if np.isnan(new_p).all():
        return None
    # That part of the coefficient's error which the column was making.
    share = max(1 - after.fit.deviance / before.fit.deviance, 1e-12) if study.family.least_squares else 1
    shift_p = 2 * special.ndtr(-np.abs(new - old) / (old_se * np.sqrt(share)))
    # An honest change needs the column to matter too.
    own_p = after.fit.test(
        (before.fit.deviance - after.fit.deviance) / after.fit.excess_variance, after.fit.rank - before.fit.rank
    ).p
    adjusted = np.minimum(np.maximum(np.nan_to_num(shift_p, nan=1), np.nan_to_num(own_p, nan=1)) * tried, 1)
    is_unclear = adjusted >= study.settings.thresholds.search_evidence
    k = int(np.lexsort((new / old, old_p >= study.settings.alpha, is_unclear, np.isnan(new_p)))[0])
    read = np.positive if study.family.effects == "difference" else np.exp
    return Adjustment(
        name=name,
        coefficient=effects[k].name,
        averaged=effects[k].averaged or None,
        p_before=old_p[k],
        before=read(old[k]),
        after=read(new[k]),
        kept_share=new[k] / old[k],
        p_after=new_p[k],
        adjusted_p=adjusted[k],
    )


def _is_leak(study: Study, name: str) -> bool:
    if any(name in finding.columns for finding in findings_of(leakage.CHECK, study)):
        return True
    m = measurement_of(leakage.CHECK, study) or leakage.measure(study)  # the check itself skips few rows
    enough = study.settings.thresholds.confounder_leak_r2
    if name in m.columns and m.r2 >= enough:
        return True
    if is_label(study, name):
        return False
    # By rank, so that a log of the target does not hide it.
    rows, column = fixed_rows(len(study.design)), study.design.table.columns[name]
    own, target = (np.unique(v[rows], return_inverse=True)[1] for v in (column.values, study.design.y))
    by_rank = np.corrcoef(own, target)[0, 1]
    return bool(by_rank**2 >= enough)


def judge(m: Confounding, limits: Thresholds) -> Judgement:
    clear = [row for row in m.columns if row.adjusted_p < limits.search_evidence]
    if clear and (row := clear[0]).kept_share <= 1 - limits.weakened_share:
        facts = Confounder(
            column=row.name,
            coefficient=row.coefficient,
            before=row.before,
            after=row.after,
            p_after=row.p_after,
            averaged=row.averaged,
        )
        variant = "weakened" if row.kept_share >= 0 else "default" if row.p_after < m.alpha else "removed"
        variant = "hidden" if (row.p_before or 0) >= m.alpha and variant == "default" else variant
        yield Finding("confounding", "info" if variant == "weakened" else "warning", [row.name], facts, variant)
    elif m.columns and m.columns[0].kept_share <= 1 - limits.weakened_share:
        yield remark("inconclusive")
    else:
        yield remark("steady")


CHECK = Check(
    record=Confounding,
    access=Access.COEFFICIENTS,
    needs=(needs.residuals,),
    measure=measure,
    judge=judge,
    judges_remedies=False,
    yields_to_rows=True,
)
