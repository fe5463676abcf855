"""Confounding: a column that the model leaves out, and that would reverse one of its significant coefficients.

Each unused column is added in turn. A twin of a predictor is not counted, since it merely shares that predictor's
effect, and nor is a leak, which explains the target away.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from reportgen.checks import leakage, needs
from reportgen.checks.base import Check, Judgement, NotApplicable, findings_of, measurement_of, remark
from reportgen.checks.support.added import with_added
from reportgen.checks.support.layers import fixed_rows
from reportgen.data.roles import choose_predictors
from reportgen.data.table import Column
from reportgen.model.solvers.fit import NotConverged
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
    taken = {*spec.kinds, *filter(None, (roles.id, study.structure.time, study.settings.by))}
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


def _readable(study: Study) -> list[int]:
    """The significant coefficients of predictors that enter through one term alone."""
    spec, fit, p = study.spec, study.fit, study.inference.p
    uses = [name for term in spec.spans for name in term.columns]
    alone = [t for t in spec.spans if all(uses.count(name) == 1 for name in t.columns) and t.factors[0].form != "poly"]
    alone = [term for term in alone if len(spec.spans[term]) <= _WIDEST_TERM]
    return [j for term in alone for j in spec.spans[term] if p[j] < study.settings.alpha and not fit.diverging[j]]


def measure(study: Study) -> Confounding:
    if study.has_changes:
        raise NotApplicable("of-changes")
    if not (unused := _unused(study)):
        raise NotApplicable("every-column-used")
    if not (readable := _readable(study)):
        raise NotApplicable("nothing-to-reverse")
    sample, limits, screened = _rows_to_screen(study), study.settings.thresholds, []
    for name in unused[:_MOST_TRIED]:
        columns = _as_columns(sample, sample.design.table.columns[name])
        if columns is not None and (added := with_added(sample, columns)) and added.own_p < study.settings.alpha:
            # Labels that nearly tell a predictor are still no twin of it, if its effect shows clearly within them.
            is_told_apart = (added.inflation < limits.vif) | (is_label(study, name) & (added.p < study.settings.alpha))
            at = [j for j in readable if is_told_apart[j]]
            kept = min(added.estimates[at] / sample.fit.estimates[at], default=1)
            if kept < 1 - limits.weakened_share + _SCREENING_MARGIN:
                screened.append((kept, name, at))
    tried = min(len(unused), _MOST_TRIED)
    refitted = (_adjusted(study, name, at, tried) for _, name, at in sorted(screened)[:_MOST_REFITTED])
    return Confounding(
        alpha=study.settings.alpha,
        tried=tried,
        untried=len(unused) - tried,
        columns=sorted(filter(None, refitted), key=lambda row: row.kept_share),
    )


def _rows_to_screen(study: Study) -> Study:
    """The same ones under any seed."""
    if len(study.design) <= _MOST_ROWS_SCREENED:
        return study
    rows = np.sort(np.random.default_rng(0).choice(len(study.design), _MOST_ROWS_SCREENED, replace=False))
    return Study(study.design.take(rows), study.settings, study.roles, given_folds=study.folds.take(rows))


def _adjusted(study: Study, name: str, at: list[int], tried: int) -> Adjustment | None:
    """Both models on the rows that have the column."""
    blanks = np.flatnonzero(study.design.table.columns[name].missing)
    before = study.without(blanks) if blanks.size else study
    after = before.variant(replace(study.spec.formula, terms=(*study.spec.formula.terms, term_for(study, name))))
    # Nothing is left of a predictor that is the same throughout each level of the column.
    at = [j for j in at if j not in after.factors.entangled]
    try:
        if (
            not at
            or not after.fit.converged
            or after.fit.perfect
            or after.fit.diverging[at].any()
            or _is_leak(after, name)
        ):
            return None
    except NotConverged:
        return None
    old, new = before.fit.estimates[at], after.fit.estimates[at]
    # That part of the coefficient's error which the column was making.
    share = max(1 - after.fit.deviance / before.fit.deviance, 1e-12) if study.family.least_squares else 1
    shift_p = 2 * special.ndtr(-np.abs(new - old) / (before.inference.se[at] * np.sqrt(share)))
    # An honest change needs the column to matter too.
    own_p = after.fit.test(
        (before.fit.deviance - after.fit.deviance) / after.fit.excess_variance, after.fit.rank - before.fit.rank
    ).p
    adjusted = np.minimum(np.maximum(np.nan_to_num(shift_p, nan=1), np.nan_to_num(own_p, nan=1)) * tried, 1)
    k = int(np.lexsort((new / old, adjusted >= study.settings.thresholds.search_evidence))[0])
    read = np.positive if study.family.effects == "difference" else np.exp
    return Adjustment(
        name=name,
        coefficient=study.spec.names[at[k]],
        before=read(old[k]),
        after=read(new[k]),
        kept_share=new[k] / old[k],
        p_after=after.inference.p[at[k]],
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
            column=row.name, coefficient=row.coefficient, before=row.before, after=row.after, p_after=row.p_after
        )
        variant = "weakened" if row.kept_share >= 0 else "default" if row.p_after < m.alpha else "removed"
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
