"""Changes that a finding dictates, whatever they do to the score. Each alters the rows, the folds or the question."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from reportgen.advice.adoption import change_to, spelt_out
from reportgen.advice.diagnosis import Diagnosis, Warnings
from reportgen.advice.reshaping import with_terms
from reportgen.checks.confounding import is_label, term_for
from reportgen.choices import FamilyName
from reportgen.data.missing_codes import missing_codes
from reportgen.data.table import spelt
from reportgen.model.spec.terms import Factor, Term
from reportgen.model.structure import is_unique
from reportgen.results import Finding, FindingCode
from reportgen.results.measurements.advice import RemedyDetails, RemedyKind, SettingsChange, Step
from reportgen.study import Study

_FAMILY_FOR: dict[str, FamilyName] = {"counts": "poisson", "binary": "logistic"}


@dataclass(frozen=True)
class Move:
    kind: RemedyKind
    ends: FindingCode
    details: RemedyDetails
    change: SettingsChange

    def as_step(self, removes: list[FindingCode]) -> Step:
        return Step(**vars(self.details), name=self.kind, kind=self.kind, removes=removes)


def dictated(study: Study, warnings: Warnings) -> Iterator[Move]:
    """The most basic first."""
    if "leakage" in warnings:
        return
    if trend := warnings.get("spurious-trend"):
        if trend.variant == "steady" and study.structure.time:
            yield from _adding(study, study.structure.time, "spurious-trend")
        yield from _on_changes(study, "spurious-trend")
    if (misfit := warnings.get("wrong-family")) and (family := _FAMILY_FOR.get(misfit.variant)):
        yield Move("family", "wrong-family", RemedyDetails(family=family), SettingsChange(family=family))
    # A curve could only follow the clouds that such a label makes.
    if (confounding := warnings.get("confounding")) and confounding.variant in ("default", "hidden"):
        yield from _with_confounder(study, confounding)
    if (related := warnings.get("autocorrelation")) and not _has_another_cause(related, warnings):
        yield from _for_related_rows(study, related)


def for_missing_codes(study: Study, suspect: Finding) -> Iterator[Move]:
    """Only those that can mean nothing else. Whether 999 is real, the user alone knows."""
    codes = missing_codes(study.design.table.columns[name] for name in suspect.columns)
    if values := list(dict.fromkeys(map(spelt, codes.values()))):
        yield Move("missing_codes", "suspect-values", RemedyDetails(values=values), SettingsChange(na=values))


def once_in_shape(study: Study, warnings: Warnings) -> Iterator[Move]:
    """Those that wait for the formula to be mended, since a wrong shape can be their cause."""
    if "leakage" in warnings:
        return
    if confounding := warnings.get("confounding"):
        yield from _with_confounder(study, confounding)
    if related := warnings.get("autocorrelation"):
        yield from _for_related_rows(study, related)
    yield from robust_errors(study, warnings)


def _with_confounder(study: Study, confounding: Finding) -> Iterator[Move]:
    """A measurement may well be a result of the target, and only the user knows. A label seldom is."""
    if is_label(study, confounding.columns[0]):
        yield from _adding(study, confounding.columns[0], "confounding")


def _has_another_cause(related: Finding, warnings: Warnings) -> bool:
    """A missed curve in time makes neighbouring errors alike, and so does a confounder within its own levels."""
    causes = (warnings[code] for code in ("nonlinearity", "confounding") if code in warnings)
    return any(related.columns[0] in cause.columns for cause in causes)


def _for_related_rows(study: Study, related: Finding) -> Iterator[Move]:
    name = str(study.structure.series) if related.variant == "panel" else related.columns[0]
    # With --target, a column that an option names is no longer a predictor.
    kept = spelt_out(study.spec.formula, study) if name in study.spec.formula.predictors else SettingsChange()
    # What all the rows of one year share is that year's effect.
    if related.variant == "few-groups" or (related.variant == "clustered" and name == study.structure.time):
        yield from _adding(study, name, "autocorrelation")
    if related.variant in ("clustered", "panel"):
        yield Move(
            "by_group", "autocorrelation", RemedyDetails(column=name), replace(kept, group=name, errors="cluster")
        )
    elif related.variant != "few-groups":
        if related.variant == "persistent":
            yield from _on_changes(study, "autocorrelation")
        yield Move("by_time", "autocorrelation", RemedyDetails(column=name), replace(kept, time=name, errors="hac"))


def honest_folds(diagnosis: Diagnosis) -> Move | None:
    """The move that makes the folds keep to a structure that was found in the rows, and was not given."""
    related = diagnosis.warnings.get("autocorrelation")
    if not related or not related.params.inflates_score or _has_another_cause(related, diagnosis.warnings):
        return None
    return next((m for m in _for_related_rows(diagnosis.study, related) if m.kind in ("by_group", "by_time")), None)


def robust_errors(study: Study, warnings: Warnings) -> Iterator[Move]:
    for finding in warnings.values():
        if study.settings.errors == "classic" and "hc3" in finding.kind.answered_by.get(finding.variant, ()):
            yield Move("errors", finding.code, RemedyDetails(errors="hc3"), SettingsChange(errors="hc3"))


def _adding(study: Study, name: str, ends: FindingCode) -> Iterator[Move]:
    formula = study.spec.formula
    is_time = name == study.structure.time and ends == "spurious-trend"
    dropped = {study.design.table.column(each).name for each in study.settings.drop}
    is_free = name not in formula.predictors and name not in dropped
    if is_free and not (is_time and study.design.table.columns[name].levels):
        term = Term((Factor.of(name),)) if is_time else term_for(study, name)
        if ends == "autocorrelation" and name in study.roles.possible_groups:
            term = Term((Factor.category(name),))
        change = change_to(with_terms(formula, [*formula.terms, term]), study)
        yield Move("add_column", ends, RemedyDetails(added=[term.name]), change)


def _counts_time(term: Term, study: Study) -> bool:
    is_finer = term.columns == (study.roles.finer_time,) and term.columns[0] not in study.spec.categories
    return is_finer or term.columns == (study.structure.time,)


def _on_changes(study: Study, ends: FindingCode) -> Iterator[Move]:
    """Numbers become their changes. Categories, such as the season, stay; time itself becomes the intercept."""
    spec, structure = study.spec, study.structure
    if not (study.inputs and study.family.normal_errors and structure.time and structure.period is not None):
        return
    terms = [term for term in spec.formula.terms if not _counts_time(term, study)]
    plain = all(len(term.factors) == 1 and term.factors[0].form != "poly" for term in terms)
    if terms and plain and not (study.inputs.changes or spec.target.weights) and is_unique(structure.moment):
        parts = [t.spelling if t.columns[0] in spec.categories else f"diff({t.spelling})" for t in terms]
        formula = f"diff({spec.formula.target.spelling}) ~ {' + '.join(parts)}"
        change = replace(spelt_out(spec.formula, study), formula=formula, time=structure.time)
        yield Move("differences", ends, RemedyDetails(), change)
