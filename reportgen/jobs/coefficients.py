"""Coefficients of separate fits, set side by side."""

import math
from collections.abc import Sequence
from dataclasses import replace

from scipy import special

from reportgen.results import AuditRecord, ModelSummary
from reportgen.results.measurements.fit import Coefficient, FitSummary
from reportgen.results.measurements.residuals import Dispersion
from reportgen.results.model import TermSummary


def same_question(first: AuditRecord, second: AuditRecord) -> bool:
    """Whether two audits explain the same thing, so that their scores and coefficients can be compared."""
    one, other = (
        (a.model.family, a.model.target.name, a.model.event, a.model.exposure, a.model.weights) for a in (first, second)
    )
    return one == other


def coefficients_of(audit: AuditRecord) -> list[Coefficient]:
    return fit.coefficients if (fit := audit.measured(FitSummary)) else []


def comparable(audit: AuditRecord, reference: AuditRecord) -> dict[str, Coefficient]:
    """The estimated coefficients that mean in `audit` what they do in `reference`."""
    own, theirs, factor = meanings_of(audit.model), meanings_of(reference.model), _understatement(audit)
    return {
        row.name: _widened(row, factor)
        for row in coefficients_of(audit)
        if row.se and math.isfinite(row.se) and row.name in own and own[row.name] == theirs.get(row.name)
    }


def _understatement(audit: AuditRecord) -> float:
    """How many times too small overdispersion makes the errors, which would show differences between any two fits."""
    fit, dispersion = audit.measured(FitSummary), audit.measured(Dispersion)
    if not (fit and dispersion and fit.errors == "classic"):
        return 1.0
    return math.sqrt(max(dispersion.ratio, dispersion.weighted_ratio, 1))


def error_factor(audit: AuditRecord) -> float:
    """What any standard error of this fit is multiplied by before it is compared with another's."""
    return _understatement(audit)


def _widened(row: Coefficient, factor: float) -> Coefficient:
    further = (factor - 1) * (row.ci_high - row.estimate)
    return replace(row, se=factor * row.se, ci_low=row.ci_low - further, ci_high=row.ci_high + further)


def meanings_of(model: ModelSummary) -> dict[str, str]:
    """What each coefficient is measured against: the reference levels of its term, and of those it interacts in."""
    terms = model.terms

    def baseline(among: list[TermSummary]) -> str:
        return repr(sorted({(f.name, f.levels[0] if f.levels else "") for term in among for f in term.factors}))

    def is_rescaled(term: TermSummary) -> bool:
        # Orthogonal polynomials are built afresh from each sample, so their coefficients have no meaning to share.
        return any(factor.form == "poly" and not factor.raw for factor in term.factors)

    factors = [{factor.name for factor in term.factors} for term in terms]
    interactions = [(term, names) for term, names in zip(terms, factors, strict=True) if len(names) > 1]
    meanings = {} if any(map(is_rescaled, terms)) else {"Intercept": baseline(terms)}
    for term, names in zip(terms, factors, strict=True):
        related = [term, *(other for other, its_names in interactions if names < its_names)]
        meanings |= {} if is_rescaled(term) else dict.fromkeys(term.coefficients, baseline(related))
    return meanings


def disagreement(rows: Sequence[Coefficient], df: float) -> float:
    """The p-value of independent estimates being of one value: Cochran's Q, as an F to allow for estimated errors."""
    unit = min(row.se for row in rows)
    weights = [(unit / row.se) ** 2 for row in rows]
    centre = sum(weight * row.estimate for weight, row in zip(weights, rows, strict=True)) / sum(weights)
    q = sum(((row.estimate - centre) / row.se) ** 2 for row in rows)
    return float(special.fdtrc(len(rows) - 1, df, q / (len(rows) - 1)))


def least_df(audits: Sequence[AuditRecord]) -> float:
    fits = (audit.measured(FitSummary) for audit in audits)
    return max(1, min(fit.df_residual if fit else 1 for fit in fits))
