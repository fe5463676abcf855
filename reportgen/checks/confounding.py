"""Confounding: a column that the model leaves out, and that would reverse one of its significant coefficients.

Each unused column is added in turn. A twin of a predictor is not counted, since it merely shares that predictor's
effect, and nor is a leak, which explains the target away.
"""

from dataclasses import replace

import numpy as np
from scipy import special

from reportgen.checks import leakage, needs
from reportgen.checks.base import Check, Judgement, NotApplicable, findings_of, remark
from reportgen.checks.support.added import with_added
from reportgen.data.roles import choose_predictors
from reportgen.data.table import Column
from reportgen.model.differences import is_change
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
_WORTH_REFITTING = 0.7  # the share of a coefficient that is left


def _unused(study: Study) -> list[str]:
    """Those that could be predictors. Time has the trend check to itself, and levels can't confound changes."""
    table, spec, roles = study.design.table, study.spec, study.roles
    taken = {*spec.kinds, *filter(None, (roles.id, study.structure.time, study.settings.by))}
    if not (free := [name for name in table.columns if name not in taken]) or any(map(is_change, spec.kinds)):
        return []
    groups, target = {*roles.evident_groups, *filter(None, [roles.group])}, spec.formula.target.columns[0]
    chosen = choose_predictors(table, target, taken, groups)
    gappy = {name for name, reason in chosen.excluded.items() if reason.code == "too-many-blanks"}
    usable = [name for name in free if name in gappy or name not in chosen.excluded]
    return [name for name in usable if table.columns[name].missing.mean() <= _MOST_BLANK]


def term_for(study: Study, name: str) -> Term:
    """How an unused column would enter the model."""
    is_code = study.design.table.columns[name].kind == "numeric" and _is_label(study, study.design.table.columns[name])
    return Term((Factor.category(name) if is_code else Factor.of(name),))


def _is_label(study: Study, column: Column) -> bool:
    return column.kind != "numeric" or column.name in (*study.roles.evident_groups, study.roles.group)


def _as_columns(study: Study, column: Column) -> np.ndarray | None:
    """Roughly, for screening: a blank is a level, or the mean."""
    if not _is_label(study, column):
        return np.where(column.missing, np.nanmean(column.values), column.values)[:, None]
    codes = ranks(column)
    fits = codes.max() < min(_MOST_LEVELS, len(codes) / _ROWS_A_LEVEL)
    return (codes[:, None] == np.arange(1, codes.max() + 1)).astype(float) if fits and codes.any() else None


def _readable(study: Study) -> list[int]:
    """The significant coefficients of predictors that enter through one term alone."""
    spec, fit = study.spec, study.fit
    p = study.inference.p_values(fit.estimates / study.inference.se)
    uses = [name for term in spec.spans for name in term.columns]
    alone = [t for t in spec.spans if all(uses.count(name) == 1 for name in t.columns) and t.factors[0].form != "poly"]
    return [j for term in alone for j in spec.spans[term] if p[j] < study.settings.alpha and not fit.diverging[j]]


def measure(study: Study) -> Confounding:
    if not (unused := _unused(study)):
        raise NotApplicable("every-column-used")
    if not (readable := _readable(study)):
        raise NotApplicable("nothing-to-reverse")
    sample, limits, screened = study.sample, study.settings.thresholds, []
    for name in unused[:_MOST_TRIED]:
        columns = _as_columns(sample, sample.design.table.columns[name])
        if columns is not None and (added := with_added(sample, columns)) and added.own_p < study.settings.alpha:
            is_label = _is_label(sample, sample.design.table.columns[name])
            at = [j for j in readable if added.inflation[j] < (limits.twin_category_vif if is_label else limits.vif)]
            if (kept := min(added.estimates[at] / sample.fit.estimates[at], default=1)) < _WORTH_REFITTING:
                screened.append((kept, name, at))
    tried = min(len(unused), _MOST_TRIED)
    refitted = (_adjusted(study, name, at, tried) for _, name, at in sorted(screened)[:_MOST_REFITTED])
    return Confounding(
        tried=tried, untried=len(unused) - tried, columns=sorted(filter(None, refitted), key=lambda row: row.kept_share)
    )


def _adjusted(study: Study, name: str, at: list[int], tried: int) -> Adjustment | None:
    """Both models on the rows that have the column. The change is judged against the coefficient's own error."""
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
    shift_p = 2 * special.ndtr(-np.abs(new - old) / before.inference.se[at])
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
        p_after=after.inference.p_values(new / after.inference.se[at])[k],
        adjusted_p=adjusted[k],
    )


def _is_leak(study: Study, name: str) -> bool:
    if any(name in finding.columns for finding in findings_of(leakage.CHECK, study)):
        return True
    m = leakage.measure(study)
    return name in m.columns and m.r2 >= study.settings.thresholds.confounder_leak_r2


def judge(m: Confounding, limits: Thresholds) -> Judgement:
    clear = [row for row in m.columns if row.adjusted_p < limits.search_evidence]
    if clear and (row := clear[0]).kept_share <= 1 - limits.weakened_share:
        facts = Confounder(
            column=row.name, coefficient=row.coefficient, before=row.before, after=row.after, p_after=row.p_after
        )
        reverses = row.kept_share < 0
        yield Finding(
            "confounding", "warning" if reverses else "info", [row.name], facts, "default" if reverses else "weakened"
        )
    elif m.columns and m.columns[0].kept_share < 0:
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
